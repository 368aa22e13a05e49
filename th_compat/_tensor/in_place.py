"""The less common ways to change a tensor. Each comes down to the usual call of a C method."""

from __future__ import annotations

from th_compat import _native
from th_compat._tensor import names as naming
from th_compat._tensor import numbers
from th_compat._tensor.layout import Shape, format_code, integers
from th_compat._tensor.storage import TYPED_STORAGES, Storage, TypedStorage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._native import Tensor

_NUMBERS = (int, float, complex)


def copy_number(self: Tensor, other: Any) -> Tensor:
    if not isinstance(other, _NUMBERS):
        _native.require_tensor(other, "the source of copy_")
    return self.fill_(other)


def fill_scalar(self: Tensor, value: Any) -> Tensor:
    """Fill with a zero-dimensional tensor, or with another library's number."""
    if not isinstance(value, _native.TensorBase):
        return self.fill_(numbers.plain_number(value))
    if value.dim():
        raise RuntimeError(
            "fill_ only supports 0-dimension value tensor but got tensor with "
            f"{value.dim()} dimensions."
        )
    scalar = _native.same_tensor(value)
    return self.fill_(0 if self.is_meta else scalar.to(self.dtype).tolist())


def assign(self: Tensor, key: Any, value: Any) -> None:
    target = self[key]
    if isinstance(value, _NUMBERS):
        target.fill_(value)
        return
    if not isinstance(value, _native.TensorBase):
        value = numbers.from_nested(value, self.dtype, None)
    while value.dim() > target.dim() and value.size(0) == 1:
        value = value.select(0, 0)
    if value.dim():
        # Expanded first, as in PyTorch, which then does not refuse `t[:] = t[0]` as an overlap.
        target.copy_(value if value.shape == target.shape else value.expand(target.shape))
    else:
        target.fill_(value)


def resize_as_sparse(self: Tensor, the_template: Any, *, memory_format: Any = None) -> Tensor:
    if not (isinstance(the_template, _native.TensorBase) and the_template.defined()):
        _native.require_tensor(the_template, "the_template")
    if format_code(memory_format) == _native.FORMAT_PRESERVE:  # there are no strides to preserve
        memory_format = "contiguous_format"
    return self.resize_(the_template.shape, memory_format=memory_format)


def set_any(
    self: Tensor,
    source: Any = None,
    storage_offset: int | None = None,
    size: Shape = None,
    stride: Shape = None,
) -> Tensor:
    has_stride = stride is not None and integers(stride, "stride")
    if (storage_offset is None) != (size is None) or (size is None and has_stride):
        raise TypeError("set_ takes storage_offset and size together, and stride with both")
    if isinstance(source, _native.TensorBase):
        return _set_tensor(self, source, storage_offset, size, stride)
    if source is None and size is None:
        source = TYPED_STORAGES[self.dtype](device=self.device)
    if not isinstance(source, Storage):
        raise TypeError(f"set_ needs a storage or a tensor, not {type(source).__name__}")
    if isinstance(source, TypedStorage) and source.dtype is not self.dtype:
        raise RuntimeError(
            f"Expected a storage of type {self.dtype} or an UntypedStorage, "
            f"but got type {source.dtype}"
        )
    if size is None:
        storage_offset, size = 0, source.nbytes() // self.element_size()
    return self.set_(source.untyped(), storage_offset, size, stride)


def _set_tensor(
    self: Tensor, source: Any, offset: int | None, size: Shape, stride: Shape
) -> Tensor:
    if source.has_names():
        raise naming.unsupported("set_")
    if offset is None:
        return self._set_to(source)
    if not source.is_contiguous():
        raise RuntimeError("passed in tensor to be used as storage must be contiguous")
    start = source.storage_offset() + integers((offset,), "storage_offset")[0]
    return self.set_(source.untyped_storage(), start, size, stride)
