"""Python 2's `/`."""

from __future__ import annotations

import ast
import operator
import sys
from collections.abc import Callable
from typing import Any

from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Rule, Source
from th_compat._old.scope import as_program

rule = Rule(__name__)
integers = rule.change(PYTHON_2, "`/` on two integers rounded down.", silent=True)

integers.alias("operator", __name__, "div=divide idiv=divide_in_place")

_Operator = Callable[[Any, Any], object]
_OWNER, _KEY = "__th_owner__", "__th_key__"


def _is_integral(value: object) -> bool:
    if isinstance(value, list | tuple) and (numpy := sys.modules.get("numpy")):
        value = numpy.asarray(value)  # as the array beside it would
    return isinstance(value, int) or getattr(getattr(value, "dtype", 0), "kind", "f") in "iub"


def _divide(left: object, right: object, true: _Operator, floor: _Operator) -> object:
    if _is_integral(left) and _is_integral(right):
        integers.note()
        return floor(left, right)
    return as_program(true, left, right)


def divide(left: Any, right: Any) -> object:
    if type(left) is float and type(right) in (int, float):
        return left / right
    if type(left) is int and type(right) is int:
        integers.note()
        return left // right
    return _divide(left, right, operator.truediv, operator.floordiv)


def divide_in_place(left: object, right: object) -> object:
    return _divide(left, right, operator.itruediv, operator.ifloordiv)


def _is_float(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Add | ast.Sub | ast.Div):
        return type(getattr(node.left, "value", 0)) is float or _is_float(node.right)
    is_converted = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "float"
    return is_converted or type(getattr(node, "value", 0)) is float


@integers.rewrites(ast.BinOp)
def quotient(node: ast.BinOp, source: Source) -> ast.expr | None:
    is_classic = isinstance(node.op, ast.Div) and "division" not in source.futures
    if not is_classic or _is_float(node.left) or _is_float(node.right):
        return None
    return ast.Call(source.helper(divide), [node.left, node.right], [])


@integers.rewrites(ast.AugAssign)
def assignment(node: ast.AugAssign, source: Source) -> list[ast.stmt] | None:
    """`a.b /= c` becomes `t = a; t.b = divide_in_place(t.b, c)`, so that `a` is evaluated once."""
    if not isinstance(node.op, ast.Div) or "division" in source.futures or _is_float(node.value):
        return None
    target, parts = node.target, {}
    if not isinstance(target, ast.Name):
        parts[_OWNER] = target.value
    if isinstance(target, ast.Subscript):
        parts[_KEY] = target.slice  # the compiler takes a slice anywhere

    def place(context: ast.expr_context) -> ast.expr:
        owner, key = ast.Name(_OWNER, ast.Load()), ast.Name(_KEY, ast.Load())
        if isinstance(target, ast.Name):
            return ast.Name(target.id, context)
        if isinstance(target, ast.Attribute):
            return ast.Attribute(owner, target.attr, context)
        return ast.Subscript(owner, key, context)

    value = ast.Call(source.helper(divide_in_place), [place(ast.Load()), node.value], [])
    return [
        *(ast.Assign([ast.Name(name, ast.Store())], part) for name, part in parts.items()),
        ast.Assign([place(ast.Store())], value),
        *(ast.Delete([ast.Name(name, ast.Del())]) for name in parts),
    ]
