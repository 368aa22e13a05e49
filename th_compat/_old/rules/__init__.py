"""One file for each rule, named as the rule is. Importing them imports no torch and no NumPy."""

import functools
import pkgutil
from importlib import import_module

from th_compat._old.releases import RELEASES
from th_compat._old.rule import Change


@functools.cache
def changes() -> list[Change]:
    """All of them, those that ended first coming first."""
    modules = (import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}."))
    found = [change for module in modules for change in module.rule.changes]
    return sorted(found, key=lambda change: RELEASES.index(change.span.releases[-1]))
