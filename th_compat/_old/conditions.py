"""When a change applies to a call. The runner and the doctor ask the same condition.

Both describe a call by the kinds of its arguments. The runner knows each kind, and asks once for
each combination. The doctor knows only what the source shows.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from th_compat._old.today import Tensor


class Kind(enum.Flag):
    """What a value may be. Several flags mean that it is one of them."""

    BOOL_TENSOR = enum.auto()
    BYTE_TENSOR = enum.auto()
    SIGNED_TENSOR = enum.auto()
    FLOAT_TENSOR = enum.auto()  # or complex
    BOOL = enum.auto()
    INT = enum.auto()
    FLOAT = enum.auto()
    NUMPY_INT = enum.auto()
    NUMPY_FLOAT = enum.auto()
    ARRAY = enum.auto()
    NONE = enum.auto()
    TEXT = enum.auto()
    LIST = enum.auto()
    TUPLE = enum.auto()
    OTHER = enum.auto()

    INTEGER_TENSOR = BYTE_TENSOR | SIGNED_TENSOR
    TENSOR = BOOL_TENSOR | INTEGER_TENSOR | FLOAT_TENSOR
    WHOLE = BOOL | INT | NUMPY_INT
    FRACTION = FLOAT | NUMPY_FLOAT
    NUMBER = WHOLE | FRACTION
    SEQUENCE = LIST | TUPLE
    UNKNOWN = TENSOR | NUMBER | ARRAY | NONE | TEXT | SEQUENCE | OTHER


class Call(NamedTuple):
    """A method's or an operator's first argument is its object."""

    arguments: tuple[Kind, ...]
    keywords: Mapping[str, Kind]
    in_tuples: tuple[Kind, ...] = ()  # the items of the short tuples among the arguments
    is_complete: bool = True  # false if `*` or `**` may add more


# Where the kinds do not decide, the answer is a test of the real arguments. To the doctor, that
# means "unknown".
Test = Callable[..., object]
Answer = bool | Test


class Condition:
    def __init__(self, answer: Callable[[Call], Answer]) -> None:
        self.answer = answer

    def __and__(self, other: Condition) -> Condition:
        def answer(call: Call) -> Answer:
            first, second = self.answer(call), other.answer(call)
            if isinstance(first, bool):
                return first and second
            if isinstance(second, bool):
                return second and first
            return lambda *given, **named: first(*given, **named) and second(*given, **named)

        return Condition(answer)

    def __invert__(self) -> Condition:
        def answer(call: Call) -> Answer:
            test = self.answer(call)
            return not test if isinstance(test, bool) else lambda *a, **k: not test(*a, **k)

        return Condition(answer)

    def __or__(self, other: Condition) -> Condition:
        return ~(~self & ~other)


ALWAYS = Condition(lambda call: True)


def _unknown(*arguments: object, **keywords: object) -> bool:
    raise AssertionError("only source leaves a kind unknown")


def _some(kinds: Iterator[Kind], wanted: Kind, is_complete: bool) -> Answer:
    possible = [each for each in kinds if each & wanted]
    if any(each in wanted for each in possible):
        return True
    return _unknown if possible or not is_complete else False


def argument(position: int | None, kind: Kind, *names: str) -> Condition:
    """The argument at this position, or with one of these names, is of a kind."""

    def answer(call: Call) -> Answer:
        found = [] if position is None else list(call.arguments[position : position + 1])
        found += [call.keywords[name] for name in names if name in call.keywords]
        return _some(iter(found), kind, call.is_complete or bool(found))

    return Condition(answer)


def any_argument(kind: Kind) -> Condition:
    """Some argument, or an item of a tuple such as the index in `x[i, mask]`, is of a kind."""

    def answer(call: Call) -> Answer:
        kinds = (*call.arguments, *call.keywords.values(), *call.in_tuples)
        return _some(iter(kinds), kind, call.is_complete)

    return Condition(answer)


def passes(*names: str, position: int | None = None) -> Condition:
    return argument(position, Kind.UNKNOWN, *names)


def omits(name: str, position: int | None = None) -> Condition:
    """An argument that is None counts as left out."""
    return ~argument(position, Kind.UNKNOWN & ~Kind.NONE, name)


def at_least(count: int) -> Condition:
    """So many arguments are passed by position."""
    return passes(position=count - 1)


def holds(test: Test) -> Condition:
    """A test of the arguments' values. It runs at each call that the other conditions let by."""
    return Condition(lambda call: test)


def tensor_that(test: Callable[[Tensor], object]) -> Condition:
    """The first argument is a tensor that passes a test."""
    return argument(0, Kind.TENSOR) & holds(lambda tensor, /, *rest, **named: test(tensor))
