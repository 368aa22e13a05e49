"""The cffi binding: `lib` has the `thx_` core and the five untyped functions of th_compat.h.

Reference counts are the caller's business here. The five functions raise THError. Names that begin
with `thx_glue_` or `THX_GLUE_` are private.
"""

from __future__ import annotations

from typing import Any

from th_compat._lib import ffi, lib
from th_compat._storage import Storage, UntypedStorage, storage_from_pointer
from th_compat._tensor import Tensor, tensor_from_pointer

__all__ = ["adopt", "ffi", "lib", "pointer"]


def pointer(value: Tensor | Storage) -> Any:
    """Return the `THTensor *` or `THStorage *` of an object, valid while the object lives."""
    if not isinstance(value, (Tensor, Storage)):
        raise TypeError(f"expected a th_compat tensor or storage, not {type(value).__name__}")
    return value._foreign_pointer()


def adopt(pointer: Any) -> Tensor | UntypedStorage:
    """Return an object that takes over one reference to a `THTensor *` or a `THStorage *`.

    NULL, as a failed `thx_` call returns it, raises that call's error.
    """
    kind = ffi.typeof(pointer) if isinstance(pointer, ffi.CData) else type(pointer).__name__
    if kind is ffi.typeof("THStorage *"):
        return storage_from_pointer(pointer)
    if kind is not ffi.typeof("THTensor *"):
        raise TypeError(f"expected a THTensor * or a THStorage *, not {kind}")
    tensor = tensor_from_pointer(pointer)
    tensor._foreign_pointer()
    return tensor
