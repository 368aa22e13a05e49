"""Cutting a tensor into views: the pieces of a dimension, and the integers in an index."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from th_compat import _native
from th_compat._tensor.errors import AllocationError
from th_compat._tensor.layout import Shape, integers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._native import Tensor


def _size_to_split(self: Tensor, dim: int | str) -> int:
    if self.dim() == 0:
        raise RuntimeError("split expects at least a 1-dimensional tensor")
    return self.size(dim)


def split(self: Tensor, split_size: int | Sequence[int], dim: int | str) -> tuple[Tensor, ...]:
    if isinstance(split_size, Sequence) or getattr(split_size, "ndim", 0) > 0:
        return split_with_sizes(self, split_size, dim)
    (piece,) = integers(split_size, "split_size")
    if piece < 0 and self.dim():
        raise RuntimeError(f"split expects split_size be non-negative, but got split_size={piece}")
    total = _size_to_split(self, dim)
    if piece == 0 and total:
        raise RuntimeError(
            f"split_size can only be 0 if dimension size is 0, but got dimension size of {total}"
        )
    starts = range(0, total or 1, piece or 1)
    return _pieces(starts, lambda start: self.narrow(dim, start, min(piece, total - start)))


def split_with_sizes(self: Tensor, split_sizes: Shape, dim: int | str) -> tuple[Tensor, ...]:
    sizes = [operator.index(size) for size in split_sizes]
    total = _size_to_split(self, dim)
    if any(size < 0 for size in sizes):
        raise RuntimeError(
            "split_with_sizes expects split_sizes have only non-negative entries, "
            f"but got split_sizes={sizes}"
        )
    if sum(sizes) != total:
        raise RuntimeError(
            f"split_with_sizes expects split_sizes to sum exactly to {total} "
            f"(input tensor's size at dimension {dim}), but got split_sizes={sizes}"
        )
    pieces, start = [], 0
    for size in sizes:
        pieces.append(self.narrow(dim, start, size))
        start += size
    return tuple(pieces)


def unbind(self: Tensor, dim: int | str) -> tuple[Tensor, ...]:
    if self.dim() == 0:  # torch first checks `dim` as for a vector, which decides the message
        self.transpose(dim, dim)
        dim = 0
    return _pieces(range(self.size(dim)), lambda index: self.select(dim, index))


def _pieces(positions: range, cut: Callable[[int], Tensor]) -> tuple[Tensor, ...]:
    """Make the list first, so that an absurd count fails at once and does not fill the memory."""
    try:
        pieces: list[Any] = [None] * len(positions)
    except MemoryError:
        raise AllocationError(f"not enough memory for {len(positions)} views") from None
    pieces[:] = map(cut, positions)
    return tuple(pieces)


def _position(item: Any) -> int:
    # PyTorch takes a uint8 tensor for a mask too, but not a NumPy integer.
    masks = ("bool", "uint8") if hasattr(item, "numel") else "bool"
    is_mask = isinstance(item, bool) or str(getattr(item, "dtype", "")).endswith(masks)
    if not is_mask and not getattr(item, "ndim", 0):
        try:
            return operator.index(item)
        except TypeError:
            pass
    raise IndexError(
        "only integers, slices (`:`), ellipsis (`...`) and None are valid indices "
        f"(got {type(item).__name__}); index np.asarray(tensor) for the rest"
    )


_native.register(position=_position)
