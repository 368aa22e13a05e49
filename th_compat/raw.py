"""The cffi binding: `lib` has the `thx_` core and the five untyped functions of th_compat.h.

Reference counts are the caller's business here. The five functions raise THError.
"""

from __future__ import annotations

import functools
import types
from typing import Any

import wrapt

from th_compat import _binding, _native
from th_compat._lib import address, pointer_of
from th_compat._tensor.storage import Storage, UntypedStorage
from th_compat._tensor.tensor import Tensor

__all__ = ["adopt", "ffi", "lib", "pointer"]


def _guarded(function: Any) -> Any:
    """Without a guard, a TH error would end the process."""
    return functools.wraps(function)(lambda *arguments: _native.call_raw(function, arguments))


class _FFI(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """cffi's own object, which also knows `lib` and its guarded functions."""

    def addressof(self, value: Any, *members: Any) -> Any:
        return _binding.ffi.addressof(_binding.lib if value is lib else value, *members)

    def typeof(self, value: Any) -> Any:
        return _binding.ffi.typeof(getattr(value, "__wrapped__", value))


ffi: Any = _FFI(_binding.ffi)
lib: Any = types.ModuleType("th_compat.lib", "The functions and constants of th_compat.h.")
for _name in dir(_binding.lib):
    _member = getattr(_binding.lib, _name)
    setattr(lib, _name, _guarded(_member) if _name.startswith("THTensor_") else _member)


def pointer(value: Tensor | Storage) -> Any:
    """Return the `THTensor *` or `THStorage *` of an object, valid while the object lives."""
    if not isinstance(value, (Tensor, Storage)):
        raise TypeError(f"expected a th_compat tensor or storage, not {type(value).__name__}")
    return pointer_of(value)


def adopt(pointer: Any) -> Tensor | UntypedStorage:
    """Return an object that takes over one reference to a `THTensor *` or a `THStorage *`.

    NULL, as a failed `thx_` call returns it, raises that call's error.
    """
    kind = ffi.typeof(pointer) if isinstance(pointer, ffi.CData) else type(pointer).__name__
    if kind is ffi.typeof("THStorage *"):
        return UntypedStorage._of(_native.adopt_storage(UntypedStorage, address(pointer)))
    if kind is not ffi.typeof("THTensor *"):
        raise TypeError(f"expected a THTensor * or a THStorage *, not {kind}")
    return _native.adopt_tensor(address(pointer))
