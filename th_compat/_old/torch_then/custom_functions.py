"""Wraps the `forward` and the `backward` that the program's autograd Functions define."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from th_compat._old.rule import Function


def wrap_methods(cls: type, **wrappers: Function) -> None:
    """Each wrapper is called with the method first. It also gets a static method's `ctx`."""

    def wrapped(method: Function, wrapper: Function) -> Function:
        return functools.wraps(method)(lambda *given, **named: wrapper(method, *given, **named))

    for name, wrapper in wrappers.items():
        method = vars(cls).get(name)
        if isinstance(method, staticmethod):
            setattr(cls, name, staticmethod(wrapped(method.__func__, wrapper)))
        elif callable(method):
            setattr(cls, name, wrapped(method, wrapper))


def as_tuple(result: object) -> Sequence[object]:
    return result if isinstance(result, tuple) else (result,)
