"""Each way to build an extension. The sources leave out ATen, so they compile in a few seconds."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest
from support.cuda import th_compat_exec

MODULE = """
#include <Python.h>
static PyObject *call(PyObject *, PyObject *number) {
  try {
    return PyLong_FromLong(half(PyLong_AsLong(number)));
  } catch (const c10::Error &error) {
    return PyUnicode_FromString(error.what_without_backtrace());
  }
}
static PyMethodDef methods[] = {{"half", call, METH_O, ""}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "m", "", -1, methods};
PyMODINIT_FUNC PyInit_m() { return PyModule_Create(&module); }
"""
OLD = """
#include <THGeneral.h>
static_assert(__cplusplus >= 201703L);
extern struct THCState *state;
static long half(long n) { AT_CHECK(n % 2 == 0, n, " is odd"); return state ? n / 2 : -1; }
"""
MENDED = """
#include <c10/util/Exception.h>
#include <THC/THC.h>  // the project's own
#define AT_CHECK TORCH_CHECK
static long half(long n) { AT_CHECK(n % 2 == 0, n, " is odd"); return n / TWO; }
"""
SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension
setup(name="m", version="1", ext_modules=[CppExtension("m", ["m.cpp"], {options})],
      cmdclass={{"build_ext": BuildExtension.with_options(use_ninja={ninja})}})
"""
OLD_OPTIONS = "extra_compile_args=['-std=c++11', '-O0', '-g0']"
CHECK = "assert (m.half(6), m.half(7)) == (3, '7 is odd')"


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def run(*command, **options):
    return succeeded(subprocess.run(command, capture_output=True, text=True, **options))


def write_project(folder, source, options=OLD_OPTIONS, ninja=True):
    folder.mkdir(exist_ok=True)
    (folder / "m.cpp").write_text(source + MODULE)
    (folder / "setup.py").write_text(SETUP.format(options=options, ninja=ninja))
    return folder


@pytest.fixture
def python(tmp_path):
    """A Python that sees our packages, and installs into a folder of its own."""
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    ours = sysconfig.get_path("purelib")
    (packages / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})\n")
    return tmp_path / "venv" / "bin" / "python"


@pytest.mark.parametrize(
    ("command", "ninja"),
    [("-m pip install --no-build-isolation .", False), ("setup.py build develop", True)],
)
def test_installing(tmp_path, python, command, ninja):
    folder = write_project(tmp_path / "my project", OLD, ninja=ninja)
    offline = {**os.environ, "PIP_NO_INDEX": "1"}
    succeeded(th_compat_exec(python, *command.split(), cwd=folder, env=offline))
    run(python, "-c", f"import torch, m; {CHECK}", cwd=tmp_path)


@pytest.mark.parametrize("launcher", [["exec", sys.executable], ["run"]], ids=["exec", "run"])
def test_load(tmp_path, launcher):
    write_project(tmp_path, OLD)
    (tmp_path / "main.py").write_text(f"""
import os
from torch.utils.cpp_extension import include_paths, load
before = dict(os.environ)
m = load("m", "m.cpp", ["-std=c++14"], extra_include_paths=include_paths(False),
         build_directory=".")
{CHECK}
assert os.environ == before
""")
    run(sys.executable, "-m", "th_compat", *launcher, "main.py", cwd=tmp_path)


def test_a_project_that_already_builds_gives_the_same_module(tmp_path):
    options = "include_dirs=[__file__ + '.d'], extra_compile_args=['-O0', '-g0', '-Werror']"
    write_project(tmp_path, MENDED, options)
    (tmp_path / "setup.py.d" / "THC").mkdir(parents=True)
    (tmp_path / "setup.py.d" / "THC" / "THC.h").write_text("#define TWO 2\n")
    command = [sys.executable, tmp_path / "setup.py", "build_ext", "--inplace", "--force"]
    run(*command, cwd=tmp_path)
    (module,) = tmp_path.glob("m.*.so")
    plain = module.read_bytes()
    module.unlink()
    succeeded(th_compat_exec(*command, cwd=tmp_path))
    assert module.read_bytes() == plain
