"""The subclasses that the program gets in place of the classes that a change extends."""

from __future__ import annotations

import abc
import copyreg
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import ClassMethodDescriptorType, FunctionType, ModuleType

from th_compat._old.engine.gates import Step, chain
from th_compat._old.rule import Function

_TODAY, _PICKLED = "_th_compat_today", "_th_compat_pickled"


def todays_class(cls: type) -> type:
    today: type = vars(cls).get(_TODAY, cls)
    return today


class OldClass(abc.ABCMeta):  # so that a program can mix abstract classes in
    """In tests of type, an old class and today's are the same, since libraries make today's."""

    def __instancecheck__(cls, value: object) -> bool:
        today = todays_class(cls)
        return super().__instancecheck__(value) if today is cls else isinstance(value, today)

    def __subclasscheck__(cls, other: type) -> bool:
        today = todays_class(cls)
        if today is cls:
            return super().__subclasscheck__(other)
        # An abstract class asks each of its subclasses, and so would ask this one again.
        return type.__subclasscheck__(today, other)

    def __eq__(cls, other: object) -> bool:
        return isinstance(other, type) and todays_class(cls) is todays_class(other)

    def __hash__(cls) -> int:
        return type.__hash__(todays_class(cls))


@functools.cache
def _metaclass(todays: type) -> type:
    made = OldClass if issubclass(OldClass, todays) else type("OldClass", (OldClass, todays), {})
    copyreg.pickle(made, lambda cls: vars(cls).get(_PICKLED, cls.__qualname__))
    return made


def _seeing(function: FunctionType, old_module: Callable[[ModuleType], object]) -> Function:
    """A copy of a library's function for which the modules that it names are the old ones."""
    names = {
        name: old_module(value) if isinstance(value, ModuleType) else value
        for name, value in function.__globals__.items()
    }
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _method(
    old: type, name: str, steps: Sequence[Step], old_module: Callable[[ModuleType], object]
) -> object:
    today = todays_class(old)
    found = inspect.getattr_static(today, name, None)
    is_of_class = isinstance(found, classmethod | ClassMethodDescriptorType)

    def inherited(*arguments: object, **keywords: object) -> object:
        if is_of_class:
            return getattr(super(old, arguments[0]), name)(*arguments[1:], **keywords)
        return getattr(today, name)(*arguments, **keywords)

    wrappers = [step for step in steps if step[1].function]
    sees_old = len(wrappers) < len(steps)
    run = chain(_seeing(getattr(today, name), old_module) if sees_old else inherited, wrappers)

    @functools.wraps(getattr(today, name, inherited))
    def method(*arguments: object, **keywords: object) -> object:
        return run(*arguments, **keywords)

    if isinstance(found, staticmethod):
        return staticmethod(method)
    return classmethod(method) if is_of_class else method


def derive(
    today: type,
    methods: Mapping[str, Sequence[Step]],
    pickled: object,
    old_module: Callable[[ModuleType], object],
) -> type:
    looks = {name: getattr(today, name) for name in ("__module__", "__qualname__", "__doc__")}
    members = {**looks, _TODAY: today, _PICKLED: pickled}
    old: type = _metaclass(type(today))(today.__name__, (today,), members)
    if hasattr(today, "__parameters__"):  # so that `Sampler[int]` stays valid
        old.__parameters__ = today.__parameters__  # type: ignore[attr-defined]
    for name, steps in methods.items():
        setattr(old, name, _method(old, name, steps, old_module))
    return old
