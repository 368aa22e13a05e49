"""The old names of what `torch.legacy`, `torch._thnn` and `torch.nn._functions` held."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module

_HOMES = {"nn": "legacy.nn", "lua": "lua_files", "thnn": "thnn", "functions": "functions"}


def split_into(module: str, submodules: Iterable[str]) -> None:
    """Let one module stand for all those that the old package had below it."""
    sys.modules.update({f"{module}.{name}": sys.modules[module] for name in submodules})


def member(home: str, name: str) -> object:
    """One of the classes or Functions that a saved file may name, or None."""
    module = import_module(f"{__package__}.{_HOMES[home]}")
    return module.SAVED.get(name)


def blank(home: str, name: str) -> object:
    """An object for a pickle to fill. Saved models call this, so its arguments cannot change."""
    found = member(home, name)
    if found is None:
        raise ValueError(f"this version of th_compat does not have {name!r}")
    return found.__new__(found) if isinstance(found, type) else found  # type: ignore[call-overload]


blank.__module__ = "th_compat._old.saved"
