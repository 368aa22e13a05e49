"""The test device: the real torch backend on CPU memory, with pointers that fault on the host.

A device address is a host address with one high bit set, which no process can map.
"""

import contextlib
from collections import Counter

import torch

from th_compat._bridge import _cuda, _placement
from th_compat._lib import NULL, address, ffi, lib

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


class Device(_cuda.Backend):
    """Two devices. `calls` counts what reaches the backend, by name."""

    def __init__(self, placement):
        super().__init__(placement)
        self.current = 0
        self.runs_kernels = True
        self.calls = Counter()

    def device_count(self):
        return 2

    def current_device(self):
        return self.current

    def current_stream(self, device):
        return 0x1000 + device

    def address_of(self, block):
        return block.data_ptr() | DEVICE_BIT

    def transfer(self, *arguments):
        self.calls["transfer"] += 1
        return super().transfer(*arguments)

    def run(self, name, count, operands):
        status = super().run(name, count, operands) if self.runs_kernels else _cuda._DECLINED
        self.calls[ffi.string(name).decode()] += status is None
        return status


class Placement(_placement.Placement):
    def device_of(self, tensor):
        storage = tensor.untyped_storage()
        return storage.index if isinstance(storage, DeviceStorage) else super().device_of(tensor)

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
    device = _placement.current.backend = Device(_placement.current)
    device.register()
    try:
        yield device
    finally:
        _placement.current = real
        vars(real).pop("backend", None)  # a real GPU registers again on its next use
        assert lib.thx_backend_register(NULL) == lib.THX_OK
