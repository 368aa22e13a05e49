"""The five untyped C functions, on Python's tensors and storages."""

from __future__ import annotations

from th_compat._layout import Shape, integers
from th_compat._lib import NULL, Pointer, ffi, lib
from th_compat._methods.state import pointer_of
from th_compat._storage import Storage
from th_compat._tensor import Tensor, tensor_from_pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _storage_pointer(storage: object) -> Pointer:
    if storage is None:
        return NULL
    if not isinstance(storage, Storage):
        raise TypeError(f"storage must be a th_compat storage, not {type(storage).__name__}")
    return storage._ptr


def _array(values: Shape, what: str) -> tuple[Pointer, int]:
    """Return a C array and its length, which cffi takes as a THIntArrayRef. None is NULL."""
    if values is None:
        return NULL, 0
    listed = integers(values, what)
    return ffi.new("int64_t[]", listed), len(listed)


def _change(tensor: Tensor, function: Any, *args: object) -> None:
    pointer = pointer_of(tensor, "the tensor")
    tensor._shape = tensor._strides = None  # before and after, for the reasons in Tensor.set_
    try:
        function(pointer, *args)
    finally:
        tensor._shape = tensor._strides = None
    if not tensor.has_names():  # as after a change of rank
        tensor._names = None


def THTensor_free(self: Tensor | None) -> None:
    """Drop the tensor's reference now. Any later use of the object raises. Accepts None."""
    if self is None:
        return
    pointer_of(self, "the tensor")
    pointer, self._ptr = self._ptr, NULL
    self._shape = self._strides = self._names = None
    if lib.thx_tensor_use_count(pointer) == 1:
        # Another thread may be about to pass the pointer to C. So the storage goes now, and the
        # struct goes with the Python object, which that thread holds.
        lib.thx_glue_drop_storage(pointer)
        self._remains = tensor_from_pointer(pointer)
    else:
        lib.THTensor_free(pointer)


def THTensor_setStorage(
    self: Tensor, storage: Storage | None, offset: int, size: Shape, stride: Shape = None
) -> None:
    """Make the tensor view `storage`, growing that if it is too small. Raises THError."""
    arrays = _array(size, "size"), _array(stride, "stride")
    _change(self, lib.THTensor_setStorage, _storage_pointer(storage), offset, *arrays)


def THTensor_resize(self: Tensor, size: Shape, stride: Shape = None) -> None:
    """Give the tensor these sizes and strides, growing its storage to fit. Raises THError."""
    _change(self, lib.THTensor_resize, _array(size, "size"), _array(stride, "stride"))


def THTensor_resizeNd(self: Tensor, nDimension: int, size: Shape, stride: Shape = None) -> None:
    """As THTensor_resize, with the first `nDimension` sizes and strides."""
    arrays = {"size": _array(size, "size"), "stride": _array(stride, "stride")}
    for what, (data, length) in arrays.items():
        if data != NULL and length < nDimension:
            raise ValueError(f"nDimension is {nDimension}, but {what} has {length} entries")
    _change(self, lib.THTensor_resizeNd, nDimension, *(data for data, _ in arrays.values()))


def THTensor_stealAndSetStoragePtr(tensor: Tensor, storage: Storage | None) -> None:
    """Put the tensor on `storage` and keep its geometry. `storage` stays usable. Raises THError.

    If the storage is too small, data access is refused until a resize.
    """
    pointer = _storage_pointer(storage)
    lib.thx_storage_retain(pointer)
    try:
        _change(tensor, lib.THTensor_stealAndSetStoragePtr, pointer)
    except Exception:
        lib.thx_storage_free(pointer)
        raise
