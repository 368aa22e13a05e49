"""What each member of a library is to a file, given what the file was written for."""

from __future__ import annotations

import functools
import inspect
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import TypeVar

from th_compat._old import rules, scope, settings
from th_compat._old.engine import classes
from th_compat._old.engine.gates import OldFunction, Step
from th_compat._old.releases import Stack
from th_compat._old.rule import (
    OPERATORS,
    Alias,
    Attribute,
    Change,
    Mend,
    OldIdiomError,
    Preparation,
    Wrap,
)

_Mend = TypeVar("_Mend", Alias, Attribute, Wrap)

Owners = tuple[str, ...]  # the first is the one that was asked

_SIGNS = {f"__{side}{sign}__" for sign in OPERATORS.values() for side in ("", "i", "r")}


@functools.cache
def mends_by_owner() -> dict[str, dict[str, list[tuple[Change, Mend]]]]:
    """The mends of all changes, by the two halves of their targets. The oldest come first."""
    owners: dict[str, dict[str, list[tuple[Change, Mend]]]] = {}
    for change in rules.changes():
        for mend in change.mends:
            target = f"{mend.target}." if isinstance(mend, Preparation) else mend.target
            owner, _, name = target.rpartition(".")
            owners.setdefault(owner, {}).setdefault(name, []).append((change, mend))
    return owners


def loaded(dotted: str) -> object:
    """Today's module or class of this name, or None if that needs an import."""
    parent, _, name = dotted.rpartition(".")
    if dotted in sys.modules or not parent:
        return sys.modules.get(dotted)
    return getattr(loaded(parent), "__dict__", {}).get(name)


def is_operation(name: str, value: object) -> bool:
    """Whether a `*` stands for this member."""
    is_function = inspect.isbuiltin(value) or inspect.isfunction(value)
    is_method = callable(value) and hasattr(value, "__objclass__")
    return (is_function or is_method) and (name[0] != "_" or name in _SIGNS)


class _Lost(OldIdiomError, AttributeError):
    """To `hasattr`, the member is not there."""


def lost(change: Change, dotted: str) -> str:
    return f"{scope.here()}{dotted} went with {change.span.ended}. {change.advice}"


class Meaning:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack

    @functools.cache  # noqa: B019 (there are few, and they last)
    def find(self, kind: type[_Mend], owners: Owners, name: str) -> list[tuple[Change, _Mend]]:
        found = [pair for each in owners for pair in mends_by_owner().get(each, {}).get(name, ())]
        found.sort(key=lambda pair: rules.changes().index(pair[0]))
        return [(c, m) for c, m in found if isinstance(m, kind) and c.span.holds(self.stack)]

    def aliased(
        self, owners: Owners, name: str, today: object, is_absent: bool, notes: bool = True
    ) -> object:
        """Raises AttributeError if there is no such member, then or now."""
        found = self.find(Alias, owners, name)
        if is_absent and not found:
            pairs = mends_by_owner()[owners[0]].get(name, ())
            found = [(change, mend) for change, mend in pairs if isinstance(mend, Alias)]
        for change, alias in found:
            if not alias.new:
                raise _Lost(lost(change, alias.target))
            # A function may have taken a module's name, as torch.tensor did.
            if is_absent or not alias.new.endswith(":") or isinstance(today, ModuleType):
                if notes and not change.notes_itself:
                    change.note()
                return pkgutil.resolve_name(alias.new)
        if is_absent:
            raise AttributeError(f"{owners[0]} has no attribute {name!r}")
        return today

    def steps(self, owners: Owners, name: str, value: object) -> list[Step]:
        """What holds for every function comes first, so that it also covers the other wrappers."""
        general = self.find(Wrap, owners[:1], "*") if is_operation(name, value) else []
        steps = [step for step in general if name not in step[1].but]
        return steps + [step for step in self.find(Wrap, owners, name) if not step[1].extends]

    def wrapped(self, steps: Sequence[Step], dotted: str, value: object) -> object:
        is_ours = inspect.isfunction(value) and value.__code__.co_filename.startswith(
            scope.OUR_FOLDER
        )
        if callable(value) and (steps or is_ours):
            return OldFunction(value, steps, (restore, (self.stack.release, dotted)))
        return value

    def member(self, module: ModuleType, name: str, today: object) -> tuple[object, bool]:
        """Return the old form of a module's member, and whether it will stay the same."""
        dotted = f"{module.__name__}.{name}"
        if attributes := self.find(Attribute, (module.__name__,), name):
            value = self.aliased((module.__name__,), name, today, is_absent=False)
            for change, attribute in reversed(attributes):
                if not change.notes_itself:
                    change.note()
                value = attribute.function(value)
            return value, False
        owners = tuple(_owners(module.__name__, name, today))
        value = self.aliased(owners, name, today, is_absent=False)
        if isinstance(value, type):
            value = self.old_class(value, dotted)
        return self.wrapped(self.steps(owners, name, value), dotted, value), True

    def old_class(self, today: type, dotted: str) -> type:
        methods: dict[str, list[Step]] = {}
        for change, wrap in _extensions():
            owner, _, name = wrap.target.rpartition(".")
            if change.span.holds(self.stack) and any(loaded(owner) is b for b in today.__mro__):
                methods.setdefault(name, []).append((change, wrap))
        if not methods or isinstance(today, classes.OldClass):
            return today
        key = (id(today), self.stack.release, *(id(s[1]) for e in methods.values() for s in e))
        if key not in _old_classes:
            pickled = (restore, (self.stack.release, dotted))
            old_module = functools.partial(_OldModule, self)
            _old_classes[key] = classes.derive(today, methods, pickled, old_module)
        return _old_classes[key]


_old_classes: dict[object, type] = {}  # files of Python 2 and of Python 3 share them
meaning_for = functools.cache(Meaning)


def current(python: int) -> Meaning:
    return meaning_for(settings.current().stack(python))


@functools.cache
def _extensions() -> list[Step]:
    pairs = ((change, mend) for change in rules.changes() for mend in change.mends)
    return [(change, mend) for change, mend in pairs if isinstance(mend, Wrap) and mend.extends]


def _owners(module: str, name: str, value: object) -> Iterator[str]:
    """The module, and those of its package that have the same object under the same name."""
    yield module
    package = module.partition(".")[0]
    for owner, members in mends_by_owner().items():
        is_kin = name in members and owner != module and owner.partition(".")[0] == package
        if is_kin and owner in sys.modules and vars(sys.modules[owner]).get(name) is value:
            yield owner


class _OldModule:
    """A module with its old members, whoever asks. It needs no running engine."""

    def __init__(self, meaning: Meaning, module: ModuleType) -> None:
        self.__meaning, self.__module = meaning, module

    def __getattr__(self, name: str) -> object:
        meaning, module = self.__meaning, self.__module
        if not hasattr(module, name) and module.__name__ in mends_by_owner():
            today = meaning.aliased((module.__name__,), name, None, is_absent=True)
        else:
            today = getattr(module, name)
        value = vars(self)[name] = meaning.member(module, name, today)[0]
        return value


def restore(release: str, dotted: str) -> object:
    """Return a class or a function as it was in a release. Saved models call this."""
    owner, _, name = dotted.rpartition(".")
    found, meaning = (
        pkgutil.resolve_name(owner),
        meaning_for(Stack(release, 3, settings.current().cpu)),
    )
    if isinstance(found, ModuleType):
        return getattr(_OldModule(meaning, found), name)
    today = getattr(found, name)
    return meaning.wrapped(meaning.steps((owner,), name, today), dotted, today)


restore.__module__ = "th_compat._old.saved"
