"""Python 2's builtins and operators, where they differ from today's."""

from __future__ import annotations

import ast
import functools
import io
import math
import operator
from collections.abc import Callable, Iterable, MappingView
from typing import Any

from th_compat._old.conditions import at_least, passes
from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule, Source, each
from th_compat._old.scope import as_program

rule = Rule(__name__)
lists = rule.change(
    PYTHON_2, "`map`, `zip`, `range` and `d.keys()` gave lists.", silent=True
).by_result()
floats = rule.change(PYTHON_2, "`round` and `math.ceil` gave floats.", silent=True)
order = rule.change(PYTHON_2, "`None` was less than any number, and sorting took a comparison.")
files = rule.change(PYTHON_2, "`open` took the mode `U`, and text in a binary file.").by_result()
methods = rule.change(
    PYTHON_2, "`next`, `__nonzero__` and `__metaclass__` were special names.", silent=True
)

_ORDERINGS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_RENAMED_METHODS = {
    "next": "__next__", "__nonzero__": "__bool__", "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__", "__idiv__": "__itruediv__",
}  # fmt: skip


@lists.wraps(each("builtins", "map zip range"))
def as_list(today: Function, *arguments: object) -> object:
    return as_program(list, as_program(today, *arguments))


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


def ordered(name: str, left: object, right: object) -> object:
    if left is None or right is None:
        order.note()
        left, right = left is not None, right is not None
    return as_program(getattr(operator, name), left, right)


def _is_simple(node: ast.expr) -> bool:
    return isinstance(node, ast.Name | ast.Constant)


@order.rewrites(ast.Compare)
def compare(node: ast.Compare, source: Source) -> ast.expr | None:
    if len(node.ops) > 1 or type(node.ops[0]) not in _ORDERINGS:
        return None
    operands = [node.left, node.comparators[0]]
    name = ast.Constant(_ORDERINGS[type(node.ops[0])])
    careful = ast.Call(source.helper(ordered), [name, *operands], [])
    if not all(map(_is_simple, operands)):
        return careful
    # Most loops compare plain names, and should not pay for a call.
    none = ast.Constant(None)
    neither = ast.Compare(operands[0], [ast.IsNot(), ast.IsNot()], [none, operands[1]])
    return ast.IfExp(neither, node, careful)


def _sort_key(cmp: Callable[[Any, Any], int] | None, key: Function | None) -> Any:
    if cmp is None:
        return key
    wrap = functools.cmp_to_key(cmp)
    return wrap if key is None else lambda value: wrap(key(value))


@order.wraps("builtins.sorted", when=passes("cmp") | at_least(2))
def by_comparison(
    today: Function, values: object, cmp: Any = None, key: Any = None, reverse: bool = False
) -> object:
    return as_program(today, values, key=_sort_key(cmp, key), reverse=reverse)


def sort(values: Any, /, *arguments: object, **keywords: object) -> object:
    if not isinstance(values, list):
        return as_program(getattr, values, "sort")(*arguments, **keywords)
    values[:] = by_comparison(sorted, values, *arguments, **keywords)  # type: ignore[arg-type,call-overload]
    return None


@order.rewrites(ast.Call)
def sort_in_place(node: ast.Call, source: Source) -> ast.expr | None:
    has_comparison = node.args or any(each.arg == "cmp" for each in node.keywords)
    if isinstance(node.func, ast.Attribute) and node.func.attr == "sort" and has_comparison:
        return ast.Call(source.helper(sort), [node.func.value, *node.args], node.keywords)
    return None


class _Writer(io.BufferedWriter):
    """A file opened with "wb", which took the `str` of that time."""

    def write(self, data: Any) -> int:
        return super().write(data.encode() if isinstance(data, str) else data)


@files.wraps("builtins.open builtins.file")
def open_file(
    today: Function, file: str, mode: str = "r", *rest: int, **keywords: object
) -> object:
    if mode in ("wb", "ab") and not keywords:
        return _Writer(io.FileIO(file, mode))
    if rest[:1] == (0,) and "b" not in mode:
        rest = (1, *rest[1:])  # text can no longer be unbuffered
    return today(file, mode.replace("U", "") or "r", *rest, **keywords)


def classic_class(cls: object) -> object:
    """Give a class today's names for its special methods."""
    if isinstance(cls, type):
        for old, new in _RENAMED_METHODS.items():
            if callable(vars(cls).get(old)) and new not in vars(cls):
                setattr(cls, new, vars(cls)[old])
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
