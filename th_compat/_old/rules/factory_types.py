"""Factories gave the default type, and now take it from their arguments."""

from __future__ import annotations

import math

from th_compat._old.conditions import Kind, any_argument, argument, omits
from th_compat._old.releases import until
from th_compat._old.rule import Rule
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
ranges = rule.change(until("0.4.0"), "`torch.arange` gave floats.", silent=True)
integers = rule.change(until("0.4"), "`torch.randint` gave floats.", silent=True)
full = rule.change(until("1.5"), "`torch.full` gave floats.", silent=True)

doubles = rule.change(
    until("1.4"), "A list of NumPy's doubles gave a float tensor.", silent=True
).by_result()
steps = rule.change(
    until("0.3"), "`arange` with a fractional step could give one more element.", silent=True
)

_UNTYPED = omits("dtype") & omits("out")


@ranges.wraps("torch.arange", when=_UNTYPED)
@integers.wraps("torch.randint", when=_UNTYPED)
@full.wraps("torch.full", when=_UNTYPED & ~argument(1, Kind.FRACTION, "fill_value"))
def of_floats(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, **keywords | {"dtype": torch.get_default_dtype()})


@ranges.wraps("torch.arange", when=any_argument(Kind.TENSOR))
def of_numbers(today: Today, *bounds: object, **keywords: object) -> Tensor:
    return today(*(b.item() if isinstance(b, torch.Tensor) else b for b in bounds), **keywords)


def _has_doubles(values: object) -> bool:
    """In an array or a tensor, that is."""
    if isinstance(values, list | tuple):
        return any(map(_has_doubles, values))
    return not isinstance(values, float) and str(getattr(values, "dtype", "")).endswith("float64")


@doubles.wraps(
    "torch.tensor torch.as_tensor",
    when=argument(0, Kind.SEQUENCE | Kind.NUMPY_FLOAT) & omits("dtype", 1),
)
def of_python_floats(today: Today, data: object, **keywords: object) -> Tensor:
    """NumPy's double is a subclass of Python's float, and counted as one."""
    result = today(data, **keywords)
    if result.dtype is not torch.float64 or _has_doubles(data):
        return result
    doubles.note()
    return today(data, **keywords | {"dtype": torch.get_default_dtype()})


@steps.wraps("torch.arange", when=argument(2, Kind.FRACTION, "step"))
def by_remainder(today: Today, start: float, end: float, step: float, **keywords: object) -> Tensor:
    count = int((end - start) / step + bool(math.fmod(end - start, step)))
    return today(start, start + (count - 0.5) * step, step, **keywords)
