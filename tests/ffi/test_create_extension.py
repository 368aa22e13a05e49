"""The contract of `create_extension` and of the package that it writes."""

import re
import shutil
import sys
from pathlib import Path

import cffi
import pytest
from support.old_project import CALL, RESULT, Project

import th_compat
from th_compat._paths import installed_path
from th_compat.ffi import create_extension

OLD_LOADER = """
    from torch.utils.ffi import _wrap_function
    from ._lib import ffi, lib
    for name in dir(lib):
        globals()[name] = _wrap_function(getattr(lib, name), ffi)
"""
OLD_FUNCTION = """
    class Twice(torch.autograd.Function):
        def forward(self, input):
            output = input.new()
            lib.twice(input, output)
            return output
    print(Twice()(torch.tensor([1.0, 2.0, 3.0])).tolist())
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built") / 'a "quoted" $folder\\é')
    header = "#define LIMIT 7\nenum { RED = 3 };\nint twice(THFloatTensor *, THFloatTensor *);"
    project.write({"src/lib.h": header, "_ext/lib/_lib.abi3.so": "left by setup.py develop"})
    project.build(cwd="/", extra_objects=None, extra_compile_args=None, headers="src/lib.h")
    return project


@pytest.fixture
def copy(built, tmp_path):
    project = Project(tmp_path)
    shutil.copytree(built.folder / "_ext", tmp_path / "_ext")
    return project


def create(project, name="_ext.lib", **keywords):
    keywords = {"relative_to": project.folder / "build.py", **keywords}
    return create_extension(name, ["src/lib.h"], ["src/lib.c"], **keywords)


def test_it_runs_on_numpy_and_loads_no_torch_or_build_tools(built):
    check = "import sys; assert not {'torch', 'setuptools', 'pycparser'} & set(sys.modules)"
    assert built.call(CALL + check) == RESULT


def test_the_package_publishes_functions_and_constants(built):
    code = "print(sorted(lib.__all__), lib.LIMIT, lib.RED, 'twice' in vars(lib), lib._ffi.NULL)"
    assert built.call(code) == "['LIMIT', 'RED', 'twice'] 7 3 True <cdata 'void *' NULL>"


def test_build_leaves_one_module_and_nothing_else(built):
    names = {path.name for path in (built.folder / "_ext/lib").iterdir()}
    assert names - {"__pycache__"} == {"__init__.py", "_lib.so"}


def test_the_module_names_the_library_but_not_its_folder(built):
    dynamic = built.command("readelf", "-d", "_ext/lib/_lib.so").stdout
    assert re.search(r"NEEDED.*\[libTH\.so\]", dynamic)
    assert installed_path() not in dynamic


def test_it_survives_a_moved_environment(copy, tmp_path):
    moved = tmp_path / "elsewhere"
    for part in {Path(th_compat.__file__).parent, Path(installed_path())}:
        shutil.copytree(part, moved / "th_compat", dirs_exist_ok=True)
    check = "print([line for line in open('/proc/self/maps') if 'libTH' in line][0])"
    search = ":".join([str(moved), *sys.path])
    code = f"from _ext import lib\n{CALL}{check}"
    output = copy.command(sys.executable, "-S", "-c", code, PYTHONPATH=search).stdout
    assert output.startswith(RESULT)
    assert str(moved) in output


@pytest.mark.parametrize(
    "imports", ["import torch; from _ext import lib", "from _ext import lib; import torch"]
)
def test_old_functions_work_whichever_is_imported_first(built, imports):
    assert built.python(f"\n    {imports}{OLD_FUNCTION}") == RESULT


def test_a_loader_committed_in_2017_still_works(copy):
    copy.write({"_ext/lib/__init__.py": OLD_LOADER})
    assert copy.call() == RESULT


def test_the_symbols_become_global(built):
    assert (
        built.call("import ctypes; print(hasattr(ctypes.CDLL(None), 'THFloatTensor_new'))")
        == "True"
    )


def test_another_global_th_is_refused(copy):
    copy.write({"old.c": "void THFloatTensor_new(void) {}"})
    copy.command("cc", "-shared", "-fPIC", "old.c", "-o", "libold.so")
    code = "import ctypes; ctypes.CDLL('./libold.so', ctypes.RTLD_GLOBAL); from _ext import lib"
    result = copy.command(sys.executable, "-c", code, check=False)
    assert "ImportError: another TH library" in result.stderr


def test_importing_before_the_build_says_what_to_do(project):
    create(project)
    result = project.command(sys.executable, "-c", "import _ext.lib", check=False)
    assert "_ext.lib._lib has not been built" in result.stderr


def test_the_call_makes_packages_and_keeps_existing_ones(project):
    project.write({"a/__init__.py": "kept = 1", "a/b/c/__init__.py": "replaced = 1"})
    ffi = create(project, "a.b.c")
    assert isinstance(ffi, cffi.FFI)
    assert (project.folder / "a/__init__.py").read_text() == "kept = 1"
    assert (project.folder / "a/b/__init__.py").read_text() == ""
    assert '"_c"' in (project.folder / "a/b/c/__init__.py").read_text()


@pytest.mark.parametrize("relative_to", [".", "bare_name", "./", "{folder}/", "{folder}/any.py"])
def test_the_base_is_the_dirname(project, monkeypatch, relative_to):
    monkeypatch.chdir("/" if "{" in relative_to else project.folder)
    create(project, relative_to=relative_to.format(folder=project.folder))
    assert (project.folder / "_ext/lib/__init__.py").exists()


@pytest.mark.parametrize(("package", "name"), [(False, "_lib"), (True, "_ext.lib._lib")])
def test_the_module_name(project, tmp_path, package, name):
    assert create(project, package=package).distutils_extension(str(tmp_path)).name == name


def test_the_callers_lists_are_left_alone(project):
    keywords = {"include_dirs": ["src"], "define_macros": [("A", None)], "extra_link_args": []}
    create(project, **keywords)
    assert keywords == {
        "include_dirs": ["src"],
        "define_macros": [("A", None)],
        "extra_link_args": [],
    }


@pytest.mark.parametrize("name", ["", "a..b", "../up", "a/b", "a.b-c", 'a.b")\nimport os', "a."])
def test_a_bad_name_is_refused_before_anything_is_written(project, name):
    with pytest.raises(ValueError, match="dotted module name"):
        create(project, name)
    assert [path.name for path in project.folder.iterdir()] == ["src"]


@pytest.mark.parametrize("package", [False, True])
def test_a_leading_dot_is_ignored_as_in_torchs_own_example(project, package):
    extension = create(project, "._ext.lib", package=package)
    assert (project.folder / "_ext/lib/__init__.py").exists()
    assert extension.distutils_extension(project.folder).name == "_ext.lib." * package + "_lib"


def test_a_name_that_is_no_string_is_refused(project):
    with pytest.raises(TypeError, match="name must be a str"):
        create(project, None)


def test_a_missing_header_is_the_ordinary_error(project):
    (project.folder / "src/lib.h").unlink()
    with pytest.raises(FileNotFoundError, match=r"lib\.h"):
        create(project)
    assert not (project.folder / "_ext").exists()


def test_a_missing_compiler_is_named(project, monkeypatch):
    monkeypatch.setenv("CC", "/no/such/gcc-4.8")
    with pytest.raises(cffi.VerificationError, match=r"'/no/such/gcc-4\.8' was not found"):
        create(project)


def test_a_failed_build_keeps_the_previous_module(copy):
    copy.write({"src/lib.c": "this is not C"})
    assert "VerificationError" in copy.build(check=False).stderr
    assert copy.call() == RESULT


def test_the_example(tmp_path):
    source = Path(__file__).parents[2] / "examples/extension"
    project = Project(shutil.copytree(source, tmp_path / "example"))
    project.command(sys.executable, "build.py")
    output = project.command(sys.executable, "run.py").stdout
    assert "moving average: [3. 4. 5.]" in output
    assert "the width must be from 1 to 5" in output
