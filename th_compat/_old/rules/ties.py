"""Where a function has a corner, the gradient went another way."""

from __future__ import annotations

import math
from collections.abc import Callable

from th_compat._old.conditions import Kind, argument, holds, omits, passes, tensor_that
from th_compat._old.releases import between, until
from th_compat._old.rule import Function, Rule, functional, in_place, layers, new
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then.results import with_gradient_of

rule = Rule(__name__)
extremes = rule.change(
    until("1.5"), "Each element that tied for `max()` got the whole gradient.", silent=True
)
first = rule.change(
    between("1.6", "1.6"), "The first element that tied for `max()` got the gradient.", silent=True
)
pairs = rule.change(until("1.9"), "At a tie in `max(a, b)`, `b` got the gradient.", silent=True)
places = rule.change(
    between("1.0", "1.5"),
    "On the CPU, `max` along a dimension chose the last of equals.",
    silent=True,
)
indices = rule.change(
    between("1.0", "1.6"), "On the CPU, `argmax` chose the last of equals.", silent=True
)
norms = rule.change(
    until("1.7"), "Each tie in the infinity norm got the whole gradient.", silent=True
)
corners = rule.change(
    between("1.6", "1.13", "torch 2.13"),
    "At -3 and 3, `hardswish` had its curve's slope.",
    silent=True,
)
bounds = rule.change(
    until("1.13", "torch 2.16"), "`clamp` gave the gradient to an element on a bound.", silent=True
)
one_bound = rule.change(
    until("0.3"), "`clamp` with one bound gave no gradient to an element on it.", silent=True
)

_CLAMPS = "clamp clip clamp_min clamp_max"
_LEARNS = tensor_that(lambda tensor: tensor.requires_grad and torch.is_grad_enabled())
_OF_ALL = omits("dim", 1) & ~passes("other") & _LEARNS


@extremes.wraps(new("max min median"), when=_OF_ALL)
def to_every_tie(today: Today, input: Tensor, **keywords: object) -> Tensor:
    extreme = today(input, **keywords)
    return with_gradient_of(extreme, torch.where(input == extreme, input, 0).sum())


@first.wraps(new("max min median"), when=_OF_ALL)
def to_the_first(today: Today, input: Tensor, **keywords: object) -> Tensor:
    return input.take((input == today(input, **keywords)).flatten().byte().argmax())


@pairs.by_result().wraps(new("max min maximum minimum"), when=argument(1, Kind.TENSOR, "other"))
def to_the_second(today: Today, input: Tensor, other: Tensor, **keywords: object) -> Tensor:
    result = today(input, other, **keywords)
    if not result.requires_grad:
        return result
    pairs.note()
    return torch.where(result == other, other.to(result), result)


@one_bound.wraps(new("clamp"), when=(omits("min", 1) | omits("max", 2)) & _LEARNS)
def not_on_the_bound(
    today: Today, input: Tensor, min: float | None = None, max: float | None = None
) -> Tensor:
    result = today(input, min, max)
    return torch.where(input.eq(min or max or 0), result.detach(), result)


@bounds.wraps(new(_CLAMPS), when=_LEARNS)
def also_on_a_bound(today: Today, input: Tensor, *limits: object, **keywords: object) -> Tensor:
    result = today(input, *limits, **keywords)
    return torch.where(result == input, input, result)


@bounds.wraps(in_place(_CLAMPS), when=_LEARNS)
def in_its_place(today: Today, input: Tensor, *limits: object, **keywords: object) -> Tensor:
    result = today(input.clone(), *limits, **keywords)
    return input.copy_(torch.where(result == input, input, result))


_ON_CPU = tensor_that(lambda tensor: tensor.is_cpu and tensor.dim() and tensor.is_contiguous())


@places.wraps(new("max min"), when=argument(1, Kind.INT, "dim") & omits("out") & _ON_CPU)
def last_of_equals(
    today: Callable[..., tuple[Tensor, Tensor]], input: Tensor, dim: int, keepdim: bool = False
) -> object:
    found = today(input.flip(dim), dim, keepdim)
    named_pair: Function = type(found)
    return named_pair((found[0], input.size(dim) - 1 - found[1]))


@indices.wraps(new("argmax argmin"), when=_ON_CPU)
def last_place(
    today: Today, input: Tensor, dim: int | None = None, keepdim: bool = False
) -> Tensor:
    values, axis = (input.reshape(-1), 0) if dim is None else (input, dim)
    return values.size(axis) - 1 - today(values.flip(axis), dim, keepdim and dim is not None)


@norms.wraps(new("norm"), when=_LEARNS & holds(lambda x, p=2, *_, **__: p == math.inf))
def infinity_norm(
    today: Today, input: Tensor, p: float, dim: int | None = None, keepdim: bool = False
) -> Tensor:
    sizes = input.abs()
    ties = torch.where(sizes == today(input, p, dim, True), sizes, 0)
    return with_gradient_of(today(input, p, dim, keepdim), ties.sum(dim, keepdim))


@corners.wraps(functional("hardswish"), when=_LEARNS, used_by=layers("Hardswish"))
def hardswish(today: Today, input: Tensor, inplace: bool = False) -> Tensor:
    source = input.clone() if inplace else input
    result = torch.where(source.abs() == 3, source * (source + 3) / 6, today(source))
    return input.copy_(result) if inplace else result
