"""How Python 2 turned a value into a `str`."""

from __future__ import annotations

import ast
import re
from typing import Any

from th_compat._old.python_then import strings
from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule, Source
from th_compat._old.scope import as_program

rule = Rule(__name__)
digits = rule.change(
    PYTHON_2, "`str`, `print`, `%s` and `{}` showed 12 digits of a float.", silent=True
).by_result()

_CONTAINERS = (list, tuple, dict)


class _Float(float):
    def __str__(self) -> str:
        return format(float(self), ".12")

    def __format__(self, form: str) -> str:
        if re.search(r"\.\d|[eEfFgGn%]$", form):
            return super().__format__(form)
        return super().__format__(f"{form}.12")


def _shown(value: object) -> object:
    return _Float(value) if type(value) is float else value


def _with_bytes(text: Any) -> Any:
    """Within a list, a byte above 127 was shown as in `'\\xe9'`."""
    return (
        re.sub(r"(?<!\\)((?:\\\\)*)\\udc(?=[89a-f])", r"\1\\x", text) if "\\udc" in text else text
    )


def to_str(kind: Function, value: object) -> object:
    if kind is not str and kind is not bytes and kind is not repr:
        return as_program(kind, value)
    if type(value) is int:
        return str(value)
    if kind is repr or type(value) in _CONTAINERS:
        return _with_bytes(as_program(repr, value))
    if kind is bytes and isinstance(value, bytes | bytearray | memoryview):
        return strings.Data(value)
    return strings.texts(value) if isinstance(value, bytes) else as_program(str, _shown(value))


@digits.wraps("builtins.print")
def show(today: Function, *values: object, **keywords: object) -> object:
    return as_program(today, *(to_str(str, each) for each in values), **keywords)


def shown(values: Any) -> object:
    if type(values) is tuple:
        return tuple(map(_shown, values)) if float in map(type, values) else values
    if type(values) is dict and float in map(type, values.values()):
        return {key: _shown(value) for key, value in values.items()}
    return _Float(values) if type(values) is float else values


@digits.rewrites(ast.BinOp)
def interpolate(node: ast.BinOp, source: Source) -> None:
    form = getattr(node.left, "value", None)
    if (
        isinstance(node.op, ast.Mod)
        and isinstance(form, str)
        and re.search(r"%(\(\w*\))?-?\d*s", form)
    ):
        node.right = ast.Call(source.helper(shown), [node.right], [])


def formatted(form: Any, /, *values: object, **named: object) -> object:
    method = as_program(getattr, form, "format")
    if isinstance(form, str):
        values, named = tuple(map(_shown, values)), {k: _shown(v) for k, v in named.items()}
    return as_program(method, *values, **named)


def mapped(function: object) -> object:
    return (lambda value: to_str(str, value)) if function is str else function


@digits.rewrites(ast.Call)
def convert(node: ast.Call, source: Source) -> ast.expr | None:
    match source.name_of(node.func), node:
        case "str" | "bytes" | "repr", ast.Call(kind, [value], []) if (
            type(value) is not ast.Starred
        ):
            return ast.Call(source.helper(to_str), [kind, value], [])
        case "map", ast.Call(_, [ast.Name("str"), _]):
            node.args[0] = ast.Call(source.helper(mapped), node.args[:1], [])
        case _, ast.Call(ast.Attribute(form, "format")):
            return ast.Call(source.helper(formatted), [form, *node.args], node.keywords)
    return None
