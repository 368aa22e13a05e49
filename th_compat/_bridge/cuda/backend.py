"""The Python half of the backend. c_src/torch_backend/ is the other half, and calls these methods.

They follow the entries of thx_backend in thx_core.h, and return NotImplemented to decline.
"""

import atexit
import ctypes
from typing import Any

import torch

from th_compat._bridge._errors import fail_callback
from th_compat._bridge._torch_dtypes import CODES, DTYPES
from th_compat._bridge.cuda import _entries
from th_compat._bridge.cuda.kernels import COMPUTED, WRITTEN
from th_compat._bridge.cuda.kernels.common import Task
from th_compat._bridge.cuda.runtime import Runtime
from th_compat._lib import lib

_QUERY_BLAS_HANDLE = -1  # as in backend.h


class Backend:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.kernels = dict(WRITTEN)
        self.blocks: dict[int, torch.Tensor] = {}  # by address; C removes those that it frees
        self.host_blocks: dict[int, torch.Tensor] = {}

    def register(self) -> None:
        _entries.register(self, self.runtime.device_count(), self.kernels, self.blocks)

    def find_function(self, name: str) -> int:
        """Return the address of one of the functions in nvidia.h, or 0."""
        function = getattr(self.runtime.library(), name, None)
        return ctypes.cast(function, ctypes.c_void_p).value or 0 if function else 0

    def fail(self, error: BaseException) -> int:
        # It may be kept for long, and its traceback would keep the caller's tensors alive.
        return fail_callback(error.with_traceback(None))

    # ---- Memory ----

    def allocate(self, device: int, nbytes: int) -> int:
        block = torch.empty(nbytes, dtype=torch.uint8, device=self.runtime.torch_device(device))
        address = self.runtime.address_of(block)
        self.blocks[address] = block
        return address

    def view(
        self, device: int, address: int, nbytes: int, dtype: int, *geometry: tuple[int, ...]
    ) -> torch.Tensor:
        """Return a tensor with these sizes and strides, on memory that it does not keep alive."""
        if torch.is_inference_mode_enabled():  # C keeps the view, and may write to it later
            with torch.inference_mode(False):
                return self.view(device, address, nbytes, dtype, *geometry)
        tensor = torch.empty(0, dtype=DTYPES[dtype], device=self.runtime.torch_device(device))
        if type(tensor) is not torch.Tensor:
            raise RuntimeError("THC cannot run while torch makes fake or traced tensors")
        if nbytes:
            tensor.set_(self.runtime.storage_at(device, address, nbytes), 0, *geometry)
        return tensor

    def transfer(self, to_device: int, to: int, device: int, address: int, nbytes: int) -> None:
        # On the current stream. With the host on either side, copy_ also waits for that stream.
        self._bytes_at(to_device, to, nbytes).copy_(self._bytes_at(device, address, nbytes))

    def _bytes_at(self, device: int, address: int, nbytes: int) -> torch.Tensor:
        if device == lib.THX_DEVICE_CPU:
            memory = (ctypes.c_char * nbytes).from_address(address)
            return torch.frombuffer(memory, dtype=torch.uint8)
        return self.view(device, address, nbytes, lib.THX_DTYPE_Byte, (nbytes,), (1,))

    # ---- Math. C calls the functions of `kernels` itself. ----

    def compute(
        self, operands: tuple[Any, ...], name: str, dtype: int, device: int, options: Any
    ) -> Any:
        if name not in COMPUTED:
            return NotImplemented
        task = Task(DTYPES[dtype], self.runtime.torch_device(device), *options)
        results = COMPUTED[name](task, *operands)
        if results is NotImplemented:
            return NotImplemented
        return [
            (result, self.runtime.address_of(result), CODES[result.dtype], tuple(result.shape))
            for result in map(torch.Tensor.contiguous, results)
        ]

    # ---- The calling thread's device, stream and generator ----

    def query(self, query: int, device: int) -> Any:
        if query == lib.THX_QUERY_DEVICE:
            return self.runtime.current_device()
        if query == lib.THX_QUERY_STREAM:
            return self.runtime.current_stream(device)
        if query == lib.THX_QUERY_SEED:  # drawn on the device, so that its seed decides this one
            return int(torch.randint(2**63 - 1, (), device=self.runtime.torch_device(device)))
        return self.runtime.blas_handle() if query == _QUERY_BLAS_HANDLE else NotImplemented

    def control(self, command: int, device: int, value: int) -> Any:
        """Return the new value, or None to leave it."""
        runtime = self.runtime
        match command:
            case lib.THX_COMMAND_NEW_STREAM:
                return runtime.new_stream(device, value)
            case lib.THX_COMMAND_NEW_BLOCKING_STREAM:
                return runtime.new_blocking_stream(device)
            case lib.THX_COMMAND_SET_STREAM:
                runtime.set_stream(device, value)
            case lib.THX_COMMAND_HAND_TO_STREAM:
                if value != runtime.current_stream(device):
                    runtime.hand_to_stream(device, value)
            case lib.THX_COMMAND_SET_SEED:
                runtime.generator(device).manual_seed(value % 2**64)
            case lib.THX_COMMAND_GET_SEED:
                return runtime.generator(device).initial_seed()
            case lib.THX_COMMAND_ALLOCATE_HOST:
                block = runtime.new_page_locked(value)
                self.host_blocks[block.data_ptr()] = block
                return block.data_ptr()
            case lib.THX_COMMAND_RELEASE_HOST:
                self.host_blocks.pop(value, None)
            case lib.THX_COMMAND_RECORD_HOST:
                if value in self.host_blocks:  # THC ignored other memory
                    runtime.record_page_locked(self.host_blocks[value], device)
            case _:
                return NotImplemented
        return None


atexit.register(_entries.detach)
