"""THC under torch's settings: precision, streams, threads, graphs, and too little memory."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support.cuda_device import mock_variable
from support.cuda_twins import TH, make_tensor, to_array
from torch._subclasses import FakeTensorMode

import th_compat as th

NON_BLOCKING = 1


def on(values):
    return make_tensor(values, "Float", "cuda:0")


@contextlib.contextmanager
def tf32(gpu):
    torch.backends.cuda.matmul.allow_tf32 = True
    if not gpu.is_cuda:
        mock_variable("allows_tf32").value = True
    try:
        yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False
        if not gpu.is_cuda:
            mock_variable("allows_tf32").value = False


def autocast(gpu):
    return torch.autocast("cuda" if gpu.is_cuda else "cpu", torch.bfloat16)


@pytest.mark.parametrize("setting", [tf32, autocast])
@pytest.mark.parametrize("name", ["addmm", "addmm with gaps", "addmv", "baddbmm", "addbmm"])
def test_a_product_keeps_the_precision_of_floats(name, setting, gpu):
    fine = np.float32(1 + 2**-14)  # TF32 and bfloat16 round it to 1
    a = on(np.full((2, 128, 256), fine))
    a = a[:, :, ::2] if "gaps" in name else a[:, :, :128]
    b = on(np.ones((2, 128, 128)))
    a, b = (a, b) if "bmm" in name else (a[0], b[0, 0] if name == "addmv" else b[0])
    result = on(np.zeros(b.shape[1:] if name == "addbmm" else b.shape))
    with setting(gpu):
        TH[f"THCudaTensor_{name.split()[0]}"](None, result, 1, result, 1, a, b)
    terms = 256 if name == "addbmm" else 128
    np.testing.assert_allclose(to_array(result), terms * fine, rtol=2**-17)


def test_an_operand_that_was_first_seen_in_inference_mode(gpu):
    a = on(np.arange(7))
    with torch.inference_mode():
        TH.THCudaTensor_add(None, a, a, 1)
    TH.THCudaTensor_add(None, a, a, 1)
    assert a.tolist() == list(range(2, 9))


def test_fake_tensors_are_refused_and_not_remembered(gpu):
    a = on(np.arange(11))
    with FakeTensorMode(), pytest.raises(RuntimeError, match="fake"):
        TH.THCudaTensor_add(None, a, a, 1)
    TH.THCudaTensor_add(None, a, a, 1)
    assert a.tolist() == list(range(1, 12))


def test_torchs_default_device_and_dtype_change_nothing(gpu):
    result, order = on([]), th.empty(0, dtype=th.int64, device="cuda:0")
    torch.set_default_dtype(torch.float16)
    try:
        with torch.device("meta"):
            TH.THCudaTensor_linspace(None, result, 4097, 4095, 3)
            TH.THCudaTensor_sort(None, result, order, result, 0, 0)
            assert (result.tolist(), order.tolist()) == ([4095, 4096, 4097], [2, 1, 0])
    finally:
        torch.set_default_dtype(torch.float32)


@contextlib.contextmanager
def own_stream():
    before, stream = TH.THCState_getStream(None), TH.THCStream_new(NON_BLOCKING)
    TH.THCState_setStream(None, stream)
    try:
        yield TH.THCStream_stream(stream)
    finally:
        TH.THCState_setStream(None, before)
        TH.THCStream_free(stream)


def chain(a, total):
    """Steps of each kind, of which each needs the one before. Adds 8 * a + 1 to `total`."""
    scratch = th.empty(0, device=a.device)
    TH.THCudaTensor_zerosLike(None, scratch, a)
    TH.THCudaTensor_addmm(None, scratch, 1, scratch, 1, a, th.empty_like(a).fill_(1))
    TH.THCudaTensor_cumsum(None, scratch, scratch[:1].clone().expand(8, 8), 0)
    TH.THCudaTensor_cadd(None, total, total, 1, scratch[:1].expand(8, 8))
    TH.THCudaTensor_add(None, total, total, 1)


def test_threads_with_a_stream_each(gpu):
    def work(value):
        with own_stream() as stream:
            a, total = on(np.full((8, 8), value)), on(np.zeros((8, 8)))
            for _ in range(20):
                if gpu.is_cuda:
                    torch.cuda._sleep(1_000_000)  # so that work on another stream would overtake
                chain(a, total)
                assert TH.THCState_getCurrentStream(None) == stream
            return to_array(total)

    with ThreadPoolExecutor(4) as pool:
        for value, total in enumerate(pool.map(work, range(4))):
            assert (total == 20 * (8 * value + 1)).all()


def test_thcs_stream_is_torchs(cuda, gpu):
    with own_stream() as stream:
        assert torch.cuda.current_stream().cuda_stream == stream != 0
    with torch.cuda.stream(torch.cuda.Stream()):
        assert TH.THCState_getCurrentStream(None) == torch.cuda.current_stream().cuda_stream
    assert TH.THCStream_stream(TH.THCStream_new(0))


def test_the_direct_calls_are_found(cuda, gpu):
    assert all(map(gpu.backend.find_function, ["cudaMemsetAsync", "cublasGemmEx"]))


def test_the_steps_do_not_wait(gpu):
    a, total = on(np.ones((8, 8))), on(np.zeros((8, 8)))
    with gpu.without_waiting():
        chain(a, total)
    assert (to_array(total) == 9).all()


def test_a_graph_captures_the_steps(real_gpu, gpu):
    a, total = on(np.ones((8, 8))), on(np.zeros((8, 8)))
    chain(a, total)  # cuBLAS cannot start during a capture
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chain(a, total)
    a.fill_(2)
    graph.replay()
    graph.replay()
    assert (to_array(total) == 9 + 2 * 17).all()


def test_a_seed_decides_the_numbers_and_is_torchs(gpu):
    def drawn(seed_with, seed):
        seed_with(seed)
        result = on(np.zeros(20))
        TH.THCudaTensor_uniform(None, result, 0, 1)
        return result.tolist()

    def thc(seed):
        TH.THCRandom_manualSeed(None, seed)

    assert drawn(thc, 5) == drawn(torch.manual_seed, 5) != drawn(thc, 6)
    assert TH.THCRandom_initialSeed(None) == 6


@pytest.mark.parametrize("old", [[], [9]])
@pytest.mark.parametrize("name", ["resize1d", "mul", "cumsum"])
def test_too_little_memory_changes_nothing(name, old, gpu):
    result, huge = on(old), on([1]).expand(2**50)
    arguments = {"resize1d": [2**50], "mul": [huge, 2], "cumsum": [huge, 0]}[name]
    torchs_error = torch.cuda.OutOfMemoryError if gpu.is_cuda else RuntimeError
    with pytest.raises(torchs_error, match=r"out of memory|can't allocate"):
        TH[f"THCudaTensor_{name}"](None, result, *arguments)
    assert (result.tolist(), result.untyped_storage().nbytes()) == (old, 4 * len(old))
