"""Rewrites what no switch can intercept: builtins, members of builtin types, and some imports.

The rewritten code holds each helper as a constant, so it depends on no name that the program could
shadow, export or lose at exit. Until `link` runs, a text stands in for the constant.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import pkgutil
import tokenize
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any

from th_compat._old import rules, scope
from th_compat._old.engine import imports, meaning
from th_compat._old.engine.meaning import mends_by_owner
from th_compat._old.rule import Alias, Attribute, Change, Function, Wrap

_HELPER, _BUILTIN = "\0th_compat helper ", "\0th_compat builtin "
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_LEFT_ALONE = ("annotation", "returns", "pattern")

Note = tuple[str, str, int]  # the rule, the change and the line


def link(code: CodeType, python: int) -> CodeType:
    def linked(constant: object) -> object:
        if isinstance(constant, CodeType):
            return link(constant, python)
        if isinstance(constant, str) and constant.startswith(_HELPER):
            return _helper(constant.removeprefix(_HELPER))
        if isinstance(constant, str) and constant.startswith(_BUILTIN):
            return _old_builtin(constant.removeprefix(_BUILTIN), python)
        return constant

    return code.replace(co_consts=tuple(map(linked, code.co_consts)))


_helper = functools.cache(pkgutil.resolve_name)


@functools.cache
def _old_builtin(name: str, python: int) -> object:
    chosen = meaning.current(python)
    today = getattr(builtins, name, None)
    # The line that runs now is the import of the file that uses the name.
    value = chosen.aliased(("builtins",), name, today, today is None, notes=False)
    return chosen.wrapped(chosen.steps(("builtins",), name, value), f"builtins.{name}", value)


def member(owner: object, name: str, target: str, python: int) -> object:
    """`owner.name`, where a rule supplies that member to objects that lack it."""
    try:
        return scope.as_program(getattr, owner, name)
    except AttributeError:
        for change, attribute in meaning.current(python).find(Attribute, ("*",), target):
            if (found := attribute.function(owner)) is not NotImplemented:
                change.note()
                return found
        raise


def _bound_names(scope_node: ast.AST) -> Iterator[str]:
    for node in ast.walk(scope_node):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            yield node.arg
        elif node is not scope_node and isinstance(name := getattr(node, "name", None), str):
            yield name


def _call(function: ast.expr, *arguments: ast.expr | str | int) -> ast.Call:
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(function, given, [])


class Rewriter:
    """It is also the `Source` that the changes' own visitors get."""

    def __init__(
        self,
        python: int,
        python2_line: int,
        futures: Collection[str],
        siblings: Collection[str],
        text: bytes,
    ) -> None:
        self.python, self.python2_line, self.futures = python, python2_line, futures
        self.has_sibling = siblings.__contains__
        self.notes: list[Note] = []
        self.is_accepted = not python2_line
        self._meaning = meaning.current(python)
        self._lines = text.splitlines()
        self.encoding = "utf-8"
        with contextlib.suppress(SyntaxError):  # a cell may declare anything
            declared, _ = tokenize.detect_encoding(iter(self._lines).__next__)
            self.encoding = declared.removesuffix("-sig")
        self._names: dict[ast.AST, str] = {}  # by what has taken their place
        self._docstrings: set[ast.AST] = set()
        self._imported: set[str] = set()
        self._from_numba: set[str] = set()
        self._scopes: list[ast.AST] = []
        self._locals = functools.cache(lambda node: set(_bound_names(node)))
        self._visitors = _visitors(self._meaning)

    def helper(self, function: Function) -> ast.expr:
        return ast.Constant(f"{_HELPER}{function.__module__}:{function.__qualname__}")

    def name_of(self, node: ast.AST) -> str:
        return node.id if isinstance(node, ast.Name) else self._names.get(node, "")

    def lines_of(self, node: ast.expr) -> bytes:
        return b"\n".join(self._lines[node.lineno - 1 : node.end_lineno])

    def accept_python2(self) -> None:
        self.is_accepted = True

    def note(self, change: Change, line: int) -> None:
        self.notes.append((change.rule, change.then, line))

    def rewrite(self, node: ast.AST, is_called: bool = False) -> object:
        """Return what takes the node's place. Its children come first."""
        if self._is_left_to_numba(node) or node in self._docstrings:
            return node
        if isinstance(node, ast.FunctionDef | ast.ClassDef) or (
            isinstance(node, ast.Module) and node.body[1:]
        ):
            self._docstrings.update(node.body[: ast.get_docstring(node, clean=False) is not None])
        if isinstance(node, ast.ImportFrom):
            self._imported.update(each.asname or each.name for each in node.names)
        self._scopes += [node] * isinstance(node, _SCOPES)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                value[:] = self._rewrite_all(value)
            elif isinstance(value, ast.AST) and value._fields and field not in _LEFT_ALONE:
                setattr(node, field, self.rewrite(value, field == "func"))
        if isinstance(node, _SCOPES):
            self._scopes.pop()
        result: Any = node
        for visit in self._visitors.get(type(node), ()):
            if type(result) is type(node):
                result = visit(result, self) or result
        if type(result) is type(node):
            result = self._rewrite_names(result, is_called) or result
        for each in () if result is node else result if isinstance(result, list) else [result]:
            ast.copy_location(each, node)
        return result

    def _is_left_to_numba(self, node: ast.AST) -> bool:
        """Numba cannot compile the helpers. Its error is still better than another quotient."""
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                if (getattr(node, "module", None) or each.name).partition(".")[0] == "numba":
                    self._from_numba.add(each.asname or each.name.partition(".")[0])
        if not self._from_numba or not isinstance(node, ast.FunctionDef):
            return False
        names = (getattr(part, "id", "") for each in node.decorator_list for part in ast.walk(each))
        divides = any(isinstance(each, ast.Div) for each in ast.walk(node))
        is_classic = self.python == 2 and "division" not in self.futures
        return not self._from_numba.isdisjoint(names) and not (divides and is_classic)

    def _rewrite_all(self, values: list[object]) -> list[object]:
        results: list[object] = []
        for each in values:
            result = self.rewrite(each) if isinstance(each, ast.AST) else each
            results += result if isinstance(result, list) else [result]
        return results

    def _rewrite_names(self, node: object, is_called: bool) -> ast.AST | None:
        if isinstance(node, ast.Name) and node.id in mends_by_owner()["builtins"]:
            if old := isinstance(node.ctx, ast.Load) and self._builtin(node):
                self._names[old] = node.id
            return old or None
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            for target in (node.attr, f"{node.attr}()")[: 1 + is_called]:
                if target in mends_by_owner()["*"] and self._meaning.find(
                    Attribute, ("*",), target
                ):
                    call = _call(self.helper(member), node.value, node.attr, target, self.python)
                    self._names[call] = node.attr
                    return call
        match node:
            case ast.Import() | ast.ImportFrom() if names := imports.moved_in(node):
                return ast.With([ast.withitem(_call(self.helper(imports.lending), *names))], [node])
            case ast.Call(ast.Name("eval" | "exec") as run, [text, *_]) if (
                type(text) is not ast.Starred
            ):
                prepare = ast.Constant(f"{_HELPER}{__package__}.loading:prepare_text")
                node.args[0] = _call(prepare, run, text)
        return None

    def _builtin(self, node: ast.Name) -> ast.expr | None:
        old = ast.Constant(f"{_BUILTIN}{node.id}")
        aliases = self._meaning.find(Alias, ("builtins",), node.id)
        if hasattr(builtins, node.id):
            if node.id in self._imported:  # from `io` or `six.moves`, it is meant to be today's
                return None
            if not aliases and not self._meaning.find(Wrap, ("builtins",), node.id):
                return None
            today = ast.Constant(f"{_HELPER}builtins:{node.id}")
            is_builtin = ast.Compare(node, [ast.Is()], [today])
            return ast.IfExp(is_builtin, old, ast.Name(node.id, ast.Load()))
        if not aliases or any(node.id in self._locals(each) for each in self._scopes):
            return None
        names = _call(self.helper(globals))
        return _call(ast.Attribute(names, "get", ast.Load()), node.id, old)


@functools.cache
def _visitors(chosen: meaning.Meaning) -> dict[type, list[Function]]:
    visitors: dict[type, list[Function]] = {}
    for change in rules.changes():
        for rewrite in change.rewrites_of if change.span.holds(chosen.stack) else ():
            for kind in rewrite.target:
                visitors.setdefault(kind, []).append(rewrite.function)
    return visitors
