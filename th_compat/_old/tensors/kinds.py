"""Tells the tensors of torch 0.3 from its Variables, which are one class today.

A Variable is a tensor that requires a gradient, is a Parameter, or bears a mark. Each operation
passes the highest kind among its arguments on to its results.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from torch import Tensor
from torch.nn import Parameter

from th_compat._old import settings

HAS_VARIABLES = settings.current().era == "0.3"
PLAIN, VARIABLE, VOLATILE = range(3)
MARK = "_th_compat_kind"
_SEQUENCES, _NUMBERS = (tuple, list), {int, float, bool}


def kind_of(tensor: Tensor) -> int:
    mark: int = getattr(tensor, MARK, PLAIN)
    return mark or int(tensor.requires_grad or type(tensor) is Parameter)


def holds_tensors(value: Any) -> bool:
    """Whether it is a list or tuple of tensors, or of more of those. Its first item decides."""
    if not isinstance(value, _SEQUENCES) or not value:
        return False
    first = value[0]
    return isinstance(first, Tensor) or (type(first) is tuple and holds_tensors(first))


def highest_kind(values: Iterable[Any], highest: int = PLAIN) -> int:
    for value in values:
        if type(value) in _NUMBERS:
            continue
        if isinstance(value, Tensor):
            kind = getattr(value, MARK, PLAIN) or kind_of(value)
            highest = kind if kind > highest else highest
        elif holds_tensors(value):
            highest = highest_kind(value, highest)
    return highest


def mark(tensor: Tensor, kind: int) -> Tensor:
    if HAS_VARIABLES and (
        kind != VARIABLE or type(tensor) is not Parameter or MARK in vars(tensor)
    ):
        setattr(tensor, MARK, kind)
    return tensor


def as_variable(value: Any, kind: int) -> Any:
    """Mark what torch hands to the program. It gets an alias, since others may hold the tensor."""
    if type(value) is tuple:
        return tuple(as_variable(each, kind) for each in value)
    if HAS_VARIABLES and isinstance(value, Tensor) and not kind_of(value):
        return mark(value.detach(), kind)
    return value


def as_plain(value: Any) -> Any:
    """A Variable's tensor, in torch 0.3. Changes to it are hidden from autograd, as they were."""
    return value.data if HAS_VARIABLES and isinstance(value, Tensor) else value
