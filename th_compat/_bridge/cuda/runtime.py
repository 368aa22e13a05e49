"""All that the backend asks of torch.cuda. The tests put a device on the CPU in its place."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

import torch

_cuda: Any = torch.cuda  # much of it has no annotations


class Runtime:
    """Devices are indices, and streams are cudaStream_t values."""

    def device_count(self) -> int:
        return torch.cuda.device_count()

    def current_device(self) -> int:
        return torch.cuda.current_device()

    def torch_device(self, device: int) -> torch.device:
        return torch.device("cuda", device)

    # ---- Memory ----

    def address_of(self, tensor: torch.Tensor) -> int:
        return tensor.data_ptr()

    def storage_at(self, device: int, address: int, nbytes: int) -> Any:
        """Return a storage that only describes the memory, and does not keep it alive."""
        construct: Any = torch._C._construct_storage_from_data_pointer
        return construct(address, self.torch_device(device), nbytes)

    def adopt(self, device: int, address: int, nbytes: int, owner: object) -> torch.Tensor:
        """Return the bytes at `address`, without a copy. They keep `owner` alive."""
        with torch.cuda.device(device):
            memory = _ForeignMemory(address, nbytes, owner)
            return torch.as_tensor(memory, device=self.torch_device(device))

    def new_page_locked(self, nbytes: int) -> torch.Tensor:
        return torch.empty(nbytes, dtype=torch.uint8, device="cpu", pin_memory=True)

    def record_page_locked(self, block: torch.Tensor, device: int) -> None:
        """Python has no call for this, but torch records every block that it copies from."""
        block[:1].to(self.torch_device(device), non_blocking=True)

    # ---- Streams ----

    def current_stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def new_stream(self, device: int, priority: int) -> int:
        return int(_cuda.Stream(device, priority).cuda_stream)

    def new_blocking_stream(self, device: int) -> int:
        """The streams of torch's pool do not keep order with stream 0."""
        stream = ctypes.c_void_p()
        with torch.cuda.device(device):
            _cuda.check_error(_cuda.cudart().cudaStreamCreate(ctypes.addressof(stream)))
        return stream.value or 0

    def set_stream(self, device: int, stream: int) -> None:
        with torch.cuda.device(device):  # or set_stream would make that device the current one
            torch.cuda.set_stream(self._stream_object(device, stream))

    def hand_to_stream(self, device: int, stream: int) -> None:
        self._stream_object(device, stream).wait_stream(torch.cuda.current_stream(device))

    def _stream_object(self, device: int, stream: int) -> Any:
        return _cuda.ExternalStream(stream, device) if stream else _cuda.default_stream(device)

    # ---- Generators and libraries ----

    def generator(self, device: int) -> torch.Generator:
        _cuda.init()
        return torch.cuda.default_generators[device]

    def blas_handle(self) -> int:
        return int(_cuda.current_blas_handle())

    def library(self) -> ctypes.CDLL | None:
        """Return a library through which torch's own CUDA runtime and cuBLAS can be found."""
        return _loaded_torch_cuda() if torch.version.cuda else None


@functools.cache
def _loaded_torch_cuda() -> ctypes.CDLL | None:
    path = Path(torch.__file__).with_name("lib") / "libtorch_cuda.so"
    try:
        return ctypes.CDLL(str(path), os.RTLD_NOLOAD)
    except OSError:  # a distribution has put it elsewhere, so all work goes through Python
        return None


class _ForeignMemory:
    def __init__(self, address: int, nbytes: int, owner: object) -> None:
        self.owner = owner
        self.__cuda_array_interface__ = {
            "version": 2,
            "typestr": "|u1",
            "data": (address, False),
            "shape": (nbytes,),
        }
