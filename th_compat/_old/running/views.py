"""The program's view of a library: today's module, with the old names and meanings laid over it.

Only the program's own imports give views, so every other library sees today's module.
"""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from th_compat._old import journal
from th_compat._old.reading import patterns as rules
from th_compat._old.running.hooks import REPLACED, VIEWED_PACKAGES

_OLD_NAMES = [*rules.ALIASES, *REPLACED]
_PARENTS = {name.rsplit(".", depth)[0] for name in _OLD_NAMES for depth in (1, 2, 3)}
_views: dict[str, View] = {}


def _old_torch(dotted: str, value: Any) -> tuple[Any, bool]:
    from th_compat._old.tensors import api

    return api.old_member(dotted, value)


class View(ModuleType):
    __slots__ = ("_module",)
    _module: ModuleType

    def __init__(self, module: ModuleType) -> None:
        ModuleType.__setattr__(self, "_module", module)
        ModuleType.__setattr__(self, "__name__", module.__name__)

    def __getattr__(self, name: str) -> Any:
        module = self._module
        dotted = f"{module.__name__}.{name}"
        if dotted in rules.ALIASES and not dotted.startswith("builtins."):
            value = _alias(dotted)
        elif dotted in REPLACED:
            ModuleType.__setattr__(self, name, pkgutil.resolve_name(REPLACED[dotted]))
            return getattr(self, name)
        else:
            value = getattr(module, name)
        is_lasting = False
        if isinstance(value, ModuleType):
            value, is_lasting = view(value), True
        elif dotted.startswith("torch."):
            value, is_lasting = _old_torch(dotted, value)
        if is_lasting and dotted not in rules.ALIASES:  # each use of an alias is listed
            ModuleType.__setattr__(self, name, value)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._module, name, value)
        _own_attributes(self).pop(name, None)

    def __delattr__(self, name: str) -> None:
        delattr(self._module, name)
        _own_attributes(self).pop(name, None)

    def __dir__(self) -> list[str]:
        return dir(self._module)

    def __repr__(self) -> str:
        return repr(self._module)

    def __reduce__(self) -> tuple[Any, ...]:
        return import_module, (self.__name__,)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """For `models.__dict__[name]`."""
        return {name: getattr(self, name) for name in list(vars(self._module))}


_own_attributes: Callable[[View], dict[str, Any]] = vars(ModuleType)["__dict__"].__get__


def view(module: Any) -> Any:
    """The view of a module in which something has changed, and any other module as it is."""
    name = getattr(module, "__name__", "")
    is_changed = name in _PARENTS or (name.partition(".")[0] == "torch" and name[6:7] != "_")
    if not is_changed or type(module) is View:
        return module
    if getattr(module, "__file__", None) in journal.own_files and module.__package__ == "":
        return module  # the program's own file, which has the name of a library
    if name not in _views or _views[name]._module is not module:
        _views[name] = View(module)
    return _views[name]


def _alias(dotted: str) -> Any:
    rule, target = rules.ALIASES[dotted]
    journal.note(rule)
    return pkgutil.resolve_name(target)


def _import(name: str) -> Any:
    if name.startswith("torch."):
        _refuse_if_lost(name)
    if name == "torch.tensor":  # the module of the tensor classes, whose name a function took
        name = "torch"
    # A module of that name that is still there, such as the program's own, is the one it means.
    if name in rules.ALIASES and ("." in name or not importlib.util.find_spec(name)):
        return _alias(name)
    return importlib.import_module(name)


def _refuse_if_lost(name: str) -> None:
    rule = rules.REMOVED_MODULE
    if re.search(rule.finds, f"import {name}"):
        message = f"{journal.here()}{name} went with {rule.ended}. {rule.advice}"
        raise ModuleNotFoundError(message, name=name)


def import_module(name: str, package: str | None = None) -> Any:
    """importlib.import_module, as the program sees it."""
    if name.partition(".")[0] in VIEWED_PACKAGES:
        return view(_import(name))
    return importlib.import_module(name, package)


def _full_name(name: str, beside: int) -> str:
    """The module that an import statement of the calling file means."""
    if not beside or not (package := sys._getframe(2).f_globals.get("__package__")):
        return name
    first = name.partition(".")[0]
    if beside == 1 and (first in sys.modules or importlib.util.find_spec(first)):
        return name
    journal.note(rules.IMPLICIT_IMPORT)
    return f"{package}.{name}"


def import_statement(name: str, beside: int, wants_first: bool) -> Any:
    """`import a.b`, which wants `a`, or `import a.b as c`."""
    full_name = _full_name(name, beside)
    module = import_module(full_name)
    if wants_first and "." in name:
        return import_module(full_name.rsplit(".", name.count("."))[0])
    return module


def _member(module: Any, full_name: str, name: str) -> Any:
    if hasattr(module, name):
        return getattr(module, name)
    try:
        return import_module(f"{full_name}.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"{full_name}.{name}" or journal.here() in str(error):
            raise
    raise ImportError(f"cannot import name {name!r} from {full_name!r}", name=full_name)


def import_name(module_name: str, beside: int, name: str) -> Any:
    """`from a import b`."""
    full_name = _full_name(module_name, beside)
    return _member(import_module(full_name), full_name, name)


def import_all(module_name: str, beside: int) -> None:
    """`from a import *`."""
    full_name = _full_name(module_name, beside)
    module = import_module(full_name)
    names = getattr(module, "__all__", [name for name in dir(module) if name[0] != "_"])
    removed = [old for parent, _, old in (each.rpartition(".") for each in rules.ALIASES)
               if parent == full_name]  # fmt: skip
    # `torch.bool` is newer than the program, and would hide the builtin.
    names = [name for name in (*names, *removed) if (full_name, name) != ("torch", "bool")]
    sys._getframe(1).f_globals.update({name: _member(module, full_name, name) for name in names})
