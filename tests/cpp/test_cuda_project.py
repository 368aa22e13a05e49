"""Builds cuda_project/, which takes a CUDA build of torch but no GPU."""

import pytest
import torch
from support.cuda import needs_nvcc

pytestmark = [needs_nvcc, pytest.mark.skipif(not torch.version.cuda, reason="torch has no CUDA")]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(scope="module")
def ops(build_project):
    return build_project("cuda_project", "old_cuda_ops")[0]


def test_a_cuda_error_raises(ops):
    ops.check(0)
    with pytest.raises(RuntimeError, match=r"runtime error \(2\) : out of memory at .*ops.cu:\d"):
        ops.check(2)


def test_rounding(ops):
    assert [ops.rounded(x) for x in (0, 8, 9)] == [(0, 0), (1, 8), (2, 16)]


def test_the_projects_own_names_win(ops):
    assert ops.mended_names() == 123


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.half, torch.float, torch.double])
def test_a_kernel_on_the_current_stream(ops, dtype):
    with torch.cuda.stream(torch.cuda.Stream()):
        assert ops.sum_of_squares(torch.full([70], 2, dtype=dtype, device="cuda")).item() == 280


@needs_gpu
def test_thrust(ops):
    x = torch.tensor([3.0, 1, 2], device="cuda")
    ops.sort(x)
    assert x.tolist() == [1, 2, 3]


@needs_gpu
def test_products(ops):
    a, b = torch.arange(18.0, device="cuda").view(2, 3, 3)
    assert torch.equal(ops.products(a, b), (b @ a).expand(2, 3, 3))
