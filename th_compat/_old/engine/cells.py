"""Gives the cells of a notebook the old meaning, in IPython and in `th-compat run x.ipynb`."""

from __future__ import annotations
import __future__

import ast
import importlib.util
import linecache
import os
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from th_compat._old import settings
from th_compat._old.engine import loading
from th_compat._old.reading import notebooks, syntax
from th_compat._old.today import library


class _Cells:
    """A cell is parsed whole, and then compiled in parts. Its futures hold for later cells."""

    def __init__(self) -> None:
        self._futures: set[str] = set()
        self._is_python_2 = False

    def parse(self, source: str, name: str) -> ast.Module:
        tree, python2_line = syntax.parse(source, name)
        self._is_python_2 = bool(python2_line)
        self._futures.update(loading.futures_in(tree))
        return tree

    def compile(self, part: str | ast.AST, name: str, mode: str) -> CodeType:
        python = 2 if self._is_python_2 else settings.current().python
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        flags |= __future__.annotations.compiler_flag * ("annotations" in self._futures)
        return loading.compile_text(part, name, mode, python, tuple(self._futures), flags)


_cells = _Cells()


def adopt_ipython(is_ready: Callable[[str | ast.AST], bool] = lambda part: True) -> None:
    """Every shell compiles with this class: its cells, and the code that `%time` is given."""
    compiler = library("IPython.core.compilerop").CachingCompiler
    today = compiler.__call__

    def ast_parse(self: object, source: str, filename: str = "<cell>", symbol: str = "") -> object:
        return _cells.parse(source, filename)

    def __call__(self: object, part: str | ast.AST, name: str, mode: str, **named: object) -> Any:
        if is_ready(part):
            return _cells.compile(part, name, mode)
        return today(self, part, name, mode, **named)

    compiler.ast_parse, compiler.__call__ = ast_parse, __call__


def _start_ipython(file: str) -> Any:
    if not importlib.util.find_spec("IPython"):
        sys.exit(f"th-compat run: {file} uses IPython's commands, so: pip install ipython")
    config = library("traitlets.config").Config({"HistoryManager": {"enabled": False}})
    hooks = sys.excepthook, sys.displayhook
    shell = library("IPython").InteractiveShell.instance(
        config=config, user_module=sys.modules["__main__"]
    )
    sys.excepthook, sys.displayhook = hooks
    # There is no page to draw on, so every figure is drawn as `%matplotlib inline` would.
    enable = shell.enable_matplotlib
    shell.enable_gui = lambda gui=None: None
    shell.enable_matplotlib = lambda gui=None: enable("inline")
    return shell


def _run_cell(source: str, name: str, namespace: dict[str, object]) -> None:
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    tree = _cells.parse(source, name)
    is_shown = tree.body and isinstance(tree.body[-1], ast.Expr) and source.rstrip()[-1] != ";"
    parts = [(tree, "exec"), *([(ast.Module([tree.body.pop()], []), "single")] if is_shown else ())]
    for part, mode in parts:
        if (waiting := eval(_cells.compile(part, name, mode), namespace)) is not None:
            library("asyncio").run(waiting)


def run_notebook(file: str, namespace: dict[str, object]) -> None:
    """Run the cells in order, in the notebook's folder, until one of them raises."""
    try:
        with open(file, "rb") as stream:
            cells, _ = notebooks.read(stream.read())
    except ValueError as error:
        sys.exit(f"th-compat run: {file}: {error}")
    os.chdir(os.path.dirname(file))
    shell = _start_ipython(file) if any(map(notebooks.needs_ipython, cells)) else None
    for number, cell in enumerate(cells, 1):
        source = shell.transform_cell(cell) if shell else cell
        _run_cell(source, f"<{os.path.basename(file)}, cell {number}>", namespace)
        if shell:
            shell.events.trigger("post_execute")
