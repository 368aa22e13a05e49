"""A module in a package found its neighbours by their bare names."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import sys

from th_compat._old.lending import lent
from th_compat._old.releases import any_release
from th_compat._old.rule import Rule, Source

rule = Rule(__name__)
neighbours = rule.change(
    any_release("Python 3.0"), "`import name` in a package found the file beside it."
)


def beside(comes_first: bool, *names: str) -> contextlib.AbstractContextManager[None]:
    """Python 2 looked beside the file first. For a file of Python 3, that is the last resort."""
    package, modules = sys._getframe(1).f_globals.get("__package__"), {}
    for parts in (name.split(".") for name in names if package):
        if comes_first or not (parts[0] in sys.modules or importlib.util.find_spec(parts[0])):
            neighbours.note()
            for count in range(len(parts)):
                name = ".".join(parts[: count + 1])
                modules[name] = importlib.import_module(f"{package}.{name}")
    return lent(modules)


@neighbours.rewrites(ast.Import, ast.ImportFrom)
def look_beside(node: ast.Import | ast.ImportFrom, source: Source) -> ast.stmt | None:
    if isinstance(node, ast.Import):
        names = [each.name for each in node.names]
    else:
        names = [node.module] if node.module and not node.level else []
    names = [name for name in names if source.has_sibling(name.partition(".")[0])]
    if not names or "absolute_import" in source.futures:
        return None
    arguments: list[ast.expr] = [ast.Constant(source.python == 2), *map(ast.Constant, names)]
    return ast.With([ast.withitem(ast.Call(source.helper(beside), arguments, []))], [node])
