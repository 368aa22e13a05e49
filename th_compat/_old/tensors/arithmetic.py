"""Arithmetic on integers and masks, and on tensors whose shapes do not broadcast."""

from __future__ import annotations

import math
import numbers
import operator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.kinds import HAS_VARIABLES
from th_compat._old.tensors.operations import Function, mends, with_in_place

INTEGERS = frozenset({torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64})
_COMPARISONS = "eq ne lt le gt ge"
_BINARY = f"add sub mul div pow fmod remainder and or xor {_COMPARISONS}"


def _is_integer(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype in INTEGERS


def _is_whole(value: Any) -> bool:
    return _is_integer(value) or isinstance(value, numbers.Integral)


def _truncated(value: Any, leader: Tensor) -> Any:
    """A number, or a tensor without dimensions, took the type of the tensor beside it."""
    if isinstance(value, Tensor):
        is_number = not value.dim() and leader.dim() and value.is_floating_point()
        return value.detach().to(leader.dtype) if is_number else value
    if isinstance(value, float | np.floating) and math.isfinite(value):
        note(rules.INTEGER_ARITHMETIC)
        return int(value)
    return value


# Mends wrap those before them, so a call meets them from the last of this file to the first.


def _divide(today: Function, left: Any, right: Any, in_place: bool, **keywords: Any) -> Any:
    if keywords or not (_is_whole(left) and _is_whole(right)):
        return today(left, right, **keywords)
    note(rules.INTEGER_ARITHMETIC)
    return (Tensor.div_ if in_place else torch.div)(left, right, rounding_mode="trunc")


@mends("div")
def _div(today: Function, input: Any, other: Any, **keywords: Any) -> Any:
    return _divide(today, input, other, False, **keywords)


@mends("div_")
def _div_in_place(today: Function, input: Any, other: Any, **keywords: Any) -> Any:
    return _divide(today, input, other, True, **keywords)


@mends("floordiv")
def _floordiv(today: Function, left: Any, right: Any) -> Any:
    """torch 0.4's `//` rounded toward zero."""
    if all(isinstance(each, Tensor | numbers.Real) for each in (left, right)):
        return torch.div(left, right, rounding_mode="trunc")
    return today(left, right)


@mends(with_in_place("add sub"))
def _add_multiple(today: Function, input: Any, *others: Any, **keywords: Any) -> Any:
    """`add(x, factor, y)`, which today's torch warns of."""
    if len(others) == 2:
        return today(input, others[1], alpha=others[0], **keywords)
    return today(input, *others, **keywords)


@mends(with_in_place("addcmul addcdiv"))
def _add_product(today: Function, input: Any, *others: Any, **keywords: Any) -> Any:
    if len(others) == 3:
        return today(input, *others[1:], value=others[0], **keywords)
    return today(input, *others, **keywords)


@mends(with_in_place("addmm addmv addr addbmm baddbmm"))
def _add_to_product(today: Function, *operands: Any, **keywords: Any) -> Any:
    """`addmm(beta, m, alpha, a, b)`, or the same with `beta` alone."""
    factors = [each for each in operands if not isinstance(each, Tensor)]
    keywords |= zip(("beta", "alpha"), factors, strict=False)
    return today(*(each for each in operands if isinstance(each, Tensor)), **keywords)


@mends(with_in_place(f"{_BINARY} clamp") + " floordiv")
def _keep_integers(today: Function, *operands: Any, **keywords: Any) -> Any:
    for name in ("value", "other", "exponent") if keywords else ():
        if name in keywords:
            operands = (*operands, keywords.pop(name))
    # The first tensor that has dimensions decided the type.
    leader = max(operands, key=lambda each: bool(each.dim()) if isinstance(each, Tensor) else -1)
    if _is_integer(leader):
        operands = tuple(_truncated(each, leader) for each in operands)
        keywords = {name: _truncated(each, leader) for name, each in keywords.items()}
    return today(*operands, **keywords)


@mends(f"{_COMPARISONS} any all isnan isinf isfinite isclose")
def _give_bytes(today: Function, *operands: Any, **keywords: Any) -> Any:
    result = today(*operands, **keywords)
    if isinstance(result, Tensor) and result.dtype is torch.bool:
        note(rules.BYTE_MASKS)
        return result.view(torch.uint8)
    return result


@mends("invert")
def _invert(today: Function, mask: Tensor) -> Any:
    if mask.dtype is torch.uint8:
        note(rules.BYTE_MASKS)
        return 1 - mask
    return today(mask)


def as_mask(value: Any) -> Any:
    """Today's form of a mask."""
    return value.bool() if isinstance(value, Tensor) and value.dtype is torch.uint8 else value


@mends(with_in_place("masked_fill masked_scatter") + " masked_select")
def _take_byte_mask(today: Function, input: Tensor, mask: Any, *rest: Any, **keywords: Any) -> Any:
    if HAS_VARIABLES and not broadcasts(input, mask):
        mask = paired_with(input, mask)
    return today(input, as_mask(mask), *rest, **keywords)


@mends(with_in_place("index_put"))
def _put(today: Function, input: Tensor, indices: Any, *rest: Any, **keywords: Any) -> Any:
    return today(input, tuple(map(as_mask, indices)), *rest, **keywords)


@mends("where")
def _where(today: Function, *operands: Any, **keywords: Any) -> Any:
    """The method's mask is its second argument, and the function's is its first."""
    place = int(getattr(today, "__objclass__", None) is not None)
    masked = [as_mask(each) if index == place else each for index, each in enumerate(operands)]
    keywords = {k: as_mask(each) if k == "condition" else each for k, each in keywords.items()}
    return today(*masked, **keywords)


def broadcasts(left: Tensor, right: Tensor) -> bool:
    sizes = zip(reversed(left.shape), reversed(right.shape), strict=False)
    return all(a == b or 1 in (a, b) for a, b in sizes)


def expands_to(shape: torch.Size, value: Tensor) -> bool:
    sizes = zip(reversed(shape), reversed(value.shape), strict=False)
    return value.dim() <= len(shape) and all(b in (a, 1) for a, b in sizes)


def paired_with(leader: Tensor, value: Tensor) -> Tensor:
    """Give a tensor the leader's shape, if it has as many elements."""
    if value.numel() != leader.numel():
        return value
    note(rules.SAME_COUNT)
    return value.reshape(leader.shape)


def _pair_up(fits: Function, today: Function, first: Any, *others: Any, **keywords: Any) -> Any:
    def paired(each: Any) -> Any:
        is_odd = isinstance(each, Tensor) and each.shape != first.shape and not fits(first, each)
        return paired_with(first, each) if is_odd else each

    if not isinstance(first, Tensor):
        return today(first, *others, **keywords)
    return today(first, *map(paired, others), **{k: paired(v) for k, v in keywords.items()})


_PAIRING = f"{_BINARY} atan2 lerp addcmul addcdiv"


@mends(f"{_PAIRING} max min dist", HAS_VARIABLES)
def _pair_new(today: Function, /, *operands: Any, **keywords: Any) -> Any:
    return _pair_up(broadcasts, today, *operands, **keywords)


@mends(" ".join(f"{name}_" for name in f"{_PAIRING} copy".split()), HAS_VARIABLES)
def _pair_in_place(today: Function, /, *operands: Any, **keywords: Any) -> Any:
    return _pair_up(lambda first, each: expands_to(first.shape, each), today, *operands, **keywords)


def apart_from(target: Tensor, source: Any) -> Any:
    """A stretch of memory could be moved along itself, as in `frames[:-1] = frames[1:]`."""
    is_moved = (
        isinstance(source, Tensor)
        and source.is_contiguous()
        and source.layout is target.layout is torch.strided
        and source.untyped_storage().data_ptr() == target.untyped_storage().data_ptr()
    )
    return source.clone() if is_moved else source


@mends("copy_")
def _copy(today: Function, target: Tensor, *rest: Any, **keywords: Any) -> Any:
    source = rest[0] if rest else keywords.get("src", keywords.get("other"))
    source = apart_from(target, source)
    return today(target, source, bool(rest[1:] and rest[1]) or keywords.get("non_blocking", False))


_SIGNS = {"truediv": "div", "mod": "remainder", "floordiv": "floordiv"}
_SIGNS |= {name: name for name in "add sub mul pow matmul and or xor lshift rshift".split()}  # noqa: SIM905
# For each operator: the name of its mends, and today's function.
OPERATORS: dict[str, tuple[str, Function]] = {
    **{sign: (name, getattr(operator, f"__{sign}__")) for sign, name in _SIGNS.items()},
    **{
        f"i{sign}": (f"{name}_", getattr(operator, f"__i{sign}__")) for sign, name in _SIGNS.items()
    },
    **{name: (name, getattr(operator, name)) for name in f"{_COMPARISONS} neg invert abs".split()},
    "ifloordiv": ("floordiv", operator.floordiv),  # torch had no `//=` of its own
}
