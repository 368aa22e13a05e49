"""Integer tensors stayed integers."""

from __future__ import annotations

import math

from th_compat._old.conditions import Kind, any_argument, argument, at_least, holds, omits, passes
from th_compat._old.releases import until
from th_compat._old.rule import Change, Function, Rule, in_place, new, operations, reflected
from th_compat._old.today import Tensor, Today, np, torch
from th_compat._old.torch_then import kinds

rule = Rule(__name__)
division = rule.change(until("1.5"), "`/` on integer tensors dropped the remainder.", silent=True)
scalars = rule.change(
    until("1.2"),
    "A number took the type of an integer tensor, so `x * 1.5` was `x * 1`.",
    silent=True,
).by_result()
quotients = rule.change(until("1.6"), "A number over an integer tensor was whole.", silent=True)
powers = rule.change(
    until("1.5"), "A power of an integer tensor was whole.", silent=True
).by_result()
remainders = rule.change(
    until("1.7"), "A remainder of an integer tensor was whole.", silent=True
).by_result()
bounds = rule.change(
    until("1.11"), "`clamp` cut its bounds for an integer tensor.", silent=True
).by_result()
products = rule.change(until("1.5"), "`addcdiv` took integer tensors.")
shifts = rule.change(until("1.11"), "`<<` and `>>` took float tensors.")
ranges = rule.change(until("1.5"), "`random_` on bytes took a negative bound.")
flooring = rule.change(until("1.12"), "`//` on tensors rounded toward zero.", silent=True)
sums = rule.change(
    until("0.3"), "Sums of integers kept their type, and so overflowed.", silent=True
)

_INTEGERS = Kind.INTEGER_TENSOR | Kind.BOOL_TENSOR
_FRACTIONS = Kind.FRACTION | Kind.FLOAT_TENSOR
_WHOLE = _INTEGERS | Kind.WHOLE
_BOTH_WHOLE = argument(0, _WHOLE, "input") & argument(1, _WHOLE, "other") & omits("rounding_mode")


@division.wraps(new("div"), when=_BOTH_WHOLE)
@flooring.wraps(new("floor_divide"), when=argument(1, Kind.TENSOR | Kind.NUMBER, "other"))
def truncated(today: Today, input: Tensor, other: Tensor, out: Tensor | None = None) -> Tensor:
    return torch.div(input, other, rounding_mode="trunc", out=out)


@division.wraps(in_place("div"), when=_BOTH_WHOLE)
@flooring.wraps(in_place("floor_divide"), when=argument(1, Kind.TENSOR | Kind.NUMBER, "other"))
def truncated_in_place(today: Today, input: Tensor, other: Tensor) -> Tensor:
    return input.div_(other, rounding_mode="trunc")


@quotients.wraps(reflected("div"), when=argument(0, _INTEGERS) & argument(1, Kind.NUMBER))
def number_over_integers(today: Today, tensor: Tensor, number: float) -> Tensor:
    return (number / tensor.double()).to(tensor.dtype)


@flooring.wraps(reflected("floor_divide"), when=argument(1, Kind.NUMBER))
def number_over_tensor(today: Today, tensor: Tensor, number: float) -> Tensor:
    return torch.div(number, tensor, rounding_mode="trunc")


def _rank(value: object) -> int:
    return bool(value.dim()) if isinstance(value, torch.Tensor) else -1


def keeping_integers(change: Change, targets: str) -> None:
    """The first tensor that has dimensions decided the type."""

    def cut(value: object, leader: Tensor) -> object:
        if isinstance(value, torch.Tensor):
            if value.dim() or not leader.dim() or not value.is_floating_point():
                return value
        elif not isinstance(value, float | np.floating) or not math.isfinite(value):
            return value
        change.note()
        return value.detach().to(leader.dtype) if isinstance(value, torch.Tensor) else int(value)

    @change.wraps(targets, when=any_argument(Kind.INTEGER_TENSOR) & any_argument(_FRACTIONS))
    def operation(today: Function, /, *operands: object, **keywords: object) -> object:
        leader = max((*operands, *keywords.values()), key=_rank)
        if not isinstance(leader, torch.Tensor) or leader.is_floating_point():
            return today(*operands, **keywords)
        named = {name: cut(each, leader) for name, each in keywords.items()}
        return today(*(cut(each, leader) for each in operands), **named)


keeping_integers(scalars, operations("add sub mul div floor_divide pow eq ne lt le gt ge"))
keeping_integers(scalars, reflected("add sub mul"))
keeping_integers(powers, reflected("pow"))
keeping_integers(remainders, operations("fmod remainder"))
keeping_integers(bounds, operations("clamp clamp_min clamp_max clip"))


@powers.wraps(
    new("pow"), when=argument(0, Kind.INTEGER_TENSOR) & argument(1, Kind.FRACTION, "exponent")
)
def whole_power(today: Today, input: Tensor, exponent: float) -> Tensor:
    powers.note()
    return today(input.double(), exponent).to(input.dtype)


@sums.wraps(
    new("sum prod cumsum cumprod"), when=argument(0, Kind.INTEGER_TENSOR) & ~passes("dtype")
)
def keep_type(today: Function, input: Tensor, *rest: object, **keywords: object) -> object:
    """A plain tensor's total is a Python number, which did not overflow."""
    result = today(input, *rest, **keywords)
    is_total = not rest and not keywords and not kinds.kind_of(input)
    return result.to(input.dtype) if isinstance(result, torch.Tensor) and not is_total else result


@products.wraps(new("addcdiv"), when=argument(1, Kind.INTEGER_TENSOR) & ~at_least(4))
def add_quotient(
    today: Today, input: Tensor, top: Tensor, bottom: Tensor, value: int = 1
) -> Tensor:
    return input + torch.div(top * int(value), bottom, rounding_mode="trunc")


@shifts.wraps("torch.Tensor.__lshift__", when=argument(0, Kind.FLOAT_TENSOR))
def doubled(today: Today, tensor: Tensor, count: Tensor) -> Tensor:
    return tensor * 2.0**count


@shifts.wraps("torch.Tensor.__rshift__", when=argument(0, Kind.FLOAT_TENSOR))
def halved(today: Today, tensor: Tensor, count: Tensor) -> Tensor:
    return tensor / 2.0**count


@ranges.wraps(
    "torch.Tensor.random_",
    when=argument(0, Kind.BYTE_TENSOR) & at_least(3) & holds(lambda x, low, *_, **__: low < 0),
)
def wrapping(today: Today, tensor: Tensor, *bounds: int, **keywords: object) -> Tensor:
    return tensor.copy_(today(tensor.long(), *bounds, **keywords))
