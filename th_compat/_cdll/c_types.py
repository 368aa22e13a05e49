"""The ctypes type for each C type of the headers."""

from __future__ import annotations

import ctypes
import functools
from typing import Any

from th_compat._prototypes import struct_members

_PLAIN: dict[str, Any] = {
    "void": None,
    "_Bool": ctypes.c_bool,
    "char": ctypes.c_byte,  # TH's Char holds numbers
    "signed char": ctypes.c_byte,
    "unsigned char": ctypes.c_ubyte,
    "short": ctypes.c_short,
    "unsigned short": ctypes.c_ushort,
    "int": ctypes.c_int,
    "unsigned": ctypes.c_uint,
    "unsigned int": ctypes.c_uint,
    "long": ctypes.c_long,
    "long long": ctypes.c_longlong,
    "unsigned long": ctypes.c_ulong,
    "unsigned long long": ctypes.c_ulonglong,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}


def _struct(name: str, members: list[tuple[str, Any]]) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": members})


@functools.cache
def c_type(spelling: str) -> Any:
    """Pointers to numbers are typed; all others, tensors among them, are c_void_p."""
    if spelling in _PLAIN:
        return _PLAIN[spelling]
    if spelling.endswith("*"):
        target = spelling[:-1]
        is_typed = target != "void" and not target.endswith("*") and is_value(target)
        return ctypes.POINTER(c_type(target)) if is_typed else ctypes.c_void_p
    if spelling.endswith("]"):
        element, length = spelling[:-1].split("[")
        return (ctypes.c_char if element == "char" else c_type(element)) * int(length)
    if spelling.endswith("_Complex"):  # passed exactly as this struct is
        part = _PLAIN[spelling.split()[0]]
        return _struct(spelling, [("real", part), ("imag", part)])
    return _struct(spelling, [(name, c_type(kind)) for name, kind in struct_members()[spelling]])


def is_value(spelling: str) -> bool:
    """Say whether the type is a number, or a struct that is passed by value."""
    return spelling in _PLAIN or spelling.endswith("_Complex") or spelling in struct_members()
