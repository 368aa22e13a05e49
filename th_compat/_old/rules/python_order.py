"""Python 2 could order any two values. Each of these runs only once today's way has raised."""

from __future__ import annotations

import ast
import functools
import numbers
import operator
from collections.abc import Callable, Iterator
from typing import Any

from th_compat import _native
from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule, Source
from th_compat._old.scope import as_program

rule = Rule(__name__)
order = rule.change(
    PYTHON_2,
    "`None` was less than any number, a number less than any text, and sorting took a comparison.",
).by_result()

_ORDERINGS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}


def _rank(value: object) -> tuple[int, str]:
    if value is None or isinstance(value, numbers.Real):
        return int(value is not None), ""
    return 2, type(value).__name__


def cmp(left: Any, right: Any) -> int:
    try:
        return bool(as_program(operator.gt, left, right)) - bool(
            as_program(operator.lt, left, right)
        )
    except TypeError:
        if isinstance(left, list | tuple) and type(left) is type(right):
            differences = (cmp(a, b) for a, b in zip(left, right, strict=False) if a is not b)
            return next(filter(None, differences), cmp(len(left), len(right)))
        if isinstance(left, dict) and isinstance(right, dict):
            pairs = (sorted(each.items(), key=_KEY) for each in (left, right))
            return cmp(len(left), len(right)) or cmp(*pairs)
        if any(getattr(each, "ndim", 0) for each in (left, right)):
            raise
        # Two objects of one class went by their addresses, which no program could rely on.
        return cmp((_rank(left), id(left)), (_rank(right), id(right)))


_KEY = functools.cmp_to_key(cmp)


def _is_unordered(error: Exception) -> bool:
    return isinstance(error, TypeError) and "not supported between" in str(error)


def ordered(error: Exception, call: tuple[Any, ...]) -> object:
    ordering, operands, _ = call
    if not _is_unordered(error):
        return NotImplemented
    order.note()
    return ordering(cmp(*operands), 0)


def _retried(source: Source, handler: Function, *call: ast.expr) -> ast.Call:
    return ast.Call(source.helper(_native.retry), [source.helper(handler), *call], [])


@order.rewrites(ast.Compare)
def compare(node: ast.Compare, source: Source) -> ast.expr | None:
    if len(node.ops) > 1 or type(node.ops[0]) not in _ORDERINGS:
        return None
    operands = [node.left, node.comparators[0]]
    careful = _retried(source, ordered, source.helper(_ORDERINGS[type(node.ops[0])]), *operands)
    if not all(isinstance(each, ast.Name | ast.Constant) for each in operands):
        return careful
    # Most loops compare plain names of one type, and should not pay for a call.
    left, right = (ast.Call(source.helper(type), [each], []) for each in operands)
    return ast.IfExp(ast.Compare(left, [ast.Is()], [right]), _unless_none(node, careful), careful)


def _unless_none(node: ast.Compare, careful: ast.expr) -> ast.expr:
    if isinstance(node.left, ast.Constant) or isinstance(node.comparators[0], ast.Constant):
        return careful if getattr(node.left, "value", 0) is None else node
    return ast.IfExp(ast.Compare(node.left, [ast.Is()], [ast.Constant(None)]), careful, node)


def _sorting(
    cmp: Callable[[Any, Any], int] | None = None, key: Function | None = None, reverse: bool = False
) -> dict[str, object]:
    wrap = functools.cmp_to_key(cmp) if cmp else _KEY
    return {"key": (lambda value: wrap(key(value))) if key else wrap, "reverse": reverse}


def sorted_as_then(error: Exception, call: tuple[Any, ...]) -> object:
    function, arguments, keywords = call
    is_method = isinstance(getattr(function, "__self__", None), list)
    values, options = arguments[: 1 - is_method], arguments[1 - is_method :]
    has_comparison = isinstance(error, TypeError) and (options or "cmp" in keywords)
    if (is_method or function is sorted) and (has_comparison or _is_unordered(error)):
        order.note()
        return as_program(function, *values, **_sorting(*options, **keywords))
    is_spent = len(arguments) == 1 and isinstance(arguments[0], Iterator)
    if function in (min, max) and _is_unordered(error) and not is_spent:
        order.note()
        return function(*arguments, key=_sorting(key=keywords.get("key"))["key"])
    return NotImplemented


def kept(function: object, values: Any) -> object:
    """An iterator could not be sorted a second time."""
    return (
        as_program(list, values) if function is sorted and isinstance(values, Iterator) else values
    )


@order.rewrites(ast.Call)
def sort(node: ast.Call, source: Source) -> ast.expr | None:
    name = source.name_of(node.func)
    if name not in ("sorted", "min", "max") and getattr(node.func, "attr", "") != "sort":
        return None
    if name == "sorted" and node.args and not isinstance(node.args[0], ast.Starred):
        node.args[0] = ast.Call(source.helper(kept), [node.func, node.args[0]], [])
    call = _retried(source, sorted_as_then, node.func, *node.args)
    call.keywords = node.keywords
    return call
