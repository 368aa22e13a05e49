"""th_compat's tensors and storages as C sees them. The rest of this folder gets them from here."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from th_compat import (
    LongStorage,
    Tensor,
    THError,
    THTensor_free,
    TypedStorage,
    UntypedStorage,
    from_dlpack,
    from_numpy,
    raw,
)
from th_compat._lib import error_message
from th_compat._native import raise_held_error
from th_compat.raw import ffi, lib

__all__ = [
    "LongStorage",
    "THError",
    "THTensor_free",
    "Tensor",
    "UntypedStorage",
    "from_dlpack",
    "from_numpy",
]

Object = Tensor | TypedStorage | UntypedStorage

_POINTER = re.compile(r"TH(Cuda)?(\w*?)(Tensor|Storage)\*")


class ObjectType(NamedTuple):
    """What a C type such as `THFloatTensor*` points to."""

    noun: str  # "tensor" or "storage"
    element: str  # TH's name for the dtype, such as "Float", or "" for any


@functools.cache
def object_type(spelling: str) -> ObjectType | None:
    found = _POINTER.fullmatch(spelling)
    return ObjectType(found[3].lower(), found[2] or "Float" * bool(found[1])) if found else None


def spelling_of_class(kind: object) -> str | None:
    """Return the C type that one of our classes, such as FloatTensor, stands for."""
    if not isinstance(kind, type) or kind.__module__ != "th_compat":
        return None
    spelling = f"TH{kind.__name__.removeprefix('Untyped').removeprefix('Typed')}*"
    return spelling if object_type(spelling) else None


def noun_of(value: Object) -> str:
    return "tensor" if isinstance(value, Tensor) else "storage"


def address_of(value: Object) -> int:
    """Raises for a tensor that is freed or sparse."""
    return int(ffi.cast("uintptr_t", raw.pointer(value)))


def core(verb: str, noun: str, address: int) -> Any:
    """Call a function of the core that takes just the object, such as thx_tensor_retain."""
    return getattr(lib, f"thx_{noun}_{verb}")(ffi.cast(f"thx_{noun} *", address))


def element_of(value: Object) -> str:
    name = lib.thx_dtype_name(core("dtype", noun_of(value), address_of(value)))
    return str(ffi.string(name).decode())


def require_element(value: Object, element: str) -> None:
    if element not in ("", element_of(value)):
        raise TypeError(f"expected {element} elements, not {element_of(value)}")


def is_read_only(tensor: Tensor) -> bool:
    return bool(lib.thx_storage_is_read_only(lib.thx_tensor_storage(raw.pointer(tensor))))


def adopt(kind: ObjectType, address: int) -> Object:
    """Return the object that takes over one reference."""
    adopted = raw.adopt(ffi.cast(f"thx_{kind.noun} *", address))
    if kind.noun == "tensor" or not kind.element:
        return adopted
    dtype = getattr(lib, f"THX_DTYPE_{kind.element}")
    view: Any = raw.adopt(lib.thx_tensor_on_storage(dtype, raw.pointer(adopted), 0, 1, [0], [1]))
    typed: TypedStorage = view.storage()
    return typed


def raised_error() -> THError:
    """Return the TH error that this thread's guard has just caught."""
    raise_held_error()  # such as torch's, when a device has run out of memory
    return THError(error_message())
