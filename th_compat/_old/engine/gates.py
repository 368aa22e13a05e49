"""Puts the wrappers of the changes around a function, each only where its condition holds."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from types import FunctionType

from th_compat import _native
from th_compat._old import journal
from th_compat._old.conditions import ALWAYS, Answer, Call, Kind
from th_compat._old.rule import Change, Function, Wrap

Step = tuple[Change, Wrap]

_KINDS = {
    "builtins.bool": Kind.BOOL, "builtins.int": Kind.INT, "builtins.float": Kind.FLOAT,
    "builtins.str": Kind.TEXT, "builtins.list": Kind.LIST, "builtins.tuple": Kind.TUPLE,
    "builtins.NoneType": Kind.NONE, "numpy.ndarray": Kind.ARRAY, "numpy.bool": Kind.NUMPY_INT,
    "numpy.integer": Kind.NUMPY_INT, "numpy.floating": Kind.NUMPY_FLOAT,
    "torch.bool": Kind.BOOL_TENSOR, "torch.uint8": Kind.BYTE_TENSOR,
    **{f"torch.int{bits}": Kind.SIGNED_TENSOR for bits in (8, 16, 32, 64)},
}  # fmt: skip


def _kind_of(description: object) -> Kind:
    """c_src/python/old/gate.c describes a value by its class, its dtype or its items."""
    if isinstance(description, type):
        names = (f"{each.__module__}.{each.__name__}" for each in description.__mro__)
        return next((_KINDS[name] for name in names if name in _KINDS), Kind.OTHER)
    if isinstance(description, tuple):
        return Kind.TUPLE
    return _KINDS.get(str(description), Kind.FLOAT_TENSOR)


def _call_of(signature: tuple[object, ...]) -> Call:
    count = next((n for n, each in enumerate(signature) if isinstance(each, str)), len(signature))
    named = zip(signature[count::2], signature[count + 1 :: 2], strict=True)
    return Call(
        tuple(map(_kind_of, signature[:count])),
        {str(name): _kind_of(each) for name, each in named},
        tuple(_kind_of(item) for each in signature if isinstance(each, tuple) for item in each),
    )


def _applied(step: Step, answer: Answer, rest: Function) -> Function:
    change, wrap = step
    assert wrap.function
    wrapped = functools.partial(wrap.function, rest)
    is_noted = journal.is_kept and not change.notes_itself
    test = None if isinstance(answer, bool) else answer

    def tested(*arguments: object, **keywords: object) -> object:
        if test and not test(*arguments, **keywords):
            return rest(*arguments, **keywords)
        if is_noted:
            change.note()
        return wrapped(*arguments, **keywords)

    return tested if test or is_noted else wrapped


def chain(today: Function, steps: Sequence[Step]) -> Function:
    """The first step is the outermost. Each condition sees what the steps before it pass on."""
    if steps and steps[0][1].when is ALWAYS:
        return _applied(steps[0], True, chain(today, steps[1:]))
    return _Gate(today, steps) if steps else today


class _Gate(_native.Gate):
    def __init__(self, today: Function, steps: Sequence[Step]) -> None:
        self._today, self._steps = today, steps
        self._after = functools.cache(lambda index: chain(today, steps[index + 1 :]))
        if not steps or steps[0][1].when is ALWAYS:
            self._only_plan = chain(today, steps)

    def _plan(self, signature: tuple[object, ...]) -> Function:
        call = _call_of(signature)
        for index, step in enumerate(self._steps):
            if answer := step[1].when.answer(call):
                return _applied(step, answer, self._after(index))
        return self._today


class OldFunction(_Gate):
    """What the program holds. It passes for today's function, except in a pickle."""

    def __init__(self, today: Function, steps: Sequence[Step], pickled: object) -> None:
        super().__init__(today, steps)
        functools.update_wrapper(self, today, updated=())
        self._binds = isinstance(today, FunctionType) or hasattr(today, "__objclass__")
        self._pickled = pickled

    def __getattr__(self, name: str) -> object:
        return getattr(vars(self)["_today"], name)

    def __repr__(self) -> str:
        return repr(self._today)

    def __eq__(self, other: object) -> bool:
        return self._today == (other._today if isinstance(other, OldFunction) else other)

    def __hash__(self) -> int:
        return hash(self._today)

    def __reduce__(self) -> object:  # type: ignore[override]
        return self._pickled
