"""Which BLAS the products use. Each process chooses once, so each test starts one."""

import os
import pathlib
import subprocess
import sys

import pytest

# Marks its result, and so shows that it was called.
MARKING_BLAS = """
void sgemm_(char *ta, char *tb, int *m, int *n, int *k, float *alpha, float *a, int *lda,
            float *b, int *ldb, float *beta, float *c, int *ldc) { *c = -1; }
void dgemm_(void) {}
"""
MULTIPLY = """
import th_compat
result, a = th_compat.tensor([[0.0]]), th_compat.tensor([[3.0]])
try:
    th_compat.cdll().THFloatTensor_addmm(result, 0, result, 1, a, a)
except RuntimeError as error:
    print(error)
print(result.item())
"""


def python(*arguments, **variables):
    environment = {**os.environ, "TH_COMPAT_BLAS": "", **variables}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def build(folder, name):
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / name]
    subprocess.run(command, input=MARKING_BLAS.encode(), check=True)
    return str(folder / name)


def test_a_named_library(tmp_path):
    assert python("-c", MULTIPLY, TH_COMPAT_BLAS=build(tmp_path, "mine.so")) == "-1.0\n"


@pytest.mark.parametrize(("name", "mode"), [("libsomeblas.so", "LOCAL"), ("other.so", "GLOBAL")])
def test_a_library_in_the_process(tmp_path, name, mode):
    load = f"import ctypes; ctypes.CDLL({build(tmp_path, name)!r}, ctypes.RTLD_{mode})"
    assert python("-c", load + MULTIPLY) == "-1.0\n"
    assert python("-c", load + MULTIPLY, TH_COMPAT_BLAS="none") == "9.0\n"


def test_an_installed_library(tmp_path):
    build(tmp_path, "libopenblas.so.0")
    assert python("-c", MULTIPLY, LD_LIBRARY_PATH=str(tmp_path)) == "-1.0\n"


@pytest.mark.parametrize("name", ["missing.so", "libm.so.6"])
def test_an_unusable_library_is_an_error(name):
    message, result = python("-c", MULTIPLY, TH_COMPAT_BLAS=name).splitlines()
    assert f"TH_COMPAT_BLAS is '{name}'" in message
    assert result == "0.0"


def test_torch_lends_its_blas():
    torch = pytest.importorskip("torch")
    if not torch.backends.mkl.is_available():
        pytest.skip("only MKL reports its calls")
    assert "SGEMM" in python("-c", "import torch" + MULTIPLY, MKL_VERBOSE="1")


@pytest.mark.parametrize("choice", ["none", ""], ids=["fallback", "numpy"])
def test_the_products_without_torch(choice):
    tests = str(pathlib.Path(__file__).with_name("test_products.py"))
    options = ["-q", "-p", "no:cacheprovider", "-k", "Float or Double"]
    assert " passed" in python("-m", "pytest", tests, *options, TH_COMPAT_BLAS=choice)
