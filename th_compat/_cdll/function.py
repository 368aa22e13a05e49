"""A ctypes function that is called under a guard."""

from __future__ import annotations

import ctypes
import platform
from collections.abc import Sequence
from typing import Any

from th_compat._cdll.arguments import check_lengths, convert
from th_compat._cdll.c_types import c_type, is_returned_as_real
from th_compat._cdll.references import call_safely
from th_compat._lib import THError, error_message, lib
from th_compat._prototypes import prototypes


class GuardedFunction:
    """Has the `argtypes`, `restype` and `errcheck` of a ctypes function, and raises THError."""

    __slots__ = ("__name__", "_address", "_as_parameter_", "_forwarder", "_prototype", "errcheck")

    def __init__(self, name: str, function: Any) -> None:
        self.__name__ = name
        self.errcheck: Any = None
        self._as_parameter_ = function
        self._address = ctypes.cast(function, ctypes.c_void_p).value
        self._forwarder = type(function)(lib.thx_glue_forwarder(False))
        self._prototype = prototype = prototypes().get(name)
        if prototype:
            self._forwarder.argtypes = [c_type(kind) for _, kind in prototype.parameters]
            is_text = prototype.result == "char*" and not name.endswith("_data")
            self.restype = ctypes.c_char_p if is_text else c_type(prototype.result)

    @property
    def argtypes(self) -> Any:
        return self._forwarder.argtypes

    @argtypes.setter
    def argtypes(self, argtypes: Any) -> None:
        self._forwarder.argtypes = argtypes
        self._prototype = None  # the caller's types replace our conversions

    @property
    def restype(self) -> Any:
        return self._forwarder.restype

    @restype.setter
    def restype(self, restype: Any) -> None:
        is_real = is_returned_as_real(restype, platform.machine())
        forwarder = type(self._forwarder)(lib.thx_glue_forwarder(is_real))
        forwarder.argtypes, forwarder.restype = self.argtypes, restype
        self._forwarder = forwarder

    def __repr__(self) -> str:
        return f"<guarded C function {self.__name__}>"

    def __call__(self, *args: Any) -> Any:
        converted = self._convert(args)
        if self.__name__ in prototypes():
            result = call_safely(self.__name__, lambda: self._call(converted), args)
        else:
            result = self._call(converted)
        return self.errcheck(result, self, args) if self.errcheck else result

    def _convert(self, args: Sequence[Any]) -> Sequence[Any]:
        words = sum(_words(arg) for arg in args)
        if words > lib.THX_GLUE_MAX_FORWARDED:
            raise TypeError(
                f"{self.__name__}: cdll() passes at most {lib.THX_GLUE_MAX_FORWARDED} "
                f"8-byte words of arguments, not {words}"
            )
        if self._prototype is None:
            return args
        _, parameters, is_variadic = self._prototype
        if len(args) < len(parameters) or (len(args) > len(parameters) and not is_variadic):
            names = ", ".join(name for name, _ in parameters)
            raise TypeError(f"{self.__name__}({names}) got {len(args)} arguments")
        converted = list(args)
        for position, (name, spelling) in enumerate(parameters):
            try:
                converted[position] = convert(args[position], name, spelling)
            except (TypeError, OverflowError) as error:
                raise type(error)(f"{self.__name__}, argument {name}: {error}") from None
        check_lengths(parameters, converted)
        return converted

    def _call(self, args: Sequence[Any]) -> Any:
        earlier = lib.thx_glue_aim(self._address)
        try:
            result = self._forwarder(*args)
        finally:
            has_raised = lib.thx_glue_aim_end(earlier)
        if has_raised:
            raise THError(error_message())
        return result


def _words(value: Any) -> int:
    is_aggregate = isinstance(value, (ctypes.Structure, ctypes.Union, ctypes.c_longdouble))
    return -(-ctypes.sizeof(value) // 8) if is_aggregate else 1
