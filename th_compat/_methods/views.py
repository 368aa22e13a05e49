"""The methods that return other views of the same storage."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence

from th_compat import _dtype
from th_compat._layout import Shape, integers
from th_compat._lib import AllocationError, lib
from th_compat._methods import names as naming
from th_compat._methods.state import State, tensor_from_pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._tensor import Tensor

_index = lib.thx_glue_index
_narrow = lib.thx_tensor_narrow
_transpose = lib.thx_tensor_transpose
_view = lib.thx_glue_view

_INT64_MAX = (1 << 63) - 1


def _clamped(bound: Any, default: int) -> int:
    return default if bound is None else max(-_INT64_MAX, min(operator.index(bound), _INT64_MAX))


class Views(State):
    __slots__ = ()

    def _unnamed(self, operation: str) -> Any:
        """Return the pointer, for an operation that has no rule for names."""
        if self._names and self.has_names():
            raise naming.unsupported(operation)
        return self._ptr

    def detach(self) -> Tensor:
        """Return another view of the same elements."""
        return tensor_from_pointer(lib.thx_tensor_alias(self._ptr), self._names)

    def rename(self, *names: str | None, **rename_map: str | None) -> Tensor:
        """Return a view with other names: one per dimension, `old="new"`, or None for none."""
        if rename_map:
            if names:
                raise RuntimeError("rename takes names by position or by keyword, not both")
            changes = {naming.position(self._names, old): new for old, new in rename_map.items()}
            names = tuple(changes.get(dim, name) for dim, name in enumerate(self.names))
        result = self.detach()
        result._names = None if names == (None,) else naming.checked(names, result.dim())
        return result

    def as_strided(self, size: Shape, stride: Shape, storage_offset: int | None = None) -> Tensor:
        """Return any view that fits the storage. The offset counts from the storage's start."""
        offset = self.storage_offset() if storage_offset is None else storage_offset
        return tensor_from_pointer(lib.thx_glue_as_strided(self._ptr, size, stride, offset))

    def view(self, size: Any = None, *more: int, dtype: object = None) -> Tensor:
        """Return the same elements in another shape, or their bytes as another dtype.

        One size may be -1. Raises if the strides cannot express the shape; `reshape` would copy.
        """
        if more:
            size = (size, *more)
        if self._names and self.has_names():
            raise naming.unsupported("view")
        if dtype is not None:
            if size is not None:
                raise TypeError("view takes a shape or a dtype, not both")
            size = _dtype.as_dtype(dtype)
        if type(size) is not tuple and (element := _dtype.find_dtype(size)):
            return tensor_from_pointer(lib.thx_tensor_view_dtype(self._ptr, element._code))
        return tensor_from_pointer(_view(self._ptr, size))

    def view_as(self, other: State) -> Tensor:
        """Return a view with the shape of `other`."""
        return self.view(other.shape)

    def reshape(self, shape: Shape, *more: int) -> Tensor:
        """Return the same elements in another shape: a view if one exists, otherwise a copy."""
        if more:
            shape = (shape, *more)
        return tensor_from_pointer(lib.thx_glue_reshape(self._unnamed("reshape"), shape))

    def expand(self, size: Shape, *more: int, implicit: bool = False) -> Tensor:
        """Return a view that repeats dimensions of size 1. A size of -1 keeps a dimension."""
        if more:
            size = (size, *more)
        result = tensor_from_pointer(lib.thx_glue_expand(self._ptr, size))
        result._names = self._names and naming.compact(naming.padded(self.names, result.dim()))
        return result

    def expand_as(self, other: State) -> Tensor:
        """Return a view expanded to the shape of `other`."""
        return self.expand(other.shape)

    def narrow(self, dim: int | str, start: int, length: int) -> Tensor:
        """Return `length` entries of one dimension, from `start`."""
        names = self._names
        if names:
            dim = naming.position(names, dim)
        return tensor_from_pointer(_narrow(self._ptr, dim, start, length), names)

    def _slice(
        self, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
    ) -> Tensor:
        """Return a range of one dimension. The bounds wrap and clamp as in Python."""
        bounds = _clamped(start, 0), _clamped(end, _INT64_MAX), _clamped(step, 1)
        return tensor_from_pointer(lib.thx_tensor_slice(self._ptr, dim, *bounds), self._names)

    def select(self, dim: int | str, index: int) -> Tensor:
        """Return one entry of a dimension, without that dimension."""
        number = naming.position(self._names, dim)
        result = tensor_from_pointer(lib.thx_tensor_select(self._ptr, number, index))
        result._names = self._names and naming.without(self.names, [number])
        return result

    def transpose(self, dim0: int | str, dim1: int | str) -> Tensor:
        """Return a view with two dimensions swapped."""
        if not self._names:
            return tensor_from_pointer(_transpose(self._ptr, dim0, dim1))
        dims = self._wrap_dim(dim0), self._wrap_dim(dim1)
        names = naming.compact(naming.swapped(self.names, *dims))
        return tensor_from_pointer(_transpose(self._ptr, *dims), names)

    def t(self) -> Tensor:
        """Return the transpose of a tensor with at most two dimensions."""
        rank = self.dim()
        if rank > 2:
            raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {rank}D")
        return self.transpose(0, -1)

    @property
    def T(self) -> Tensor:
        """A view with the dimensions reversed."""
        return self.permute(range(self.dim())[::-1])

    def permute(self, dims: Shape, *more: int) -> Tensor:
        """Return a view with the dimensions in the order `dims`."""
        if more:
            dims = (dims, *more)
        return tensor_from_pointer(lib.thx_glue_permute(self._unnamed("permute"), dims))

    def squeeze(self, dim: Shape = None, *more: int) -> Tensor:
        """Return a view without the dimensions of size 1: all of them, or those among `dim`."""
        dim = (dim, *more) if more else naming.position(self._names, dim)
        result = tensor_from_pointer(lib.thx_glue_squeeze(self._ptr, dim))
        if self._names and result.dim():
            asked = range(self.dim()) if dim is None else integers(dim)
            result._names = naming.without(self.names, (d for d in asked if self.shape[d] == 1))
        return result

    def unsqueeze(self, dim: int) -> Tensor:
        """Return a view with a new dimension of size 1."""
        return tensor_from_pointer(lib.thx_tensor_unsqueeze(self._unnamed("unsqueeze"), dim))

    def diagonal(self, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
        """Return a view in which two dimensions give way to their diagonal, which comes last."""
        result = tensor_from_pointer(lib.thx_tensor_diagonal(self._ptr, offset, dim1, dim2))
        if self._names and (kept := naming.without(self.names, (dim1, dim2))):
            result._names = (*kept, None)
        return result

    def unfold(self, dimension: int, size: int, step: int) -> Tensor:
        """Return the windows of `size` entries, `step` apart, along a new last dimension."""
        pointer = self._unnamed("unfold")
        return tensor_from_pointer(lib.thx_tensor_unfold(pointer, dimension, size, step))

    def _size_to_split(self, dim: int | str) -> int:
        if self.dim() == 0:
            raise RuntimeError("split expects at least a 1-dimensional tensor")
        return self.size(dim)

    def split(self, split_size: int | Sequence[int], dim: int | str = 0) -> tuple[Tensor, ...]:
        """Cut one dimension into pieces of one size, but for the last, or of the listed sizes."""
        if isinstance(split_size, Sequence) or getattr(split_size, "ndim", 0) > 0:
            return self.split_with_sizes(split_size, dim)
        (piece,) = integers(split_size, "split_size")
        if piece < 0 and self.dim():
            raise RuntimeError(
                f"split expects split_size be non-negative, but got split_size={piece}"
            )
        total = self._size_to_split(dim)
        if piece == 0 and total:
            raise RuntimeError(
                "split_size can only be 0 if dimension size is 0, "
                f"but got dimension size of {total}"
            )
        starts = range(0, total or 1, piece or 1)
        return _pieces(starts, lambda start: self.narrow(dim, start, min(piece, total - start)))

    def split_with_sizes(self, split_sizes: Shape, dim: int | str = 0) -> tuple[Tensor, ...]:
        """Cut one dimension into pieces of the listed sizes."""
        sizes = [operator.index(size) for size in split_sizes]
        total = self._size_to_split(dim)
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

    def unbind(self, dim: int | str = 0) -> tuple[Tensor, ...]:
        """Return every entry of a dimension."""
        if self.dim() == 0:  # torch first checks `dim` as for a vector, which decides the message
            self.transpose(dim, dim)
            dim = 0
        return _pieces(range(self.size(dim)), lambda index: self.select(dim, index))

    def __iter__(self) -> Iterator[Tensor]:
        if self.dim() == 0:
            raise TypeError("iteration over a 0-d tensor")
        whole = self.detach()
        return (whole.select(0, index) for index in range(len(whole)))

    def __getitem__(self, key: Any) -> Tensor:
        """Return the view that integers, slices, None and an ellipsis pick."""
        result = tensor_from_pointer(_index(self._ptr, key, _position))
        if self._names and self.has_names():
            result._names = naming.indexed(self.names, key if isinstance(key, tuple) else (key,))
        return result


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
