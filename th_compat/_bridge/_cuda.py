"""The device backend, made of torch's caching allocator, current device, stream and kernels."""

import atexit
from collections.abc import Callable
from typing import Any

import torch

from th_compat import _native
from th_compat._bridge import _cuda_kernels
from th_compat._bridge._errors import fail_callback
from th_compat._bridge._placement import Placement
from th_compat._bridge._torch import DTYPES
from th_compat._lib import Pointer, address, ffi, lib

_DECLINED: int = lib.THX_ERROR_UNSUPPORTED
_callbacks: list[Any] = []  # kept for good, since storages keep the backend that allocated them


class Backend:
    """The entries of thx_backend. Tests override the first four methods to run them on the CPU."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self.blocks: dict[int, torch.Tensor] = {}

    def device_count(self) -> int:
        return torch.cuda.device_count()

    def current_device(self) -> int:
        return torch.cuda.current_device()

    def current_stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def address_of(self, block: torch.Tensor) -> int:
        return block.data_ptr()

    def register(self) -> None:
        table = ffi.new("thx_backend *", {"device_count": self.device_count()})
        for name in ("allocate", "release", "transfer", "query", "run"):
            signature = ffi.typeof(getattr(table, name))
            _callbacks.append(_callback(signature, getattr(self, name)))
            setattr(table, name, _callbacks[-1])
        _native.register_backend(address(table))

    def allocate(self, device: int, nbytes: int, data: Pointer) -> None:
        block = torch.empty(nbytes, dtype=torch.uint8, device=self._placement.torch_device(device))
        start = self.address_of(block)
        self.blocks[start] = block
        data[0] = ffi.cast("void *", start)

    def release(self, device: int, data: Pointer) -> None:
        del self.blocks[address(data)]

    def transfer(
        self, to_device: int, to: Pointer, device: int, data: Pointer, nbytes: int
    ) -> None:
        # On the current stream. With the host on either side, copy_ also waits for that stream.
        adopt = self._placement.adopt
        adopt(to_device, to, nbytes).copy_(adopt(device, data, nbytes))

    def query(self, query: int, device: int, answer: Pointer) -> int | None:
        if query == lib.THX_QUERY_DEVICE:
            answer[0] = self.current_device()
        elif query == lib.THX_QUERY_STREAM:
            answer[0] = self.current_stream(device)
        elif query == lib.THX_QUERY_SEED:  # from torch, so that torch.manual_seed decides it
            answer[0] = int(torch.randint(2**63 - 1, (), device="cpu"))
        else:
            return _DECLINED
        return None

    def run(self, name: Pointer, count: int, operands: Pointer) -> int | None:
        kernel = _cuda_kernels.KERNELS.get(ffi.string(name).decode())
        if kernel is None:
            return _DECLINED
        views: dict[tuple[Any, ...], torch.Tensor] = {}
        arguments = [self._argument(operands[i], views) for i in range(count)]
        is_number = operands[0].device == lib.THX_DEVICE_CPU
        result = kernel(*arguments[is_number:])
        if result is NotImplemented:
            return _DECLINED
        if is_number:
            _number_at(operands[0])[0] = result.item()
        return None

    def _argument(self, operand: Pointer, views: dict[tuple[Any, ...], torch.Tensor]) -> Any:
        """A view that is given twice becomes one tensor, so that torch knows it is in place."""
        if operand.device == lib.THX_DEVICE_CPU:
            return _number_at(operand)[0]
        sizes, strides = (
            tuple(ffi.unpack(p, operand.rank)) for p in (operand.size, operand.stride)
        )
        key = (operand.data, operand.dtype, sizes, strides)
        if key not in views:
            memory = self._placement.adopt(operand.device, operand.data, operand.nbytes)
            views[key] = memory.view(DTYPES[operand.dtype]).as_strided(sizes, strides)
        return views[key]


def _number_at(operand: Pointer) -> Pointer:
    is_floating = operand.dtype == lib.THX_DTYPE_Double
    return ffi.cast("double *" if is_floating else "int64_t *", operand.data)


def _callback(signature: Any, method: Callable[..., int | None]) -> Any:
    returns_status = signature.result.kind != "void"

    def entry(context: Pointer, *arguments: Any) -> int | None:
        try:
            status = method(*arguments) or 0
        except BaseException as error:
            # It may be kept for long, and its traceback would keep the caller's tensors alive.
            status = fail_callback(error.with_traceback(None))
        return status if returns_status else None

    # An interrupt can still strike outside the try, and must not read as success.
    return ffi.callback(signature, entry, error=lib.THX_ERROR_INVALID if returns_status else None)


atexit.register(_native.detach_backend)
