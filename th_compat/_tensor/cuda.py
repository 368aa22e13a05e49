"""What tensors ask of the device backend: the current device, streams and page-locked memory."""

from __future__ import annotations

import operator

from th_compat import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from th_compat._native import Tensor

# Each may register a backend. The package adds torch's, which this layer cannot import.
backend_starters: list[Callable[[], None]] = []

_DLPACK_DEFAULT_STREAM, _DLPACK_NO_WAIT = 1, -1


def _binding() -> Any:
    from th_compat import _binding  # cffi is slow to load

    return _binding


def has_backend() -> bool:
    """Say whether a backend is registered, after trying to start one."""
    device_count = _binding().lib.thx_backend_device_count
    for start in backend_starters:
        if not device_count():
            start()
    return bool(device_count())


def _call(function: str, request: str, device: int, value: int = 0) -> int:
    lib, cell = _binding().lib, _binding().ffi.new("int64_t *", value)
    if getattr(lib, function)(getattr(lib, request), device, cell):
        _native.raise_last_error()
    return int(cell[0])


def device_number(index: int | None) -> int:
    """Return which device cuda:`index` is. Without an index, it is the current one."""
    if has_backend() and index is None:
        return _call("thx_backend_query", "THX_QUERY_DEVICE", 0)
    return index or 0


def _current_stream(device: int) -> int:
    return _call("thx_backend_query", "THX_QUERY_STREAM", device) if has_backend() else 0


def dlpack_stream(device: int) -> int:
    """Return the current stream, as DLPack spells it."""
    return _current_stream(device) or _DLPACK_DEFAULT_STREAM


def hand_to_dlpack_stream(device: int, stream: Any) -> None:
    """Make a consumer's stream wait for the work that the current stream has so far."""
    wanted = _DLPACK_DEFAULT_STREAM if stream is None else operator.index(stream)
    if wanted < _DLPACK_NO_WAIT:
        raise ValueError(f"{wanted} is not a CUDA stream")
    handle = 0 if wanted == _DLPACK_DEFAULT_STREAM else wanted
    if wanted != _DLPACK_NO_WAIT and has_backend() and handle != _current_stream(device):
        _call("thx_backend_control", "THX_COMMAND_HAND_TO_STREAM", device, handle)


def _pointer(tensor: Tensor) -> Any:
    return _binding().ffi.cast("THTensor *", tensor._address)


def is_page_locked(tensor: Tensor) -> bool:
    lib = _binding().lib
    return bool(lib.thx_storage_is_page_locked(lib.thx_tensor_storage(_pointer(tensor))))


def page_locked(unset: Tensor) -> Tensor:
    """Move a new tensor, whose elements are unset, to page-locked memory. Meta has no memory."""
    if unset._device_code == _native.DEVICE_META:
        return unset
    if unset._device_code != _native.DEVICE_CPU or unset.is_sparse:
        raise RuntimeError("pin_memory: only dense CPU tensors can be pinned")
    if not has_backend():
        raise RuntimeError(
            "pin_memory=True needs an accelerator backend that can pin cpu memory, and none is "
            "registered. Import a build of torch that sees a GPU"
        )
    lib, tensor = _binding().lib, _pointer(unset)
    nbytes = lib.thx_storage_nbytes(lib.thx_tensor_storage(tensor))
    storage = lib.thx_storage_new_page_locked(unset._dtype_code, nbytes)
    if not storage or lib.thx_tensor_steal_storage(tensor, storage):
        lib.thx_storage_free(storage)
        _native.raise_last_error()
    return unset
