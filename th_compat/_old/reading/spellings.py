"""Turns a file into short texts, one for each expression, that the rules' patterns search.

Imports are resolved and most variables become `_`, so that `F.dropout(x, p=rate)` reads
`torch.nn.functional.dropout(_, p=_)` however the file imported it.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from typing import NamedTuple

from th_compat._old.reading.patterns import PYTHON_2_BUILTINS

_DEPTH = 4  # of subexpressions in one text
_MOST_ARGUMENTS = 12
_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@", ast.Eq: "==",
    ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is",
}  # fmt: skip
# What these names mean in a file that does not say, having them from `import *`.
_CUSTOMARY = {
    "np": "numpy", "nn": "torch.nn", "F": "torch.nn.functional", "optim": "torch.optim",
    "Variable": "torch.autograd.Variable", "Function": "torch.autograd.Function",
}  # fmt: skip
_VERSION_ERRORS = r"'(ImportError|ModuleNotFoundError|NameError|AttributeError|Exception|)'"


class Spelling(NamedTuple):
    line: int
    text: str
    guarded: bool  # the author has allowed for another version here


def bound_names(nodes: list[ast.AST]) -> set[str]:
    """The names that a file binds anywhere, in any scope."""
    bound = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            bound.add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
    return bound


def _guarded_lines(nodes: list[ast.AST]) -> set[int]:
    lines: set[int] = set()
    for node in nodes:
        if isinstance(node, ast.Try):
            caught = " ".join(ast.dump(each.type) if each.type else "''" for each in node.handlers)
            guards = re.search(_VERSION_ERRORS, caught)
        elif isinstance(node, ast.If | ast.IfExp):
            words = (getattr(each, "id", getattr(each, "attr", "")) for each in ast.walk(node.test))
            guards = re.search(r"(?i)version|PY[23]|hasattr", " ".join(words))
        else:
            continue
        if guards:
            lines.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    return lines


class _Speller:
    def __init__(self, nodes: list[ast.AST]) -> None:
        self.bound = bound_names(nodes)
        self.imported = {name: full for name, full in _CUSTOMARY.items() if name not in self.bound}
        # In `weight.data[0].size()` and `x.data[0][1]`, the first index gives no single value.
        self.continued = {
            id(n.value) for n in nodes if isinstance(n, ast.Attribute | ast.Subscript)
        }
        for node in nodes:
            if isinstance(node, ast.Import):
                for each in node.names:
                    first = each.name.partition(".")[0]
                    self.imported[each.asname or first] = each.name if each.asname else first
            elif isinstance(node, ast.ImportFrom) and not node.level:
                for each in node.names:
                    self.imported[each.asname or each.name] = f"{node.module}.{each.name}"

    def name(self, name: str) -> str:
        if name in self.imported:
            return self.imported[name]
        is_builtin = hasattr(builtins, name) or f"builtins.{name}" in PYTHON_2_BUILTINS
        return f"builtins.{name}" if is_builtin and name not in self.bound else name

    def operand(self, node: ast.AST, depth: int) -> str:
        """Like `spell`, but a variable is `_`."""
        text = self.spell(node, depth)
        return "_" if isinstance(node, ast.Name) and text == node.id else text

    def argument(self, node: ast.AST, depth: int) -> str:
        """A call shows no arguments of its own here, so that commas count those of the outer."""
        if isinstance(node, ast.Call) and depth > 0:
            return f"{self.spell(node.func, depth)}()"
        return self.operand(node, depth)

    def call(self, node: ast.Call, depth: int) -> str:
        arguments = [self.argument(each, depth - 1) for each in node.args[:_MOST_ARGUMENTS]]
        arguments += [f"{each.arg}={self.argument(each.value, 1)}" for each in node.keywords]
        return f"{self.spell(node.func, depth)}({', '.join(arguments)})"

    def spell(self, node: ast.AST, depth: int = _DEPTH) -> str:
        if isinstance(node, ast.Name):
            return self.name(node.id)
        if isinstance(node, ast.Constant):
            return repr(node.value)[:30]
        if depth <= 0:
            return "_"
        if isinstance(node, ast.Attribute):
            is_dotted = isinstance(node.value, ast.Attribute)
            return f"{self.spell(node.value, depth - (not is_dotted))}.{node.attr}"
        if isinstance(node, ast.Call):
            return self.call(node, depth)
        if isinstance(node, ast.Subscript):
            return f"{self.spell(node.value, depth)}[{self.operand(node.slice, 0)}]"
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.Not):
            sign = "-" if isinstance(node.op, ast.USub) else "not "
            return sign + self.spell(node.operand, depth - 1)
        if isinstance(node, ast.BinOp):
            left, right = (self.spell(each, depth - 1) for each in (node.left, node.right))
            return f"({left} {_SIGNS.get(type(node.op), '?')} {right})"
        if isinstance(node, ast.Compare):
            # Within arithmetic, only that it is a comparison matters.
            left = self.operand(node.left, depth - 1) if depth == _DEPTH else "_"
            right = self.operand(node.comparators[0], depth - 1 if depth == _DEPTH else 0)
            return f"({left} {_SIGNS.get(type(node.ops[0]), '?')} {right})"
        return "_"

    def texts(self, node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Import):
            yield from (f"import {each.name}" for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"import {node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.ClassDef):
            methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
            is_layer = any(each.name == "forward" and not each.decorator_list for each in methods)
            for base in node.bases:
                yield f"class {node.name}({self.spell(base)})" + ": def forward" * is_layer
        elif isinstance(node, ast.If | ast.While | ast.IfExp):
            tests = node.test.values if isinstance(node.test, ast.BoolOp) else [node.test]
            yield from (f"if {self.spell(each)}" for each in tests)
        elif isinstance(node, ast.Name):
            if (text := self.name(node.id)).startswith("builtins."):
                yield text
        elif isinstance(node, ast.Subscript):
            if isinstance(node.ctx, ast.Load) and id(node) not in self.continued:
                yield self.spell(node)
        elif isinstance(node, ast.Attribute | ast.Call | ast.BinOp | ast.Compare):
            yield self.spell(node)


def spellings(tree: ast.Module) -> list[Spelling]:
    """The texts of a file, in the order of its lines."""
    nodes = list(ast.walk(tree))
    speller, guarded = _Speller(nodes), _guarded_lines(nodes)
    return sorted(
        Spelling(node.lineno, text, node.lineno in guarded)
        for node in nodes
        if isinstance(node, ast.stmt | ast.expr)
        for text in speller.texts(node)
    )
