"""The test device: the real torch backend on CPU memory, with pointers that fault on the host.

A device address is a host address with one high bit set, which no process can map.
"""

import contextlib
import ctypes
import functools
import itertools
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import torch

from th_compat._bridge import _placement
from th_compat._bridge.cuda.backend import Backend
from th_compat._bridge.cuda.runtime import Runtime
from th_compat._build import cuda_toolkit
from th_compat._lib import NULL, address, ffi, lib
from th_compat._paths import include_dirs, installed_path

DEVICE_BIT = 1 << 54


class DeviceStorage(torch.UntypedStorage):
    def data_ptr(self):
        return super().data_ptr() and super().data_ptr() | DEVICE_BIT


def on_device(tensor, index=0):
    """Make a CPU tensor, and all others on its storage, count as being on cuda:`index`."""
    storage = tensor.untyped_storage()
    storage.__class__ = DeviceStorage
    storage.index = index
    return tensor


@functools.cache
def mock():
    """cuda_mock.c, which also holds each thread's current device and streams."""
    with tempfile.TemporaryDirectory() as folder:
        toolkit = cuda_toolkit.include_dirs() if shutil.which("nvcc") else []
        lib_folder = installed_path("lib")
        subprocess.run(
            [
                *("cc", "-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-Bsymbolic", "-o", "mock.so"),
                Path(__file__).with_name("cuda_mock.c"),
                *(f"-I{path}" for path in include_dirs()),
                *(f"-isystem{path}" for path in toolkit),
                *(f"-L{lib_folder}", f"-Wl,-rpath,{lib_folder}", "-lTH"),
            ],
            cwd=folder,
            check=True,
        )
        return ctypes.CDLL(f"{folder}/mock.so")


def mock_variable(name):
    return ctypes.c_int.in_dll(mock(), f"mock_{name}")


def _ask_mock(function, kind, *arguments):
    answer = kind()
    mock()[function](*arguments, ctypes.byref(answer))
    return answer.value or 0


class RuntimeOnCpu(Runtime):
    """Two devices, which share torch's CPU generator. `events` lists what has no effect here."""

    _new_streams = itertools.count(0x2000)

    def __init__(self):
        self.functions = mock()
        self.events = []

    def device_count(self):
        return 2

    def current_device(self):
        return _ask_mock("aoti_torch_get_current_device_index", ctypes.c_int32)

    def torch_device(self, device):
        return torch.device("cpu")

    def address_of(self, tensor):
        return tensor.data_ptr() and tensor.data_ptr() | DEVICE_BIT

    def storage_at(self, device, address, nbytes):
        assert address & DEVICE_BIT, "a host pointer where a device's belongs"
        return super().storage_at(device, address ^ DEVICE_BIT, nbytes)

    def new_page_locked(self, nbytes):
        return torch.empty(nbytes, dtype=torch.uint8)

    def record_page_locked(self, block, device):
        self.events.append(("record", block.data_ptr(), self.current_stream(device)))

    def current_stream(self, device):
        return _ask_mock("aoti_torch_get_current_cuda_stream", ctypes.c_void_p, device)

    def new_stream(self, device, priority):
        self.events.append(("new stream", device, priority))
        return next(self._new_streams)

    def new_blocking_stream(self, device):
        self.events.append(("new blocking stream", device))
        return next(self._new_streams)

    def set_stream(self, device, stream):
        mock().mock_set_stream(device, ctypes.c_void_p(stream))

    def hand_to_stream(self, device, stream):
        self.events.append(("wait", stream, self.current_stream(device)))

    def generator(self, device):
        return torch.default_generator

    def blas_handle(self):
        return _ask_mock("torch_get_current_cuda_blas_handle", ctypes.c_void_p)

    def library(self):
        return self.functions


class Device(Backend):
    """`calls` counts the work that Python took, by name. With `runs_kernels` off, all is staged."""

    def __init__(self):
        super().__init__(RuntimeOnCpu())
        self.calls = Counter()
        self._runs_kernels = True
        for name, kernel in self.kernels.items():
            self.kernels[name] = functools.partial(self._count, name, kernel)
        self.current = 0
        for device in range(2):
            self.runtime.set_stream(device, 0x1000 + device)

    current = property(
        lambda self: self.runtime.current_device(), lambda _, device: mock().mock_set_device(device)
    )

    @property
    def runs_kernels(self):
        return self._runs_kernels

    @runs_kernels.setter
    def runs_kernels(self, runs):
        self._runs_kernels = runs
        mock_variable("fails").value = not runs

    def _count(self, name, work, *arguments):
        result = work(*arguments) if self._runs_kernels else NotImplemented
        self.calls[name] += result is not NotImplemented
        return result

    def compute(self, operands, name, *rest):
        return self._count(name, super().compute, operands, name, *rest)

    def transfer(self, to_device, to, device, address, nbytes):
        self.calls["transfer"] += min(to_device, device) < 0
        return super().transfer(to_device, to, device, address, nbytes)


class Placement(_placement.Placement):
    def device_of(self, tensor):
        storage = tensor.untyped_storage()
        return storage.index if isinstance(storage, DeviceStorage) else super().device_of(tensor)

    def block_at(self, device, start):
        block = super().block_at(device, start)
        return block if block is None else on_device(block, device)

    def beside(self, made, source):
        device = self.device_of(source)
        return on_device(made, device) if device >= 0 else made

    def torch_device(self, device):
        return torch.device("cpu")

    def adopt(self, device, memory, nbytes):
        assert bool(address(memory) & DEVICE_BIT) == (device >= 0), "a pointer on the wrong side"
        if device < 0:
            return super().adopt(device, memory, nbytes)
        host = ffi.gc(ffi.cast("void *", address(memory) ^ DEVICE_BIT), lambda _: memory)
        return on_device(super().adopt(lib.THX_DEVICE_CPU, host, nbytes), device)


@contextlib.contextmanager
def installed():
    """Register the test device, and yield it."""
    real, _placement.current = _placement.current, Placement()
    device = _placement.current.backend = Device()
    device.runs_kernels = True
    device.register()
    try:
        yield device
    finally:
        _placement.current = real
        vars(real).pop("backend", None)  # a real GPU registers again on its next use
        assert lib.thx_backend_register(NULL) == lib.THX_OK
