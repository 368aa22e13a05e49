"""The cffi binding, for the parts of this package that work with C pointers."""

from __future__ import annotations

from typing import Any, TypeAlias

from th_compat import _native
from th_compat._binding import ffi, lib
from th_compat._tensor.errors import AllocationError, PinnedError, THError
from th_compat._tensor.storage import Storage
from th_compat._tensor.tensor import Tensor

# Pickled exceptions of the first release name this module.
__all__ = ["AllocationError", "PinnedError", "THError", "ffi", "lib"]

Pointer: TypeAlias = Any  # cffi's cdata has no static type
NULL: Pointer = ffi.NULL


def error_message() -> str:
    """Return the text of this thread's latest C failure."""
    message: str = ffi.string(lib.thx_error_message()).decode(errors="replace")
    return message


def check(status: int) -> None:
    """Raise if a C call returned a failure."""
    if status:
        _native.raise_last_error()


def address(pointer: Pointer) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def pointer_of(value: Tensor | Storage) -> Pointer:
    return ffi.cast("THTensor *" if isinstance(value, Tensor) else "THStorage *", value._address)
