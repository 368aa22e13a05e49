"""Where torch tensors are, in the library's terms. All that the bridge knows of devices is here."""

import functools
from typing import Any

import torch

from th_compat._bridge.cuda.runtime import Runtime
from th_compat._lib import Pointer, address, ffi, lib

_CPU: int = lib.THX_DEVICE_CPU


class Placement:
    """Tests replace `current` with a subclass that presents some CPU tensors as CUDA ones."""

    def device_of(self, tensor: torch.Tensor) -> int | None:
        """Return the thx_device, or None for a device that TH never had."""
        if tensor.is_cpu:
            return _CPU
        if tensor.is_cuda:
            return tensor.get_device()
        return int(lib.THX_DEVICE_META) if tensor.is_meta else None

    def beside(self, made: torch.Tensor, source: torch.Tensor) -> torch.Tensor:
        """Return `made`, which torch has made from `source` and so on its device."""
        return made

    def torch_device(self, device: int) -> torch.device:
        return torch.device("cpu") if device == _CPU else torch.device("cuda", device)

    def adopt(self, device: int, memory: Pointer, nbytes: int) -> torch.Tensor:
        """Return `nbytes` > 0 bytes at `memory`, without a copy. They keep `memory` alive."""
        if device == _CPU:
            return torch.frombuffer(ffi.buffer(memory, nbytes), dtype=torch.uint8)
        return Runtime().adopt(device, address(memory), nbytes, memory)

    def block_at(self, device: int, start: int) -> torch.Tensor | None:
        """Return the tensor that the backend allocated at `start`, if it did."""
        return self.backend.blocks.get(start) if device >= 0 and "backend" in vars(self) else None

    @functools.cached_property
    def backend(self) -> Any:
        """Registers the device backend. Each call on CUDA tensors reads it first."""
        from th_compat._bridge.cuda.backend import Backend

        backend = Backend(Runtime())
        backend.register()
        return backend


current = Placement()


def start_cuda() -> None:
    """Register the backend now, if there is a GPU."""
    if torch.cuda.is_available():
        torch.cuda.init()  # type: ignore[no-untyped-call]
        current.backend  # noqa: B018


@functools.cache
def serve_cuda_once_started() -> None:
    """Register the backend when torch starts CUDA, for functions that take no CUDA tensor.

    Not before, since programs still set CUDA_VISIBLE_DEVICES after their imports.
    """
    if torch.version.cuda:
        torch.cuda._lazy_call(lambda: current.backend)  # type: ignore[no-untyped-call]
