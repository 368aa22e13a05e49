"""Factories gave the default type, and now take it from their arguments."""

from __future__ import annotations

from th_compat._old.conditions import Kind, any_argument, argument, omits
from th_compat._old.releases import until
from th_compat._old.rule import Rule
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
ranges = rule.change(until("0.4.0"), "`torch.arange` gave floats.", silent=True)
integers = rule.change(until("0.4"), "`torch.randint` gave floats.", silent=True)
full = rule.change(until("1.5"), "`torch.full` gave floats.", silent=True)

_UNTYPED = omits("dtype") & omits("out")


@ranges.wraps("torch.arange", when=_UNTYPED)
@integers.wraps("torch.randint", when=_UNTYPED)
@full.wraps("torch.full", when=_UNTYPED & ~argument(1, Kind.FRACTION, "fill_value"))
def of_floats(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, **keywords | {"dtype": torch.get_default_dtype()})


@ranges.wraps("torch.arange", when=any_argument(Kind.TENSOR))
def of_numbers(today: Today, *bounds: object, **keywords: object) -> Tensor:
    return today(*(b.item() if isinstance(b, torch.Tensor) else b for b in bounds), **keywords)
