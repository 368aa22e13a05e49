"""Puts switches in the place of the changed members of a class."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from types import ClassMethodDescriptorType, FrameType

from th_compat import _native
from th_compat._old import scope
from th_compat._old.engine import meaning
from th_compat._old.engine.gates import chain
from th_compat._old.rule import Attribute, Mend, Wrap

_NOT_ASSIGNABLE = ("__getitem__", "__setitem__", "__class__")
_seen: set[tuple[int, str]] = set()


class _Absent:
    """What a library finds of a member that only the program has."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> object:
        if instance is None:  # `dir` of a class cannot be changed
            return self
        try:
            return vars(instance)[self.name]
        except (KeyError, TypeError):
            message = f"{owner.__name__!r} object has no attribute {self.name!r}"
            raise AttributeError(message) from None

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self.name] = value


class _Through:
    """Gives the old member to those packages too, while they work for the program."""

    def __init__(self, today: object, dotted: str, packages: Collection[str]) -> None:
        self.today, self.dotted, self.packages = today, dotted, {*packages, "th_compat"}

    @functools.cached_property
    def old(self) -> object:
        return _old_member(self.dotted, self.today, 3, only_through=True)

    def __get__(self, instance: object, owner: type) -> object:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] in self.packages:
            frame = frame.f_back
        is_old = frame and instance is not None and scope.MARK in frame.f_globals
        return (self.old if is_old else self.today).__get__(instance, owner)  # type: ignore[attr-defined]


def _is_data(member: object) -> bool:
    return hasattr(member, "__set__") and not isinstance(member, _Absent)


def _old_member(dotted: str, today: object, python: int, only_through: bool = False) -> object:
    owner, _, name = dotted.rpartition(".")
    chosen = meaning.current(python)
    if _is_data(today) or chosen.find(Attribute, (owner,), name):
        found = {each.sets: each.function for _, each in chosen.find(Attribute, (owner,), name)}
        get = found.get(False) or (lambda instance: today.__get__(instance, type(instance)))  # type: ignore[attr-defined]
        put = found.get(True, getattr(today, "__set__", None))
        return property(chain(get, chosen.steps((owner,), name, None)), put)
    value = chosen.aliased((owner,), name, today, isinstance(today, _Absent))
    is_of_class = isinstance(value, classmethod | ClassMethodDescriptorType)
    kind = classmethod if is_of_class else staticmethod if isinstance(value, staticmethod) else None
    function = getattr(value, "__func__", value) if kind else value
    steps = chosen.steps((owner,), name, function)
    if not (steps := [step for step in steps if step[1].through or not only_through]):
        return value
    old = chosen.wrapped(steps, dotted, function)
    return kind(old) if kind else old  # type: ignore[arg-type]


def _switch(cls: type, owner: str, name: str, mends: Sequence[Mend]) -> _native.Switch | None:
    today = inspect.getattr_static(cls, name, _Absent(name))
    only_wraps = all(isinstance(each, Wrap) for each in mends) and mends
    if (id(cls), name) in _seen or (only_wraps and isinstance(today, _Absent)):
        return None
    _seen.add((id(cls), name))
    dotted = f"{owner}.{name}"
    packages = {each for mend in mends if isinstance(mend, Wrap) for each in mend.through}
    is_data = _is_data(today) or any(isinstance(each, Attribute) for each in mends)
    return (_native.DataSwitch if is_data else _native.Switch)(
        _Through(today, dotted, packages) if packages else today,
        functools.partial(_old_member, dotted, today),
    )


def _subclasses(cls: type) -> Iterator[type]:
    each: type
    for each in cls.__subclasses__():
        yield each
        yield from _subclasses(each)


def _follow_overrides(cls: type, owner: str, overridden: dict[str, list[Mend]]) -> None:
    earlier = vars(cls).get("__init_subclass__")

    def adopt(subclass: type) -> None:
        for name, mends in overridden.items():
            is_librarys = name in vars(subclass) and not scope.is_own(vars(subclass)[name])
            if is_librarys and (switch := _switch(subclass, owner, name, mends)):
                setattr(subclass, name, switch)

    def __init_subclass__(subclass: type, /, **keywords: object) -> None:
        inherited = super(cls, subclass).__init_subclass__  # type: ignore[arg-type]
        (earlier.__get__(None, subclass) if earlier else inherited)(**keywords)
        _seen.difference_update((id(subclass), name) for name in overridden)
        adopt(subclass)

    for each in _subclasses(cls):
        adopt(each)
    cls.__init_subclass__ = classmethod(__init_subclass__)  # type: ignore[method-assign,assignment]


def _add_base(tensor: type, switches: dict[str, _native.Switch | None]) -> None:
    """c_src/python/old/switch.c says why indexing needs a class of its own."""
    base, get, put = tensor.__mro__[-2], switches.pop("__getitem__"), switches.pop("__setitem__")
    assert get and put
    _native.know_tensors(base)
    added = type(
        "Switches", (_native.indexing_class(base, get, put),), {"__slots__": (), **switches}
    )
    tensor.__bases__ = (added, *tensor.__bases__)


def _hide_from_dir(cls: type, names: Collection[str]) -> None:
    """Libraries fetch all that `dir` lists."""
    today = cls.__dir__

    def __dir__(self: object) -> list[str]:
        own = getattr(self, "__dict__", ())
        return [name for name in today(self) if name not in names or name in own]  # type: ignore[call-arg]

    cls.__dir__ = __dir__  # type: ignore[method-assign,assignment]


def install(
    cls: type, owner: str, mends: Iterable[tuple[str, Mend]], absent: Collection[str]
) -> None:
    by_name: dict[str, list[Mend]] = {name: [] for name in absent}
    for name, mend in mends:
        names = [name]
        if name == "*" and isinstance(mend, Wrap):
            found = (n for n in dir(cls) if n not in mend.but)
            names = [n for n in found if meaning.is_operation(n, getattr(cls, n, None))]
        for each in names:
            by_name.setdefault(each, []).append(mend)
    if owner == "torch.Tensor":
        wanted = [name for name in _NOT_ASSIGNABLE if name in by_name or name != "__class__"]
        if (id(cls), "__getitem__") not in _seen:
            _add_base(cls, {n: _switch(cls, owner, n, by_name.pop(n, ())) for n in wanted})
    overridden = {
        name: each
        for name, each in by_name.items()
        if any(isinstance(mend, Wrap) and mend.overrides for mend in each)
        if (id(cls), name) not in _seen
    }
    if added := {name for name in by_name if not hasattr(cls, name)}:
        _hide_from_dir(cls, added)
    for name, its_mends in by_name.items():
        if switch := _switch(cls, owner, name, its_mends):
            setattr(cls, name, switch)
    if overridden:
        _follow_overrides(cls, owner, overridden)
