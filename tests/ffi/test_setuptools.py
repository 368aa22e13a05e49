"""The two ways in which projects hand an extension to setuptools."""

import sys

from support.old_project import CALL, RESULT, SOURCE

SETUP = """
    from setuptools import Extension, find_packages, setup
    import build
    setup(name="old", version="1", packages=find_packages(), include_package_data=True, {})
"""


def test_pip_builds_cffi_modules(project):
    project.write_script("old._ext.lib", "torch.utils.ffi", package=True, include_dirs=["src"])
    plain = "ext_modules=[Extension('old.plain', ['plain.c'])]"
    project.write(
        {
            "setup.py": SETUP.format(f"cffi_modules=['build.py:ffi'], {plain}"),
            "plain.c": "int plain(void) { return 0; }",
            "src/lib.c": "#include <lib.h>\n".join(["#include <TH.h>\n", SOURCE]),
        }
    )
    target = project.folder.parent / "installed"
    options = ["--no-build-isolation", "--no-index", "--no-deps", "--no-cache-dir"]
    project.command(sys.executable, "-m", "pip", "install", *options, "--target", target, ".")
    assert project.python("from old._ext import lib" + CALL, cwd=target) == RESULT
    [other] = target.glob("old/plain*.so")
    assert "libTH" not in project.command("readelf", "-d", other).stdout


def test_a_renamed_distutils_extension(project):
    project.write_script("lib")
    project.write(
        {
            "old/__init__.py": "",
            "setup.py": """
                from setuptools import setup
                from build import ffi
                extension = ffi.distutils_extension()
                extension.name = "old._lib"
                setup(name="old", packages=["old"], ext_modules=[extension])
            """,
        }
    )
    project.command(sys.executable, "setup.py", "build_ext", "--inplace")
    loader = """
        import types
        from torch.utils.ffi import _wrap_function
        from old._lib import ffi, lib
        lib = types.SimpleNamespace(twice=_wrap_function(lib.twice, ffi))
    """
    project.write({"loader.py": loader})
    assert project.python("from loader import lib" + CALL) == RESULT


def test_a_missing_function_fails_a_setuptools_build_every_time(project):
    project.write_script(package=True)
    project.write(
        {
            "setup.py": SETUP.format("cffi_modules=['build.py:ffi']"),
            "src/lib.c": SOURCE + "void unused(void) { THFloatTensor_frobnicate(); }",
        }
    )
    for _ in range(2):
        result = project.command(sys.executable, "setup.py", "build_ext", check=False)
        assert result.returncode != 0
        assert "does not provide: THFloatTensor_frobnicate" in result.stderr
