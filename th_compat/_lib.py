"""The C library, and its failures as exceptions."""

from __future__ import annotations

from th_compat._binding import ffi, lib

# Importing typing would take as long as importing all of this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Pointer: TypeAlias = Any  # cffi's cdata has no static type
else:
    Pointer = ffi.CData

__all__ = ["NULL", "Pointer", "THError", "check", "ffi", "given", "last_error", "lib", "owned"]

NULL: Pointer = ffi.NULL


class THError(RuntimeError):
    """An error that C code raised through THError, THArgCheck or THAssert."""

    __module__ = "th_compat"


# PyTorch raises RuntimeError for both of these; Python programs expect the second base.
class AllocationError(RuntimeError, MemoryError):
    """An allocation failed."""


class PinnedError(RuntimeError, BufferError):
    """The memory cannot move, because it is exported or being copied."""


_ERROR_CLASSES: dict[int, type[Exception]] = {
    lib.THX_ERROR_INDEX: IndexError,
    lib.THX_ERROR_UNSUPPORTED: NotImplementedError,
    lib.THX_ERROR_MEMORY: AllocationError,
    lib.THX_ERROR_PINNED: PinnedError,
    lib.THX_ERROR_RAISED: THError,
}

UNDEFINED_MESSAGE = "the tensor is undefined: it has been freed"


def error_message() -> str:
    """Return the text of this thread's latest C failure."""
    message: str = ffi.string(lib.thx_error_message()).decode(errors="replace")
    return message


def last_error() -> Exception:
    """Return this thread's latest C failure as an exception."""
    message = error_message()
    if message.endswith("tensor is NULL"):  # which is how a freed Tensor reaches C
        message = UNDEFINED_MESSAGE
    return _ERROR_CLASSES.get(lib.thx_error_status(), RuntimeError)(message)


def check(status: int) -> None:
    """Raise if a C call returned a failure."""
    if status:
        raise last_error()


def given(result: Any) -> Any:
    """Return the object that a C call made, or raise its failure."""
    if result is None:
        raise last_error()
    return result


def owned(tensor: Pointer) -> Pointer:
    """Take over a C call's new tensor, for temporary use, or raise its failure."""
    if not tensor:
        raise last_error()
    return ffi.gc(tensor, lib.thx_tensor_free)


def address(pointer: Pointer) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def as_ctypes(pointer: Pointer) -> Any:
    import ctypes

    return ctypes.c_void_p(address(pointer))


def set_num_threads(count: int) -> None:
    """Set how many threads large copies and fills may use, the caller's included."""
    check(lib.thx_threads_set(count))


def get_num_threads() -> int:
    """Return how many threads large copies and fills may use."""
    count: int = lib.thx_threads_get()
    return count
