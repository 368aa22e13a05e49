"""Checks and conversions that ctypes lacks, for the functions whose prototypes we know."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Sequence
from typing import Any

from th_compat._cdll.c_types import c_type
from th_compat._dtype import int64
from th_compat._lib import lib
from th_compat._methods.state import pointer_of
from th_compat._storage import Storage
from th_compat._tensor import Tensor

_SIZE_LISTS = ("size", "sizes", "stride")
_LENGTHS = ("nDimension", "rank", "count", "ndim", "length")


def _integer(value: Any, kind: Any) -> int:
    number = operator.index(value)
    if kind(number).value != number:  # ctypes would drop the high bits
        raise OverflowError(f"{number} does not fit in {kind.__name__}")
    return number


def _int_array(values: Any) -> Any:
    return (ctypes.c_long * len(values))(*(_integer(value, ctypes.c_long) for value in values))


def _check_object(value: Any, name: str, spelling: str) -> None:
    if isinstance(value, Tensor):
        fits = spelling.endswith("Tensor*")
        pointer_of(value, "the tensor")
    else:
        fits = spelling.endswith("Storage*")
        # C reads a list of sizes without asking its type.
        if fits and spelling == "THLongStorage*" and name in _SIZE_LISTS:
            fits = lib.thx_storage_dtype(value._ptr) == int64._code and value.device.type == "cpu"
    if not fits and spelling != "void*":
        raise TypeError(f"expected {spelling}, not this {type(value).__name__}")


def _struct(value: Any, spelling: str) -> Any:
    kind = c_type(spelling)
    if isinstance(value, ctypes.Structure):  # perhaps the caller's own definition of it
        if ctypes.sizeof(value) != ctypes.sizeof(kind):
            raise TypeError(f"expected {spelling}, not {type(value).__name__}")
        return kind.from_buffer(value)
    if spelling == "THIntArrayRef":
        return kind() if value is None else kind(_int_array(value), len(value))
    if spelling.endswith("_Complex"):
        number = complex(value)
        return kind(number.real, number.imag)
    if spelling in ("THHalf", "THBFloat16"):
        return kind(_half_bits(value, spelling))
    raise TypeError(f"expected {spelling}, not {type(value).__name__}")


def _half_bits(value: Any, spelling: str) -> int:
    from th_compat._cdll import cdll

    bits: int = cdll()[f"TH_float2{spelling[2:].lower()}"](value).x
    return bits


def _pointer(value: Any, spelling: str) -> Any:
    kind = c_type(spelling)
    if spelling == "long*" and isinstance(value, (list, tuple)):
        return _int_array(value)
    if spelling == "char*" and isinstance(value, (str, bytes, os.PathLike)):
        value = ctypes.create_string_buffer(os.fsencode(value))  # a cast keeps only this alive
    if spelling == "char*" and isinstance(value, (ctypes.c_char_p, ctypes.Array)):
        return ctypes.cast(value, kind)
    if isinstance(value, (str, bytes)) and spelling != "void*":  # c_void_p would take it
        raise TypeError(f"expected {spelling}, not {type(value).__name__}")
    if spelling.endswith("Tensor**") and isinstance(value, (list, tuple)):
        return _tensor_array(value, spelling[:-1])
    is_address = isinstance(getattr(value, "_as_parameter_", value), (int, ctypes.c_void_p))
    return ctypes.cast(value, kind) if is_address else value


def _tensor_array(values: Sequence[Any], spelling: str) -> Any:
    tensors = [convert(value, "", spelling) for value in values]
    return (ctypes.c_void_p * len(tensors))(*(ctypes.cast(t, ctypes.c_void_p) for t in tensors))


def _number(value: Any, spelling: str) -> Any:
    kind = c_type(spelling)
    if isinstance(value, ctypes._SimpleCData):  # scripts for a bare CDLL are loose about widths
        value = value.value
    if spelling == "char" and isinstance(value, (str, bytes)) and len(value) == 1:
        value = ord(value)  # a BLAS flag such as b"n"
    return value if kind._type_ in "fd?" else _integer(value, kind)


def convert(value: Any, name: str, spelling: str) -> Any:
    """Return what to give ctypes for the parameter `name`, whose C type is `spelling`."""
    if isinstance(value, (Tensor, Storage)):
        _check_object(value, name, spelling)
        return value
    if spelling.endswith("*"):
        return _pointer(value, spelling)
    is_struct = issubclass(c_type(spelling), ctypes.Structure)
    return _struct(value, spelling) if is_struct else _number(value, spelling)


def check_lengths(parameters: Sequence[tuple[str, str]], args: Sequence[Any]) -> None:
    """Refuse an array of sizes or of tensors that is shorter than the length that C is told."""
    given = [(name, spelling, arg) for (name, spelling), arg in zip(parameters, args, strict=False)]
    length = next((arg for name, _, arg in given if name in _LENGTHS and isinstance(arg, int)), 0)
    for name, spelling, arg in given:
        is_list = spelling.endswith("Tensor**") or (spelling == "long*" and name != "dim")
        if is_list and isinstance(arg, ctypes.Array) and len(arg) < length:
            raise ValueError(f"argument {name} has {len(arg)} entries, but C would read {length}")
