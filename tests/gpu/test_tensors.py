"""th_compat's own tensors on a device, beside torch and with no extension."""

import subprocess
import sys

import pytest
import torch
from support.cuda_device import RuntimeOnCpu
from support.cuda_twins import TH

import th_compat as th
from th_compat._bridge import _placement


def test_the_first_cuda_tensor_starts_the_backend(cuda):
    code = "import torch, th_compat; print(th_compat.ones(2, device='cuda').tolist())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[1.0, 1.0]\n"


@pytest.mark.skipif(torch.cuda.is_available(), reason="the test above does it with a GPU")
def test_the_first_cuda_tensor_asks_torch_for_a_gpu(monkeypatch):
    with pytest.raises(NotImplementedError, match="no device backend"):
        th.empty(2, device="cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(_placement, "Runtime", RuntimeOnCpu)
    monkeypatch.setattr(_placement, "current", _placement.Placement())
    try:
        assert th.ones(2, device="cuda").tolist() == [1, 1]
    finally:
        TH.thx_backend_register(None)


def test_cuda_without_an_index_is_the_current_device(gpu):
    if gpu.is_cuda:
        with torch.cuda.device(torch.cuda.device_count() - 1):
            assert th.empty(1, device="cuda").device.index == torch.cuda.current_device()
    else:
        gpu.backend.current = 1
        assert th.empty(1, device="cuda").device.index == 1


def test_fills_copies_and_casts_stay_on_the_device(gpu):
    row = th.arange(3).to("cuda")
    with gpu.without_waiting():
        grid = th.zeros(2, 3, device="cuda").copy_(row).t().contiguous()
    assert grid.tolist() == [[0, 0], [1, 1], [2, 2]]


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: th.empty(2, 3, **options),
        lambda **options: th.empty_strided((2, 3), (1, 2), **options),
        lambda **options: th.zeros_like(th.empty(2, 3), **options),
    ],
)
def test_pinned_memory(make, gpu):
    before = len(gpu.backend.host_blocks)
    pinned = make(pin_memory=True).fill_(4)
    assert (pinned.is_pinned(), make().is_pinned()) == (True, False)
    assert pinned.resize_(1000).is_pinned()
    assert pinned[:6].to("cuda").tolist() == [4] * 6
    assert not gpu.is_cuda or torch.from_dlpack(pinned).is_pinned()
    del pinned
    assert len(gpu.backend.host_blocks) == before
    with pytest.raises(RuntimeError, match="only dense CPU tensors"):
        make(pin_memory=True, device="cuda")


def test_too_little_memory_is_torchs_error(gpu):
    torchs_error = torch.cuda.OutOfMemoryError if gpu.is_cuda else RuntimeError
    with pytest.raises(torchs_error, match=r"out of memory|can't allocate"):
        th.empty(2**50, device="cuda")


def test_a_consumer_on_another_stream_sees_the_finished_values(cuda, gpu):
    ours = th.zeros(1000, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        ours.fill_(1)
        consumer = torch.cuda.Stream()
        capsule = ours.__dlpack__(stream=consumer.cuda_stream)
    with torch.cuda.stream(consumer):
        assert torch.from_dlpack(capsule).sum().item() == 1000


@pytest.mark.skipif(torch.cuda.is_available(), reason="it reads the test device's record")
def test_dlpack_names_the_streams(gpu):
    ours = th.zeros(2, device="cuda")
    for stream in (0x77, None, 1, -1, 0x1000):
        ours.__dlpack__(stream=stream)
    assert gpu.backend.runtime.events == [("wait", stream, 0x1000) for stream in (0x77, 0, 0)]

    class Producer:
        __dlpack_device__ = ours.__dlpack_device__

        def __dlpack__(self, stream, **options):
            self.stream = stream
            return ours.__dlpack__(stream=stream, **options)

    producer = Producer()
    assert th.from_dlpack(producer).data_ptr() == ours.data_ptr()
    assert producer.stream == 0x1000
