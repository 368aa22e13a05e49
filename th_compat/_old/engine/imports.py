"""Lets an import statement find a module under a name that it no longer has."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib.util
import sys
from types import ModuleType

from th_compat._old import rules
from th_compat._old.engine import meaning
from th_compat._old.lending import lent
from th_compat._old.rule import Alias, Change
from th_compat._old.settings import current


@functools.cache
def _moved() -> dict[str, tuple[Change, Alias]]:
    return {
        mend.target: (change, mend)
        for change in reversed(rules.changes())
        for mend in change.mends
        if isinstance(mend, Alias) and (not mend.new or mend.new.endswith(":"))
    }


def _prefixes(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _named_by(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [each.name for each in node.names]
    if node.level or not node.module:
        return []
    members = (f"{node.module}.{each.name}" for each in node.names)
    return [node.module, *(each for each in members if each in _moved())]


def moved_in(node: ast.Import | ast.ImportFrom) -> list[str]:
    return [name for name in _named_by(node) if not _moved().keys().isdisjoint(_prefixes(name))]


def _is_there(name: str) -> bool:
    try:
        return name in sys.modules or importlib.util.find_spec(name) is not None
    except ModuleNotFoundError:
        return False


def old_modules(name: str) -> dict[str, ModuleType]:
    """The module and the packages above it, as far as they have moved, by their old names."""
    found: dict[str, ModuleType] = {}
    for old in _prefixes(name):
        parent, _, last = old.rpartition(".")
        if old in _moved():
            change, alias = _moved()[old]
            # A top module that is still there, such as the program's own, is the one it means.
            is_replaced = parent and change.span.holds(current().stack(2))
            if not is_replaced and _is_there(old):
                continue
            if not alias.new:
                raise ModuleNotFoundError(meaning.lost(change, old), name=old)
            change.note()
            if parent and parent not in found:
                importlib.import_module(parent)
            found[old] = importlib.import_module(alias.new.removesuffix(":"))
        elif parent in found:
            found[old] = importlib.import_module(f"{found[parent].__name__}.{last}")
    return found


def lending(*names: str) -> contextlib.AbstractContextManager[None]:
    return lent({old: module for name in names for old, module in old_modules(name).items()})
