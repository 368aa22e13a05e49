"""Which LAPACK is used, and that it and the BLAS still answer after a fork."""

import os
import subprocess
import sys

import pytest

INVERT = """
import th_compat
result, a = th_compat.tensor([[0.0]]), th_compat.tensor([[4.0]])
try:
    th_compat.cdll().THFloatTensor_getri(result, a)
except RuntimeError as error:
    print(error)
print(result.item())
"""


def python(program, **variables):
    environment = {**os.environ, "TH_COMPAT_BLAS": "", "TH_COMPAT_LAPACK": "", **variables}
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=environment, text=True, timeout=300).splitlines()


def test_numpy_lends_its_lapack():
    assert python("import numpy" + INVERT) == ["0.25"]


@pytest.mark.parametrize("variable", ["TH_COMPAT_LAPACK", "TH_COMPAT_BLAS"])
def test_with_none_the_error_says_what_to_install(variable):
    message, result = python(INVERT, **{variable: "none"})
    assert "install OpenBLAS" in message and result == "0.0"


def test_an_unusable_library_is_an_error_until_it_is_corrected():
    correct = "import os, numpy; del os.environ['TH_COMPAT_LAPACK']"
    message, *results = python(INVERT + correct + INVERT, TH_COMPAT_LAPACK="libm.so.6")
    assert "TH_COMPAT_LAPACK is 'libm.so.6'" in message
    assert results == ["0.0", "0.25"]


FORK = """
import os, signal, torch, th_compat
torch.set_num_threads(2)
lib, result = th_compat.cdll(), th_compat.empty(0)
a = th_compat.from_dlpack(torch.eye(600) * 2)

def compute():
    lib.THFloatTensor_addmm(result, 0, a, 1, a, a)
    lib.THFloatTensor_getri(result, result)
    print(result[5, 5].item(), torch.get_num_threads(), flush=True)

compute()
if os.fork() == 0:
    signal.alarm(120)
    compute()
    os._exit(0)
os.wait()
"""


def test_a_forked_child_does_not_wait_for_its_parents_threads():
    pytest.importorskip("torch")
    assert python(FORK) == ["0.25 2", "0.25 2"]
