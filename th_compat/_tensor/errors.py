"""The exceptions for the C library's failures."""

from th_compat import _native


class THError(RuntimeError):
    """An error that C code raised through THError, THArgCheck or THAssert."""

    __module__ = "th_compat"


# PyTorch raises RuntimeError for both of these; Python programs expect the second base.
class AllocationError(RuntimeError, MemoryError):
    """An allocation failed."""


class PinnedError(RuntimeError, BufferError):
    """The memory cannot move, because it is exported or being copied."""


class Refusal(Exception):
    """Python code that C has called declines. Unlike other exceptions, it ends as a TH error."""


_BY_STATUS: dict[int, type[Exception]] = {
    _native.ERROR_INDEX: IndexError,
    _native.ERROR_UNSUPPORTED: NotImplementedError,
    _native.ERROR_MEMORY: AllocationError,
    _native.ERROR_PINNED: PinnedError,
    _native.ERROR_RAISED: THError,
}

_native.register(error_classes=lambda status: _BY_STATUS.get(status, RuntimeError), Refusal=Refusal)
