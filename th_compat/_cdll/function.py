"""A ctypes function that is called under a guard."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

from th_compat._cdll import guard
from th_compat._cdll.arguments import check_lengths, convert
from th_compat._cdll.c_types import c_type
from th_compat._cdll.references import call_safely
from th_compat._prototypes import prototypes


class GuardedFunction:
    """Has the `argtypes`, `restype` and `errcheck` of a ctypes function, and raises THError."""

    def __init__(self, name: str, function: Any) -> None:
        self.__name__ = name
        self.errcheck: Any = None
        self.restype: Any = ctypes.c_int
        self._as_parameter_ = function
        self._address = ctypes.cast(function, ctypes.c_void_p).value or 0
        self._prototype = prototype = prototypes().get(name)
        if prototype:
            function.argtypes = [c_type(kind) for _, kind in prototype.parameters]
            is_text = prototype.result == "char*" and not name.endswith("_data")
            self.restype = ctypes.c_char_p if is_text else c_type(prototype.result)

    @property
    def argtypes(self) -> Any:
        return self._as_parameter_.argtypes

    @argtypes.setter
    def argtypes(self, argtypes: Any) -> None:
        self._as_parameter_.argtypes = argtypes
        self._prototype = None  # the caller's types replace our conversions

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
        values, argtypes = list(args), self.argtypes or ()
        if len(args) < len(argtypes):
            raise TypeError(f"{self.__name__} takes {len(argtypes)} arguments, not {len(args)}")
        for position, kind in enumerate(argtypes):
            try:
                values[position] = kind.from_param(args[position])
            except Exception as error:  # as ctypes reports it
                message = f"argument {position + 1}: {type(error).__name__}: {error}"
                raise ctypes.ArgumentError(message) from None
        return guard.call(self._address, self.restype, values, len(argtypes or args))
