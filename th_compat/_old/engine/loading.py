"""Compiles the program's own files and texts, by whichever way Python comes to them."""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
import functools
import linecache
import os
import sys
import warnings
from collections.abc import Collection
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

from th_compat._old import journal, rules, scope, settings
from th_compat._old.engine import rewriting, switches
from th_compat._old.python_then import strings
from th_compat._old.reading import syntax
from th_compat._old.reading.cache import cached, summary_of

_FRAMES_PER_LEVEL = 6  # the rewriter needs this many for one that the compiler needs
_todays_compile, _todays_get_code = compile, SourceFileLoader.get_code
_futures: dict[str, tuple[str, ...]] = {}  # by file


@functools.cache
def _modules_in(folder: str, changed: int) -> frozenset[str]:
    names = os.listdir(folder)
    packages = (each for each in names if os.path.isfile(f"{folder}/{each}/__init__.py"))
    return frozenset([*(each[:-3] for each in names if each.endswith(".py")), *packages])


def _siblings(file: str) -> frozenset[str]:
    folder, own_name = os.path.split(file.removesuffix(".py"))
    if not os.path.isfile(f"{folder}/__init__.py"):
        return frozenset()
    return _modules_in(folder, os.stat(folder).st_mtime_ns) - {own_name}


def mark_caller(python: int) -> None:
    sys._getframe(1).f_globals[scope.MARK] = python


def _marked(tree: ast.Module, mode: str, rewriter: rewriting.Rewriter) -> ast.mod:
    """Make the code mark whichever globals it is run with."""
    if mode == "eval":
        [statement] = tree.body
        assert isinstance(statement, ast.Expr)
        mark = ast.Call(rewriter.helper(mark_caller), [ast.Constant(rewriter.python)], [])
        return ast.Expression(ast.BoolOp(ast.Or(), [mark, statement.value]))
    start = int(ast.get_docstring(tree) is not None)
    while getattr(next(iter(tree.body[start:]), None), "module", "") == "__future__":
        start += 1
    name = ast.Name(scope.MARK, ast.Store())
    tree.body[start:start] = (
        ast.Global([scope.MARK]),
        ast.Assign([name], ast.Constant(rewriter.python)),
    )
    return ast.Interactive(tree.body) if mode == "single" else tree


def _translate(
    parsed: syntax.Parsed,
    text: bytes,
    file: str,
    mode: str,
    python: int,
    futures: Collection[str],
    flags: int = 0,
) -> tuple[CodeType, list[rewriting.Note]]:
    rewriter = rewriting.Rewriter(python, parsed.python2_line, futures, _siblings(file), text)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit * _FRAMES_PER_LEVEL)
    try:
        rewriter.rewrite(parsed.tree)
        if not rewriter.is_accepted:
            raise SyntaxError("this is Python 2", (file, parsed.python2_line, 1, None))
        tree = ast.fix_missing_locations(_marked(parsed.tree, mode, rewriter))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about `x is 1`, which was accepted then
            return _todays_compile(tree, file, mode, flags, True), rewriter.notes  # type: ignore[call-overload]
    finally:
        sys.setrecursionlimit(limit)


@functools.cache
def _active_changes(python: int) -> list[str]:
    stack = settings.current().stack(python)
    return [each.then for each in rules.changes() if each.span.holds(stack)]


def compile_file(file: str, data: bytes, module: str = "") -> CodeType:
    """Return the code of one of the program's files, with its old meaning."""
    summary = summary_of(file, data)
    is_dependency = module.partition(".")[0] in settings.current().dependencies
    python = summary.python(3 if is_dependency else settings.current().python)
    futures = _futures[file] = tuple(summary.futures)
    switches.meet(python)
    inputs = repr((_active_changes(python), sorted(_siblings(file)))).encode() + data
    code, notes = cached(
        ("code", file, settings.current().stack(python), sys.flags.optimize),
        inputs,
        lambda: _translate(syntax.parse(data, file), data, file, "exec", python, futures),
    )
    for rule, then, line in notes:
        journal.note_at(rule, then, file, line)
    return rewriting.link(code, python)


def futures_in(tree: ast.Module) -> tuple[str, ...]:
    imports = (each for each in tree.body if isinstance(each, ast.ImportFrom))
    return tuple(name.name for e in imports if e.module == "__future__" for name in e.names)


@functools.lru_cache(256)
def compile_text(
    text: str | bytes | ast.AST,
    file: str,
    mode: str,
    python: int,
    futures: tuple[str, ...] = (),
    flags: int = 0,
) -> CodeType:
    """Return the code of a text, or of a tree, that is written as a file of this Python is."""
    if strings.has_high_bytes(text):
        text = strings.as_unicode(text)  # type: ignore[arg-type]
    data = strings.to_bytes(
        "".join(linecache.getlines(file)) if isinstance(text, ast.AST) else text
    )
    if isinstance(text, str | bytes):
        parsed = syntax.parse(text.lstrip() if mode == "eval" else text, file)
    else:
        body = copy.deepcopy(text).body  # type: ignore[attr-defined]
        parsed = syntax.Parsed(ast.Module([ast.Expr(body)] if mode == "eval" else body, []))
    statements = parsed.tree.body
    if mode == "eval" and not (len(statements) == 1 and isinstance(statements[0], ast.Expr)):
        return _todays_compile(text, file, mode)  # type: ignore[arg-type]
    futures += futures_in(parsed.tree)
    switches.meet(python)
    return rewriting.link(_translate(parsed, data, file, mode, python, futures, flags)[0], python)


def _for_caller(caller: FrameType, text: str | bytes | ast.AST, file: str, mode: str) -> CodeType:
    futures = _futures.get(caller.f_code.co_filename, ())
    return compile_text(text, file, mode, caller.f_globals.get(scope.MARK, 3), futures)


def prepare_text(run: object, text: object) -> object:
    """What the program passes to `eval` or `exec`, unless those are names of its own."""
    if not isinstance(text, str | bytes) or (run is not eval and run is not exec):
        return text
    return _for_caller(sys._getframe(1), text, "<string>", "eval" if run is eval else "exec")


@functools.wraps(compile)
def _compile(
    source: Any,
    filename: Any,
    mode: str,
    flags: int = 0,
    dont_inherit: bool = False,
    *rest: int,
    **named: int,
) -> Any:
    """Debuggers, profilers and runpy compile a script themselves."""
    caller = sys._getframe(1)
    if not flags & ast.PyCF_ONLY_AST and isinstance(source, str | bytes | ast.AST):
        file = os.fsdecode(filename)
        # What importlib compiles outside `get_code` is meant for __pycache__.
        is_run = not caller.f_globals.get("__name__", "").startswith(("importlib", "_frozen_"))
        if is_run and mode == "exec" and os.path.isfile(file) and settings.current().owns(file):
            with open(file, "rb") as stream:
                summary = summary_of(file, stream.read())
            python, _futures[file] = (
                summary.python(settings.current().python),
                tuple(summary.futures),
            )
            return compile_text(source, file, mode, python)
        if scope.MARK in caller.f_globals:
            return _for_caller(caller, source, file, mode)
    inherited = 0 if dont_inherit else caller.f_code.co_flags & __future__.annotations.compiler_flag
    return _todays_compile(source, filename, mode, flags | inherited, True, *rest, **named)


def _get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    """The program's files neither read nor write __pycache__."""
    file = os.fsdecode(self.path)
    if settings.current().owns(file, fullname or ""):
        return compile_file(file, self.get_data(file), fullname or "")
    return _todays_get_code(self, fullname)


def start() -> None:
    # Every finder, that of an editable install too, ends in this class.
    SourceFileLoader.get_code = _get_code  # type: ignore[method-assign,assignment]
    builtins.compile = _compile
