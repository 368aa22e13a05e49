"""Python 2's builtins and operators, where they differ from today's."""

from __future__ import annotations

import builtins
import functools
import importlib
import inspect
import io
import math
import operator
import sys
from collections.abc import Callable, MappingView
from typing import Any, NamedTuple

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules

Operator = Callable[[Any, Any], Any]

_RENAMED_METHODS = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}


def _is_integral(value: Any) -> bool:
    if isinstance(value, int):
        return True
    return not isinstance(value, float) and getattr(
        getattr(value, "dtype", None), "kind", None
    ) in ("i", "u", "b")


def division(true: Operator, floor: Operator) -> Operator:
    def divide(left: Any, right: Any) -> Any:
        operands = (left, right)
        if isinstance(left, list | tuple) or isinstance(right, list | tuple):
            numpy = sys.modules.get("numpy")  # which turns a list into an array
            operands = tuple(map(numpy.asarray, operands)) if numpy else operands
        if _is_integral(operands[0]) and _is_integral(operands[1]):
            note(rules.PYTHON_DIVISION)
            return floor(left, right)
        return true(left, right)

    return divide


def ordering(name: str) -> Operator:
    """`<` or one of its kin, under which None comes before all else."""
    compare = getattr(operator, name)

    def ordered(left: Any, right: Any) -> Any:
        if left is None or right is None:
            note(rules.PYTHON_BUILTINS)
            return compare(left is not None, right is not None)
        return compare(left, right)

    return ordered


def listed(result: Any) -> Any:
    """What `keys()`, `values()` or `items()` gave."""
    return list(result) if isinstance(result, MappingView) else result  # type: ignore[call-overload]


def listing(lazy: Any, adapt: Callable[[Any], Any]) -> Callable[..., Any]:
    """`map`, `filter` or `zip`, giving a list."""

    def eager(*arguments: Any) -> Any:
        note(rules.PYTHON_BUILTINS)
        results = list(adapt(lazy)(*arguments))
        if lazy is filter and type(arguments[1]) in (str, tuple):
            return "".join(results) if type(arguments[1]) is str else tuple(results)
        return results

    return eager


def classic_class(cls: Any) -> Any:
    """Give a class today's names for its special methods."""
    if isinstance(cls, type):
        for old, new in _RENAMED_METHODS.items():
            if callable(vars(cls).get(old)) and new not in vars(cls):
                setattr(cls, new, vars(cls)[old])
        if "__eq__" in vars(cls) and cls.__hash__ is None:
            cls.__hash__ = object.__hash__
    return cls


def range(*bounds: Any) -> list[int]:
    return list(builtins.range(*bounds))


def round(number: Any, ndigits: int = 0) -> float:
    """It gave a float, and rounded halves away from zero."""
    from decimal import ROUND_HALF_UP, Context, Decimal

    note(rules.PYTHON_BUILTINS)
    if not math.isfinite(number):
        return float(number)
    exact = Context(prec=800, rounding=ROUND_HALF_UP)  # more digits than any float has
    return float(exact.quantize(Decimal(float(number)), Decimal(1).scaleb(-ndigits)))


def floor(number: Any) -> Any:
    return float(math.floor(number)) if _is_called_from_python2() else math.floor(number)


def ceil(number: Any) -> Any:
    return float(math.ceil(number)) if _is_called_from_python2() else math.ceil(number)


python2_files: set[str] = set()


def _is_called_from_python2() -> bool:
    return sys._getframe(2).f_code.co_filename in python2_files


def cmp(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _sort_key(cmp: Any, key: Any) -> Any:
    if cmp is None:
        return key
    wrap = functools.cmp_to_key(cmp)
    return wrap if key is None else lambda value: wrap(key(value))


def sorted(values: Any, cmp: Any = None, key: Any = None, reverse: bool = False) -> list[Any]:
    values = values.tolist() if hasattr(values, "is_cuda") and values.dim() == 1 else values
    return builtins.sorted(values, key=_sort_key(cmp, key), reverse=reverse)


def sort(values: list[Any]) -> Callable[..., None]:
    """The `sort` method of a list, which took a comparison."""
    return lambda cmp=None, key=None, reverse=False: values.sort(
        key=_sort_key(cmp, key), reverse=reverse
    )


class _Writer(io.BufferedWriter):
    """A file opened with "wb", which took the `str` of that time."""

    def write(self, data: Any) -> int:
        return super().write(data.encode() if isinstance(data, str) else data)


def open(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
    if mode in ("wb", "ab") and not keywords:
        return _Writer(io.FileIO(file, mode))
    if arguments[:1] == (0,) and "b" not in mode:
        arguments = (1, *arguments[1:])  # text can no longer be unbuffered
    return builtins.open(file, mode.replace("U", "") or "r", *arguments, **keywords)


def apply(function: Any, arguments: Any = (), keywords: Any = None) -> Any:
    return function(*arguments, **(keywords or {}))


def reload(module: Any) -> Any:
    """`reload(sys)` only served to bring `setdefaultencoding` back."""
    return module if module.__name__ == "sys" else importlib.reload(sys.modules[module.__name__])


def setdefaultencoding(encoding: str) -> None:
    """Text is no longer converted without being asked, so there is nothing to set."""


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getargspec(function: Any) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(function)[:4])
