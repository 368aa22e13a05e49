"""`torch.utils.ffi` appears by itself, and stays out of every other program's way."""

import shutil
import sys

import pytest

from th_compat._paths import installed_path

# The hook needs only a package of this name, and the real one takes seconds to import.
STUB_TORCH = {
    "torch/__init__.py": "",
    "torch/utils/__init__.py": "",
    "torch/utils/ffi/__init__.py": "raise ImportError('torch.utils.ffi is deprecated.')",
}
LOCATE = "import importlib.util as u; print(u.find_spec('torch.utils.ffi').origin)"


def test_start_up_loads_only_the_hook(project):
    # Apart from site-packages, where the other .pth files import what they like.
    for name in ("th_compat.pth", "_th_compat_hook.py"):
        shutil.copy(installed_path("..", name), project.folder)
    code = (
        "import site, sys; old = {*sys.modules}; site.addsitedir('.'); print(*{*sys.modules} - old)"
    )
    loaded = project.command(sys.executable, "-S", "-c", code).stdout.split()
    assert [name for name in loaded if "encodings" not in name] == ["_th_compat_hook"]


def test_it_wins_over_the_stub_of_torch_1(project):
    project.write(STUB_TORCH)
    assert project.python(LOCATE).endswith("_torch_module.py")


@pytest.mark.parametrize(("value", "active"), [("1", False), ("0", True), ("", True)])
def test_the_variable_turns_it_off(project, value, active):
    project.write(STUB_TORCH)
    assert project.python(LOCATE, TH_COMPAT_NO_HOOK=value).endswith("_torch_module.py") == active


def test_install_turns_it_on_once(project):
    project.write(STUB_TORCH)
    code = f"""
        import sys, th_compat.ffi
        before = len(sys.meta_path)
        th_compat.ffi.install(); th_compat.ffi.install()
        assert len(sys.meta_path) == before + 1
        {LOCATE}
    """
    assert project.python(code, TH_COMPAT_NO_HOOK="1").endswith("_torch_module.py")


def test_without_torch_the_error_is_about_torch(project):
    code = "import sys; sys.modules['torch'] = None; import torch.utils.ffi"
    result = project.command(sys.executable, "-c", code, check=False)
    assert "ModuleNotFoundError" in result.stderr
    assert "'torch" in result.stderr.splitlines()[-1]


def test_every_spelling_of_the_import(project):
    project.environment.pop("C_INCLUDE_PATH", None)
    code = """
        import os, sys
        import torch.utils.ffi
        from torch.utils import ffi
        from torch.utils.ffi import _wrap_function
        assert "C_INCLUDE_PATH" not in os.environ and "setuptools" not in sys.modules
        from torch.utils.ffi import *
        import th_compat.ffi
        assert ffi is torch.utils.ffi and ffi.__name__ == "torch.utils.ffi"
        assert ffi.create_extension is create_extension is th_compat.ffi.create_extension
        assert _wrap_function is th_compat.ffi._wrap_function
        assert "create_extension" in dir(ffi) and not hasattr(ffi, "no_such_name")
        assert len(torch.testing.get_all_dtypes()) == 8
        source, folders = ffi._setup_wrapper(False)
        print(source.strip(), os.path.exists(folders[0] + "/TH/TH.h"))
    """
    assert project.python(code) == "#include <TH/TH.h> True"


def test_it_starts_once_every_folder_is_on_the_path(project):
    # As after `pip install --user`, where wrapt may be in the system's site-packages.
    project.write(
        {
            "th_compat/__init__.py": "",
            "th_compat/probe.py": "import in_later_folder\ndef start(): print('started')",
            "later/in_later_folder.py": "",
        }
    )
    project.command(sys.executable, "-m", "venv", "--without-pip", "env")
    (packages,) = project.folder.glob("env/lib/*/site-packages")
    for name in ("th_compat.pth", "_th_compat_hook.py"):
        shutil.copy(installed_path("..", name), packages)
    (project.folder / "th_compat").rename(packages / "th_compat")
    (packages / "z.pth").write_text(str(project.folder / "later"))
    project.environment["_TH_COMPAT_START"] = "probe"
    result = project.command(str(project.folder / "env/bin/python"), "-c", "print('ran')")
    assert result.stdout.endswith("started\nran\n")
