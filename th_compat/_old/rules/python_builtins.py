"""Python 2's builtins and operators, where they differ from today's."""

from __future__ import annotations

import ast
import itertools
import math
import operator
from collections.abc import Callable, Iterable, MappingView
from typing import Any

from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule, Source, each
from th_compat._old.scope import as_program, own_frame

rule = Rule(__name__)
lists = rule.change(
    PYTHON_2, "`map`, `zip`, `range` and `d.keys()` gave lists.", silent=True
).by_result()
floats = rule.change(PYTHON_2, "`round` and `math.ceil` gave floats.", silent=True)
methods = rule.change(
    PYTHON_2,
    "`next`, `__nonzero__`, `__cmp__` and `__metaclass__` were special names.",
    silent=True,
)
inputs = rule.change(PYTHON_2, "`input` evaluated what was typed.", silent=True)

_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_RENAMED_METHODS = {
    "next": "__next__", "__nonzero__": "__bool__", "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__", "__idiv__": "__itruediv__",
}  # fmt: skip


@lists.wraps(each("builtins", "zip range"))
def as_list(today: Function, *arguments: object) -> object:
    return as_program(list, as_program(today, *arguments))


@lists.rewrites(ast.For, ast.comprehension)
def loop_lazily(loop: ast.For | ast.comprehension, source: Source) -> None:
    """A loop cannot tell a range from its list."""
    if isinstance(loop.iter, ast.Call) and source.name_of(loop.iter.func) == "range":
        loop.iter.func = ast.copy_location(ast.Name("range", ast.Load()), loop.iter)


@lists.wraps("builtins.map")
def mapped(today: Function, function: Function | None, *columns: Iterable[object]) -> object:
    """The shorter columns were filled up with None."""
    if len(columns) == 1:
        return as_program(
            list, as_program(today, function, *columns) if function is not None else columns[0]
        )
    rows = as_program(itertools.zip_longest, *columns)
    return as_program(list, itertools.starmap(function, rows) if function is not None else rows)


@lists.wraps("builtins.filter")
def filtered(today: Function, test: object, values: Iterable[str]) -> object:
    kept: list[str] = as_program(list, as_program(today, test, values))
    return "".join(kept) if type(values) is str else tuple(kept) if type(values) is tuple else kept


def listed(result: Iterable[object]) -> object:
    return list(result) if isinstance(result, MappingView) else result


@lists.rewrites(ast.Call)
def list_a_view(node: ast.Call, source: Source) -> ast.expr | None:
    if getattr(node.func, "attr", "") in ("keys", "values", "items") and not node.args:
        return ast.Call(source.helper(listed), [node], [])
    return None


@floats.wraps("builtins.round")
def away_from_zero(today: Function, number: float, ndigits: int = 0) -> float:
    from decimal import ROUND_HALF_UP, Context, Decimal

    if not math.isfinite(number):
        return float(number)
    exact = Context(prec=800, rounding=ROUND_HALF_UP)  # more digits than any float has
    return float(exact.quantize(Decimal(float(number)), Decimal(1).scaleb(-ndigits)))


@floats.wraps("math.floor math.ceil")
def as_float(today: Callable[[float], int], number: float) -> float:
    return float(today(number))


@inputs.wraps("builtins.input")
def evaluated(today: Callable[..., str], *prompt: object) -> object:
    typed, caller = today(*prompt), own_frame()
    assert caller
    try:
        return eval(typed, caller.f_globals, caller.f_locals)
    except (NameError, SyntaxError):  # a file for both Pythons meant the text
        return typed


def _by_cmp(ordering: Callable[[int, int], bool]) -> Function:
    def method(self: Any, other: object) -> object:
        sign = self.__cmp__(other)
        return sign if sign is NotImplemented else ordering(sign, 0)

    return method


def classic_class(cls: object) -> object:
    """Give a class today's names for its special methods."""
    if isinstance(cls, type):
        for old, new in _RENAMED_METHODS.items():
            if callable(vars(cls).get(old)) and new not in vars(cls):
                setattr(cls, new, vars(cls)[old])
        for name in _COMPARISONS if "__cmp__" in vars(cls) else ():
            if getattr(cls, name) is getattr(object, name):
                setattr(cls, name, _by_cmp(getattr(operator, name)))
        if "__eq__" in vars(cls) and cls.__hash__ is None:
            cls.__hash__ = object.__hash__
    return cls


@methods.rewrites(ast.ClassDef)
def define(node: ast.ClassDef, source: Source) -> None:
    for statement in node.body:
        match statement:
            case ast.Assign([ast.Name("__metaclass__")], value):
                node.keywords.append(ast.keyword("metaclass", value))
    node.decorator_list.append(source.helper(classic_class))
