"""A ctypes function that is called under a guard."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

from th_compat._cdll import foreign, guard
from th_compat._cdll.arguments import Parameter, check_lengths, convert
from th_compat._cdll.c_types import c_type
from th_compat._cdll.describe import documentation, prototype_text
from th_compat._cdll.objects import Object, THError, object_type, spelling_of_class
from th_compat._cdll.references import CHANGES, Address, call_minding, owner_of
from th_compat._prototypes import marks, prototypes


class GuardedFunction:
    """Has the `argtypes`, `restype` and `errcheck` of a ctypes function, and raises THError."""

    def __init__(self, name: str, function: Any) -> None:
        self.__name__ = name
        self.__doc__ = documentation(name)
        self.errcheck: Any = None
        self.restype: Any = ctypes.c_int
        self._as_parameter_ = function
        self._address = ctypes.cast(function, ctypes.c_void_p).value or 0
        self._prototype = prototype = prototypes().get(name)
        self._returns_borrowed = "borrowed" in marks(name).get("return", ())
        self._declared: list[Parameter] = []
        if prototype:
            self._declared = [
                Parameter(each, spelling, marks(name).get(each, {}))
                for each, spelling in prototype.parameters
            ]
            function.argtypes = [c_type(each.spelling) for each in self._declared]
            is_text = prototype.result == "char*" and not self._returns_borrowed
            self.restype = ctypes.c_char_p if is_text else c_type(prototype.result)
        self._argtypes = function.argtypes
        self._has_lengths = any("length" in each.marks for each in self._declared)
        self._counted = [  # the arguments whose references the call changes
            (position, each.marks)
            for position, each in enumerate(self._declared)
            if CHANGES.keys() & each.marks
        ]
        # None for a parameter that is ctypes' to convert.
        self._parameters: Sequence[Parameter | None] = self._declared

    @property
    def argtypes(self) -> Any:
        return self._argtypes

    @argtypes.setter
    def argtypes(self, argtypes: Any) -> None:
        """The caller's types replace the prototype's."""
        kinds = [(kind, spelling_of_class(kind)) for kind in argtypes or ()]
        plain = [ctypes.c_void_p if spelling else kind for kind, spelling in kinds]
        self._as_parameter_.argtypes = plain or None
        self._argtypes = argtypes
        self._parameters = [
            Parameter(str(position), spelling, {}, is_strict=True) if spelling else None
            for position, (_, spelling) in enumerate(kinds, 1)
        ]

    def __repr__(self) -> str:
        return f"<guarded C function {prototype_text(self.__name__)}>"

    def __call__(self, *args: Any) -> Any:
        self._check_count(len(args))
        given, views = [owner_of(arg) for arg in args], foreign.Views()
        converted = self._convert(given, views)
        call = functools.partial(self._call, converted)
        for position, found in self._counted:
            call = functools.partial(call_minding, found, given[position], call)
        comparisons = foreign.watch_for_autograd(self.__name__, given)
        try:
            result = self._receive(call(), (given, converted))
        except THError as error:
            views.advise(error)
            raise
        finally:
            for compare in comparisons:
                compare()
        views.check_unchanged(self.__name__)
        return self.errcheck(result, self, args) if self.errcheck else result

    def _check_count(self, count: int) -> None:
        fixed = len(self._parameters)
        if self._prototype and self._parameters is self._declared:
            if count < fixed or (count > fixed and not self._prototype.is_variadic):
                names = ", ".join(each.name for each in self._declared)
                raise TypeError(f"{self.__name__}({names}) got {count} arguments")
        elif count < fixed:
            raise TypeError(f"{self.__name__} takes {fixed} arguments, not {count}")

    def _convert(self, args: Sequence[Any], views: foreign.Views) -> list[Any]:
        converted = list(args)
        for position, parameter in enumerate(self._parameters):
            if parameter:
                try:
                    converted[position] = convert(args[position], parameter, views)
                except (TypeError, ValueError, OverflowError, BufferError) as error:
                    error.args = (f"{self.__name__}, argument {parameter.name}: {error}",)
                    raise
        if self._has_lengths:
            check_lengths(self._parameters, converted)
        return converted

    def _call(self, args: Sequence[Any]) -> Any:
        argtypes = self._as_parameter_.argtypes or ()
        values = []
        for position, value in enumerate(args):
            try:
                is_typed = position < len(argtypes)
                values.append(argtypes[position].from_param(value) if is_typed else _untyped(value))
            except Exception as error:
                raise self._argument_error(position, value, error) from None
        restype = ctypes.c_void_p if spelling_of_class(self.restype) else self.restype
        return guard.call(self._address, restype, values, len(argtypes or args))

    def _argument_error(self, position: int, value: Any, error: Exception) -> Exception:
        """Begin as ctypes does, which often says no more than "wrong type"."""
        message = f"argument {position + 1}: {type(error).__name__}: {error}"
        message += f" ({prototype_text(self.__name__)} got {type(value).__name__})"
        if foreign.is_array(value) and not self._prototype:
            message += (
                ". For a tensor, put a class such as th_compat.FloatTensor in `argtypes`; for a "
                "pointer to the elements, pass array.ctypes or tensor.data_ptr()"
            )
        return ctypes.ArgumentError(message)

    def _receive(self, result: Any, lenders: object) -> Any:
        if result is None:
            return None
        if isinstance(result, ctypes._Pointer):
            result.lenders = lenders  # type: ignore[attr-defined]  # it may point into a temporary
        chosen = spelling_of_class(self.restype)
        declared = self._prototype.result if self._prototype else ""
        kind = object_type(chosen or declared)
        if not kind or not (chosen or self.restype is ctypes.c_void_p):
            return result
        address = Address.of(result, kind, lenders if self._returns_borrowed else None)
        return address.adopt() if chosen else address


def _untyped(value: Any) -> Any:
    """Prepare an argument for which there is no entry in `argtypes`."""
    if isinstance(value, Address):
        return ctypes.c_void_p(value)  # ctypes would cut an integer down to an int
    if foreign.is_array(value) and not isinstance(value, Object):
        raise TypeError("its C type is unknown")
    return value
