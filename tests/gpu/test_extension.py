"""An old extension's own kernels, and its calls of THC."""

import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from support import null_gpu
from support.cuda import check_linear_layer

pytestmark = pytest.mark.usefixtures("gpu")


def test_a_kernel_writes_an_output_that_c_resized(real_gpu, extension):
    matrix = torch.randn(100, 70, device="cuda").t()
    sums = matrix.new()
    extension.row_sums(matrix, sums)
    torch.testing.assert_close(sums, matrix.sum(1), rtol=1e-4, atol=1e-4)


def test_work_follows_a_stream_that_is_not_the_default(real_gpu, extension):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        assert extension.current_stream() == stream.cuda_stream
        matrix = torch.zeros(64, 64, device="cuda")
        torch.cuda._sleep(100_000_000)  # work on any other stream would still see the zeros
        matrix += 1
        sums, product = matrix.new(), matrix.new()
        extension.row_sums(matrix, sums)
        extension.linear(matrix, matrix, product)
    stream.synchronize()
    assert sums.eq(64).all()
    assert product.eq(64).all()
    assert extension.current_stream() == torch.cuda.current_stream().cuda_stream


def test_gemm_and_backward(extension):
    check_linear_layer(extension, torch.Tensor.cuda)


def test_the_pointwise_apply(real_gpu, extension):
    target = torch.ones(300, 70, device="cuda").t()
    source = torch.arange(21000.0, device="cuda", dtype=torch.float64)
    extension.add_twice(target, source)
    assert torch.equal(target, 1 + 2 * source.view(70, 300).float())


def test_the_pointwise_apply_updates_an_expanded_tensor_once(real_gpu, extension):
    row = torch.ones(3, device="cuda")
    with pytest.warns(UserWarning, match="stride of 0"):
        extension.add_twice(row.expand(5, 3), torch.ones(15, device="cuda", dtype=torch.float64))
    assert row.tolist() == [3, 3, 3]


def test_atomic_adds_to_neighbouring_shorts(real_gpu, extension):
    values = torch.randint(7, (20000,), device="cuda")
    counts = torch.empty(7, dtype=torch.int16, device="cuda")
    extension.count_values(values, counts)
    assert counts.tolist() == values.bincount(minlength=7).tolist()


def test_a_tensor_that_c_made_is_in_torchs_allocator(extension):
    gc.collect()  # or an earlier test's tensors could go in between
    before = torch.cuda.memory_allocated()
    result = extension.new_range(1 << 16)
    assert torch.equal(result, torch.arange(1 << 16, device="cuda").float())
    assert torch.cuda.memory_allocated() > before
    del result
    assert torch.cuda.memory_allocated() <= before


def test_a_tensor_that_c_made_can_be_resized(extension):
    assert extension.new_range(4).resize_(1 << 20)[:4].tolist() == [0, 1, 2, 3]


def test_record_stream_keeps_a_tensor_that_c_made(real_gpu, extension):
    made, stream = extension.new_range(1 << 16), torch.cuda.Stream()
    address = made.data_ptr()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(1_000_000_000)
    made.record_stream(stream)
    del made
    assert all(torch.empty(1 << 16, device="cuda").data_ptr() != address for _ in range(3))
    stream.synchronize()


def test_a_graph_captures_a_kernel_and_a_resize(real_gpu, extension):
    matrix, graph = torch.ones(8, 8, device="cuda"), torch.cuda.CUDAGraph()
    extension.linear(matrix, matrix, matrix.new())  # cuBLAS cannot start during a capture
    with torch.cuda.graph(graph):
        product, sums = matrix.new(), matrix.new()
        extension.linear(matrix, matrix, product)
        extension.row_sums(product, sums)
    matrix.fill_(2)
    graph.replay()
    assert sums.tolist() == [8 * 8 * 4] * 8


def test_the_device_properties(extension):
    assert extension.warp_size() == 32


def test_a_tensor_on_another_gpu_is_refused(extension):
    if torch.cuda.device_count() < 2:
        pytest.skip("there is one GPU")
    matrix = torch.ones(2, 2, device="cuda:1")
    sums = matrix.new()
    with pytest.raises(torch.FatalError, match="different GPUs"):
        extension.row_sums(matrix, sums)
    with torch.cuda.device(1):
        extension.row_sums(matrix, sums)
    assert (sums.shape, sums.device) == ((2,), matrix.device)
    assert null_gpu.IS_ON or sums.tolist() == [2, 2]


def test_short_threads_share_a_few_blas_handles(extension):
    """DataParallel starts new threads for every batch."""
    handles = set()
    for _ in range(50):
        with ThreadPoolExecutor(1) as pool:
            handles.add(pool.submit(extension.blas_handle).result())
    assert len(handles) < 10  # a thread may still be ending when the next one starts
