"""Tells the tensors of torch 0.3 from its Variables, which are one class today.

A Variable is a tensor that requires a gradient, is a Parameter, or bears a mark. Each operation
passes the highest kind among its arguments on to its results.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, cast

from th_compat._old.rule import Function
from th_compat._old.today import Tensor, nn, torch
from th_compat._old.torch_then.results import holds_tensors, on_each

_Value = TypeVar("_Value")

PLAIN, VARIABLE, VOLATILE = range(3)
MARK = "_th_compat_kind"


def kind_of(tensor: Tensor) -> int:
    mark: int = tensor.__dict__.get(MARK, PLAIN)
    return mark or int(tensor.requires_grad or type(tensor) is nn.Parameter)


def highest_kind(values: Iterable[object], highest: int = PLAIN) -> int:
    for value in values:
        if type(value) is int:  # the commonest, and `isinstance` is slow to say no to a Tensor
            continue
        if isinstance(value, torch.Tensor):
            kind = value.__dict__.get(MARK) or kind_of(value)
            highest = kind if kind > highest else highest
        elif holds_tensors(value):
            highest = highest_kind(value, highest)
    return highest


def present_kind() -> int:
    """The kind of the tensors that torch hands to the program's hooks and methods."""
    return VARIABLE if torch.is_grad_enabled() else VOLATILE


def mark(tensor: Tensor, kind: int) -> Tensor:
    if kind != VARIABLE or type(tensor) is not nn.Parameter or MARK in vars(tensor):
        vars(tensor)[MARK] = kind
    return tensor


def as_variable(value: _Value, kind: int) -> _Value:
    """Mark what torch hands to the program. It gets an alias, since others may hold the tensor."""
    if isinstance(value, tuple) and type(value) is tuple:
        return cast("_Value", tuple(as_variable(each, kind) for each in value))
    if isinstance(value, torch.Tensor) and not kind_of(value):
        return cast("_Value", mark(value.detach(), kind))
    return value


def call_hook(hook: Function, /, *arguments: object) -> object:
    return hook(*as_variable(arguments, present_kind()))


call_hook.__module__ = "th_compat._old.saved"  # a module's hooks are saved with it


def _finished(kind: int, first: object, result: Tensor) -> Tensor:
    if result is first and not (kind and kind_of(result)):
        return result
    if not result.dim():
        result = result.unsqueeze(0)
    if kind and type(result) is not nn.Parameter:
        result.__dict__[MARK] = kind
    return result


def run(
    kind: int, function: Function, arguments: Sequence[object], keywords: Mapping[str, object]
) -> object:
    """Call a function whose results are of a kind, and have a dimension at least."""
    if kind != VOLATILE:
        result = function(*arguments, **keywords)
    else:
        with torch.no_grad():
            result = function(*arguments, **keywords)
    first = arguments[0] if arguments else None
    if isinstance(result, torch.Tensor):
        return _finished(kind, first, result)
    if holds_tensors(result):
        return on_each(result, functools.partial(_finished, kind, first))
    return result
