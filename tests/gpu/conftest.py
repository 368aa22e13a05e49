"""These tests run on the GPU if torch sees one, even the null GPU. If not, they run on the test
device or skip."""

import contextlib
import gc
import shutil

import pytest
import torch
from support import cuda_device, null_gpu
from support.cuda import build_old_project
from torch.utils._python_dispatch import TorchDispatchMode

from th_compat._bridge import _placement


class Gpu:
    is_cuda = True
    place = staticmethod(torch.Tensor.cuda)

    def __init__(self):
        self.backend = _placement.current.backend

    @contextlib.contextmanager
    def without_waiting(self):
        """Fail if the work inside waits for the stream, as every copy to the host does."""
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode("default")


class ReadsNothingBack(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        assert not waits & set(function.tags), f"{function} waits for the stream"
        assert function is not torch.ops.aten.lift_fresh.default, "a value is uploaded"
        return function(*arguments, **keywords or {})


class GpuOnCpu(Gpu):
    is_cuda = False
    place = staticmethod(cuda_device.on_device)

    @contextlib.contextmanager
    def without_waiting(self):
        before = self.backend.calls["transfer"]
        with ReadsNothingBack(), torch.device("meta"):  # which a missing device= would get
            yield
        assert self.backend.calls["transfer"] == before, "data went through the host"


@pytest.fixture
def gpu():
    """Each test also checks that it frees the device memory that it took."""
    with contextlib.nullcontext() if torch.cuda.is_available() else cuda_device.installed():
        rig = Gpu() if torch.cuda.is_available() else GpuOnCpu()
        before = len(rig.backend.blocks)
        yield rig
        if len(rig.backend.blocks) > before:
            gc.collect()
        assert len(rig.backend.blocks) <= before


@pytest.fixture(scope="session")
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("torch sees no GPU")


@pytest.fixture(scope="session")
def real_gpu(cuda):
    if null_gpu.IS_ON:
        pytest.skip("the null GPU runs no kernel")


@pytest.fixture(scope="session")
def extension(cuda, tmp_path_factory):
    if shutil.which("nvcc") is None:
        pytest.skip("nvcc is not on PATH")
    return build_old_project(tmp_path_factory.mktemp("old_cuda"))
