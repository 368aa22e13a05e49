"""Compiles the program's own files, and decides which files those are."""

from __future__ import annotations

import builtins
import functools
import importlib.util
import os
import sys
import warnings
from collections.abc import Container, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from th_compat._old import journal, settings
from th_compat._old.reading import patterns as rules
from th_compat._old.reading.cache import cached, summary_of
from th_compat._old.reading.summary import Summary
from th_compat._old.running.hooks import Dialect
from th_compat._old.stand_ins.python2 import python2_files

_REMOVED_BUILTINS = {name.partition(".")[2] for name in rules.PYTHON_2_BUILTINS}
_CHANGED_BUILTINS = {"map", "filter", "zip", "range", "round", "sorted", "open"}
_FRAMES_PER_LEVEL = 6  # the rewriter needs this many for one that the compiler needs
_dialects: dict[str, Dialect] = {}  # by file


def _siblings(file: str, summary: Summary) -> tuple[str, ...]:
    folder, own_name = os.path.split(file.removesuffix(".py"))
    if "absolute_import" in summary.futures or not os.path.isfile(f"{folder}/__init__.py"):
        return ()
    names = {name.partition(".")[0] for _, level, name in summary.imports if not level}
    return tuple(
        name
        for name in sorted(names - {own_name})
        if os.path.isfile(f"{folder}/{name}.py") or os.path.isfile(f"{folder}/{name}/__init__.py")
    )


def _translate(data: bytes | str, file: str, dialect: Dialect, names: Container[str]) -> CodeType:
    from th_compat._old.reading.syntax import parse
    from th_compat._old.running.rewrite import rewrite

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit * _FRAMES_PER_LEVEL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about `x is 1`, which was accepted then
            tree = rewrite(parse(data, file).tree, dialect, names)
            return compile(tree, file, "exec", dont_inherit=True)
    finally:
        sys.setrecursionlimit(limit)


def compile_file(file: str, data: bytes) -> CodeType:
    """Return the code of one of the program's files, with its old meaning."""
    from th_compat._old.running import runtime

    runtime.install(running_text)
    chosen, summary = settings.current(), summary_of(file, data)
    python2 = summary.python(chosen.python) == 2
    divides = python2 and "division" not in summary.futures
    dialect = Dialect(chosen.era == "0.3", python2, divides, _siblings(file, summary))
    journal.own_files.add(file)
    _dialects[file] = dialect
    python2_files.update([file] if python2 else [])
    if "python2" in summary.clues:
        journal.note_at(rules.PYTHON_SYNTAX.name, file, summary.clues["python2"][0])
    if "python2_names" in summary.clues:
        journal.note_at(rules.REMOVED_NAME.name, file, summary.clues["python2_names"][0])
    key = ("code", file, tuple(dialect), sys.flags.optimize)
    names = _REMOVED_BUILTINS if "python2_names" in summary.clues or python2 else {"reduce"}
    names = names | _CHANGED_BUILTINS if python2 else names
    code: CodeType = cached(key, data, lambda: _translate(data, file, dialect, names))
    return code


class Loader(SourceFileLoader):
    """Unlike its base, it neither reads nor writes __pycache__."""

    def get_code(self, fullname: str | None) -> CodeType:
        return compile_file(self.path, self.get_data(self.path))


def _adopt(spec: ModuleSpec | None) -> ModuleSpec | None:
    """Give our loader to the spec of one of the program's files."""
    is_source = spec and type(spec.loader) is SourceFileLoader
    if spec and spec.origin and is_source and settings.current().owns(spec.origin, spec.name):
        spec.loader, spec.cached = Loader(spec.name, spec.origin), None
    return spec


class Finder:
    """Stands just before Python's own finder for sys.path."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return _adopt(PathFinder.find_spec(name, path, target))


def spec_from_file_location(*arguments: Any, **keywords: Any) -> ModuleSpec | None:
    return _adopt(importlib.util.spec_from_file_location(*arguments, **keywords))


def execfile(file: str, *namespaces: Any) -> None:
    caller = sys._getframe(1)
    with open(file, "rb") as source:
        code = compile_file(os.path.abspath(file), source.read())
    exec(code, *(namespaces or (caller.f_globals, caller.f_locals)))


@functools.lru_cache(256)
def _compile_text(text: str, mode: str, dialect: Dialect) -> CodeType:
    import ast

    from th_compat._old.running.rewrite import rewrite_expression

    if mode == "exec":
        return _translate(text, "<string>", dialect, ())
    text = text.lstrip(" \t")
    plain: CodeType = compile(text, "<string>", mode, dont_inherit=True)
    if not plain.co_names and "/" not in text and "for" not in text:  # data, which may be long
        return plain
    tree = rewrite_expression(ast.parse(text, "<string>", "eval"), dialect)
    return compile(tree, "<string>", mode, dont_inherit=True)


def running_text(run: Any) -> Any:
    """`eval` or `exec`, for which a string has the meaning of the file that passes it."""

    def substitute(source: Any, globals: Any = None, locals: Any = None, **keywords: Any) -> Any:
        caller = sys._getframe(1)
        if globals is None:
            globals, locals = caller.f_globals, caller.f_locals if locals is None else locals
        dialect = _dialects.get(caller.f_code.co_filename)
        names = globals.get("__builtins__", builtins) if isinstance(globals, dict) else None
        if dialect and isinstance(source, str) and (names is builtins or names is vars(builtins)):
            source = _compile_text(source, run.__name__, dialect)
        return run(source, globals, locals, **keywords)

    return substitute
