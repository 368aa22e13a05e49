"""Where PyTorch has a separate kernel whose answers differ from those of the general rule."""

from __future__ import annotations

from th_compat._native import empty
from th_compat._ops.factories import empty_like
from th_compat._tensor import dtype as dtypes
from th_compat._tensor.layout import Shape, channels_last, contiguous_format
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LARGEST_STORAGE = 1 << 62


def view_to_copy(self: Tensor, size: Shape = None, dtype: Any = None) -> Tensor:
    """A copy exists in any shape, even where a view does not."""
    if dtype is None and (type(size) is tuple or not dtypes.find_dtype(size)):
        return self.reshape(size)
    return self.view(size, dtype=dtype)


def narrow_to_copy(self: Tensor, dim: int, start: int, length: int) -> Tensor:
    """On the cpu, a dimension past the last is a RuntimeError, and the length is checked last."""
    if self.dim() and not self.is_meta and not isinstance(dim, str):
        if dim >= self.dim():
            raise RuntimeError(
                f"narrow_copy: dim {dim} is out of range for {self.dim()} dimensions"
            )
        if length < 0:
            self.narrow(dim, start, 0)
            size = self.size(dim)
            raise RuntimeError(
                f"start ({start + size * (start < 0)}) + length ({length}) "
                f"exceeds dimension size ({size})."
            )
    return self.narrow(dim, start, length)


def as_strided_to_clone(
    self: Tensor, size: Shape, stride: Shape, storage_offset: int | None = None
) -> Tensor:
    """On meta, where nothing is read, the view need not fit the storage."""
    if self.is_meta:
        self = empty(_LARGEST_STORAGE // self.element_size(), dtype=self.dtype, device="meta")
    return self.as_strided(size, stride, storage_offset)


def blank_like(self: Tensor) -> Tensor:
    """On meta, dimensions of size 0 and 1 get the standard strides of the one format that fits."""
    fits = list(filter(self.is_contiguous, (contiguous_format, channels_last)))
    return empty_like(self, memory_format=fits[0] if self.is_meta and len(fits) == 1 else None)


def clone_to_resize_as(self: Tensor) -> Tensor:
    """On meta, the result is contiguous even if the shape stays the same."""
    return self.clone(memory_format=contiguous_format if self.is_meta else None)
