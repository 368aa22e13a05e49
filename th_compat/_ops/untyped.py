"""The five untyped C functions, on Python's tensors and storages."""

from __future__ import annotations

from th_compat import _native
from th_compat._tensor.layout import Shape, integers
from th_compat._tensor.storage import Storage
from th_compat._tensor.tensor import Tensor


def _change(function: str, tensor: Tensor, *arguments: object) -> None:
    _native.call_untyped(function, tensor, *arguments)
    tensor.has_names()  # which drops them if the rank has changed


def THTensor_free(self: Tensor | None) -> None:
    """Drop the tensor's reference now. Any later use of the object raises. Accepts None."""
    if self is not None:
        _native.require_tensor(self, "the tensor")._free()


def THTensor_setStorage(
    self: Tensor, storage: Storage | None, offset: int, size: Shape, stride: Shape = None
) -> None:
    """Make the tensor view `storage`, growing that if it is too small. Raises THError."""
    _change("setStorage", self, storage, offset, size, stride)


def THTensor_resize(self: Tensor, size: Shape, stride: Shape = None) -> None:
    """Give the tensor these sizes and strides, growing its storage to fit. Raises THError."""
    _change("resize", self, None, None, size, stride)


def THTensor_resizeNd(self: Tensor, nDimension: int, size: Shape, stride: Shape = None) -> None:
    """As THTensor_resize, with the first `nDimension` sizes and strides."""
    arrays = {"size": size, "stride": stride}
    for what, values in arrays.items():
        arrays[what] = listed = None if values is None else integers(values, what)
        if listed is not None and len(listed) < nDimension:
            raise ValueError(f"nDimension is {nDimension}, but {what} has {len(listed)} entries")
    _change("resizeNd", self, None, nDimension, *arrays.values())


def THTensor_stealAndSetStoragePtr(tensor: Tensor, storage: Storage | None) -> None:
    """Put the tensor on `storage` and keep its geometry. `storage` stays usable. Raises THError.

    If the storage is too small, data access is refused until a resize.
    """
    _change("stealAndSetStoragePtr", tensor, storage)
