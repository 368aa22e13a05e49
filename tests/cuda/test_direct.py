"""The work that the backend does without Python, against a mock of the CUDA runtime and cuBLAS."""

import gc
import itertools
import re
import sys
import types

import numpy as np
import pytest
import torch
from support.cuda_device import mock, mock_variable
from support.cuda_twins import TH, make_tensor, to_array

import th_compat as th


def on(values, element="Float", where="cuda:0"):
    return make_tensor(values, element, where).contiguous()


def backend_frames(work):
    """The backend's Python functions that `work` enters."""
    entered = []

    def note(frame, event, _):
        if event == "call" and re.search("_bridge/cuda/|cuda_device", frame.f_code.co_filename):
            entered.append(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return entered


def common_calls(a, b):
    TH.THCState_getCurrentStream(None)
    TH.THCudaTensor_checkGPU(None, 2, a, b)
    TH.THCudaTensor_zero(None, b)
    TH.THCudaTensor_copy(None, b, a)
    TH.THCudaTensor_addmm(None, b, 1, b, 1, a, a)
    first, second = a.data_ptr(), b.data_ptr()
    TH.THCudaBlas_Sgemm(None, b"n", b"n", 2, 2, 2, 1, first, 2, first, 2, 1, second, 2)


def test_the_common_calls_enter_no_python(device):
    a, b = on([[1, 2], [3, 4]]), on([[9, 9], [9, 9]])
    assert backend_frames(lambda: common_calls(a, b)) == []
    assert b.tolist() == [[15, 22], [33, 48]]
    scratch = TH.THCudaTensor_newWithSize1d(None, 5)
    assert backend_frames(lambda: TH.THCudaTensor_free(None, scratch)) == []


def test_an_operand_is_not_rebuilt(device):
    a, b = on([1, 2]), on([0, 0])
    assert "view" in backend_frames(lambda: TH.THCudaTensor_cadd(None, b, a, 2, a))
    assert "view" not in backend_frames(lambda: TH.THCudaTensor_cadd(None, b, a, 3, a))
    assert b.tolist() == [4, 8]
    tensors = [each for each in gc.get_objects() if type(each) is torch.Tensor]
    views = [t for t in tensors if t.layout == torch.strided and t.shape == (2,) and t.is_cpu]
    assert not [t for t in views if t.data_ptr() == a.data_ptr() % 2**54], "it can outlive a"


def test_many_operands_stay_right_while_the_views_are_dropped(device):
    whole = on(np.zeros(5000))
    for start in range(5000):
        TH.THCudaTensor_fill(None, whole[start : start + 1], start)
    assert whole.tolist() == list(range(5000))


@pytest.mark.parametrize("missing", ["", "aoti_|torch_", "cuda", "cublas", "cublasSetMathMode"])
def test_a_torch_without_some_of_the_functions(missing, device):
    names = "aoti_torch_get_current_device_index aoti_torch_get_current_cuda_stream cublasGemmEx"
    names += " torch_get_current_cuda_blas_handle cudaMemsetAsync cudaMemcpyAsync"
    names += " cublasGetMathMode cublasSetMathMode"
    kept = {name: mock()[name] for name in names.split() if not re.match(missing, name)}
    device.runtime.functions = types.SimpleNamespace(**kept)
    device.register()
    a, b = on([[1, 2], [3, 4]]), on([[9, 9], [9, 9]])
    common_calls(a, b)
    assert b.tolist() == [[15, 22], [33, 48]]
    assert (device.calls["fill"] == 1) == (missing in ("", "cuda"))
    assert (device.calls["addmm"] == 2) == (missing in ("", "cublas"))


@pytest.mark.parametrize("cause", ["a failure", "another device"])
def test_torch_takes_over_after(cause, device):
    a, b = on([[1, 2], [3, 4]]), on([[9, 9], [9, 9]])
    mock_variable("fails").value = cause == "a failure"
    device.current = cause == "another device"
    TH.THCudaTensor_zero(None, b)
    TH.THCudaTensor_addmm(None, b, 1, a, 1, a, a)
    assert b.tolist() == [[8, 12], [18, 26]]
    assert (device.calls["fill"], device.calls["addmm"]) == (1, 1)


def laid_out(values, layout):
    """The matrix by rows, by columns, by padded rows, or with gaps both ways."""
    rows, columns = values.shape
    stride = {"rows": (columns, 1), "columns": (1, rows), "padded": (9, 1), "gaps": (18, 2)}[layout]
    matrix = on(np.zeros(100)).as_strided(values.shape, stride, 3)
    return matrix.copy_(th.from_numpy(values))


@pytest.mark.parametrize(("m", "n", "k"), [(2, 3, 4), (1, 3, 2), (3, 1, 2), (2, 3, 1), (1, 1, 1)])
def test_a_product_in_every_layout(m, n, k, device):
    c, a, b = (np.random.default_rng(0).integers(-4, 5, s) for s in ((m, n), (m, k), (k, n)))
    for layouts in itertools.product(["rows", "columns", "padded", "gaps"], repeat=3):
        result, left, right = map(laid_out, (c, a, b), layouts)
        device.calls.clear()
        TH.THCudaTensor_addmm(None, result, 2, result, 3, left, right)
        assert (to_array(result) == 2 * c + 3 * a @ b).all(), layouts
        assert "gaps" in layouts or not device.calls["addmm"], layouts


@pytest.mark.parametrize(("element", "value"), [("Float", -0.0), ("Char", -2), ("Short", 257)])
def test_a_fill_is_a_memset_only_where_that_is_right(element, value, device):
    whole = on(np.ones((3, 4)), element)
    for part, is_dense in ((whole[0], True), (whole[1:, :2], False)):
        for each in (0, value):
            expected = to_array(whole)
            expected[(0,) if is_dense else (slice(1, None), slice(2))] = each
            TH[f"THCuda{element.replace('Float', '')}Tensor_fill"](None, part, each)
            assert to_array(whole).tobytes() == expected.tobytes()
