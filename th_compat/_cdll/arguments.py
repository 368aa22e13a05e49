"""Checks and conversions that ctypes lacks, for the parameters whose C types we know."""

from __future__ import annotations

import ctypes
import functools
import operator
import os
from collections.abc import Mapping, Sequence
from types import CodeType
from typing import Any, NamedTuple

from th_compat._cdll import foreign
from th_compat._cdll.c_types import c_type, is_value
from th_compat._cdll.objects import (
    LongStorage,
    Object,
    ObjectType,
    UntypedStorage,
    address_of,
    element_of,
    noun_of,
    object_type,
    require_element,
)
from th_compat._cdll.references import CHANGES, Address, owner_of
from th_compat._paths import library_path


class Parameter(NamedTuple):
    name: str
    spelling: str  # its C type, as th_compat._prototypes spells it
    marks: Mapping[str, str]
    is_strict: bool = False  # whether we check the dtype, which TH does itself where it matters

    def refusal(self, value: Any, advice: str = "") -> TypeError:
        return TypeError(f"expected {self.spelling}, not {type(value).__name__}{advice}")


def convert(value: Any, parameter: Parameter, views: foreign.Views) -> Any:
    """Return what to give ctypes for one argument."""
    if kind := object_type(parameter.spelling):
        return _object(value, parameter, kind, views)
    if parameter.spelling.endswith("*"):
        return _pointer(value, parameter, views)
    if isinstance(value, Object):
        raise parameter.refusal(value)
    is_struct = issubclass(c_type(parameter.spelling), ctypes.Structure)
    return _struct(value, parameter) if is_struct else _number(value, parameter.spelling)


def check_lengths(parameters: Sequence[Parameter | None], args: Sequence[Any]) -> None:
    """Refuse an array that is shorter than its THX_LENGTH. A bare pointer has no known length."""
    given = {each.name: arg for each, arg in zip(parameters, args, strict=False) if each}
    for name, _, marks, _ in filter(None, parameters):
        if "length" in marks and isinstance(given[name], ctypes.Array):
            has, needs = len(given[name]), eval(_compiled(marks["length"]), {}, given)
            if has < needs:
                raise ValueError(f"argument {name} has {has} entries, but C would read {needs}")


@functools.cache
def _compiled(formula: str) -> CodeType:
    """Formulas come from this package's own headers, never from a caller."""
    return compile(formula, "<THX_LENGTH>", "eval")


def _object(value: Any, parameter: Parameter, kind: ObjectType, views: foreign.Views) -> Any:
    is_shape = "shape" in parameter.marks
    if isinstance(value, Object):
        address = ctypes.c_void_p(address_of(value))
        if noun_of(value) != kind.noun:
            raise parameter.refusal(value)
        # C reads a list of sizes without asking its type.
        if is_shape and (element_of(value) != "Long" or value.device.type != "cpu"):
            raise parameter.refusal(value, f" on {value.device}")
        if parameter.is_strict and not isinstance(value, UntypedStorage):
            require_element(value, kind.element)
        return address
    if isinstance(value, Address) and value.kind.noun != kind.noun:
        raise TypeError(f"expected {parameter.spelling}, not the address of a {value.kind.noun}")
    if isinstance(value, int):
        return ctypes.c_void_p(value)
    if is_shape and isinstance(value, (list, tuple)):
        return LongStorage(list(_long_array(value)))
    if foreign.is_array(value):
        if kind.noun != "tensor" or CHANGES.keys() & parameter.marks:
            raise parameter.refusal(value, f": this takes a th_compat {kind.noun} or an address")
        return views.as_tensor(value, parameter.name, kind.element)
    return _plain_pointer(value, parameter)


def _pointer(value: Any, parameter: Parameter, views: foreign.Views) -> Any:
    target = parameter.spelling[:-1]
    if isinstance(value, Object) and target == "void":
        return ctypes.c_void_p(address_of(value))
    if foreign.is_array(value):
        if "length" in parameter.marks and is_value(target):
            return foreign.as_elements(value, target)
        advice = ": how C uses this pointer cannot be checked, so pass array.ctypes or an address"
        raise parameter.refusal(value, advice)
    if isinstance(value, Object):
        raise parameter.refusal(value)
    if "stolen" in parameter.marks and isinstance(value, (list, tuple, str, bytes)):
        raise parameter.refusal(value, ": C keeps this memory, so get it from THAlloc")
    if isinstance(value, (list, tuple)) and target == "long":
        return _long_array(value)
    if isinstance(value, (list, tuple)) and object_type(target):
        entry = Parameter(parameter.name, target, {})
        entries = [convert(owner_of(each), entry, views) for each in value]
        addresses = (ctypes.cast(each, ctypes.c_void_p) for each in entries)
        return (ctypes.c_void_p * len(entries))(*addresses)
    if target == "char" and isinstance(value, (str, bytes, os.PathLike)):
        value = ctypes.create_string_buffer(os.fsencode(value))
    if target == "char" and isinstance(value, ctypes.Array):
        return (c_type("char") * ctypes.sizeof(value)).from_buffer(value)
    if target == "char" and isinstance(value, ctypes.c_char_p):
        return ctypes.cast(value, c_type("char*"))
    return _plain_pointer(value, parameter)


def _plain_pointer(value: Any, parameter: Parameter) -> Any:
    if isinstance(value, (str, bytes)) and parameter.spelling != "void*":  # c_void_p would take it
        raise parameter.refusal(value)
    is_address = isinstance(getattr(value, "_as_parameter_", value), (int, ctypes.c_void_p))
    return ctypes.cast(value, c_type(parameter.spelling)) if is_address else value


def _struct(value: Any, parameter: Parameter) -> Any:
    spelling = parameter.spelling
    kind = c_type(spelling)
    if isinstance(value, ctypes.Structure):  # perhaps the caller's own definition of it
        if ctypes.sizeof(value) != ctypes.sizeof(kind):
            raise parameter.refusal(value)
        return kind.from_buffer(value)
    if spelling == "THIntArrayRef":
        return kind() if value is None else kind(_long_array(value), len(value))
    if spelling.endswith("_Complex"):
        number = complex(value)
        return kind(number.real, number.imag)
    if spelling in ("THHalf", "THBFloat16"):
        return _rounder(spelling)(value)
    raise parameter.refusal(value)


@functools.cache
def _rounder(spelling: str) -> Any:
    """Return TH_float2half or TH_float2bfloat16, which cannot raise and so need no guard."""
    function = ctypes.CDLL(library_path())[f"TH_float2{spelling[2:].lower()}"]
    function.argtypes, function.restype = [ctypes.c_float], c_type(spelling)
    return function


def _number(value: Any, spelling: str) -> Any:
    kind = c_type(spelling)
    if isinstance(value, ctypes._SimpleCData):  # scripts for a bare CDLL are loose about widths
        value = value.value
    if spelling == "char" and isinstance(value, (str, bytes)) and len(value) == 1:
        value = ord(value)  # a BLAS flag such as b"n"
    return value if kind._type_ in "fd?" else _integer(value, kind)


def _integer(value: Any, kind: Any) -> int:
    number = operator.index(value)
    if kind(number).value != number:  # ctypes would drop the high bits
        raise OverflowError(f"{number} does not fit in {kind.__name__}")
    return number


def _long_array(values: Any) -> Any:
    return (ctypes.c_long * len(values))(*(_integer(value, ctypes.c_long) for value in values))
