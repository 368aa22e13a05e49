"""What `rand`, `randn`, `randint` and their kin made of a seed, from torch 0.3 on."""

from __future__ import annotations

import math
from types import ModuleType

from th_compat._old.conditions import holds, omits, tensor_that
from th_compat._old.releases import until
from th_compat._old.rule import Rule
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then.streams import doubles, is_strided, kernel, one_by_one, words

rule = Rule(__name__)
pairs = rule.change(until("0.3"), "Normal numbers were drawn in pairs, not in blocks.", silent=True)
chances = rule.change(until("0.4"), "`bernoulli` of a tensor drew doubles.", silent=True)
order = rule.change(
    until("1.4"), "Random numbers filled a tensor by index, whatever its strides.", silent=True
).by_result()
uniform_order = rule.change(until("1.5"), "`uniform_` filled a tensor by index.", silent=True)
geometric = rule.change(until("1.5"), "`geometric_` took the chance of a failure.", silent=True)
ranges = rule.change(until("1.13"), "`randint` drew 32 bits for a range below 2**32.", silent=True)
truncated = rule.change(
    until("1.13"), "`trunc_normal_` drew one uniform number for each element.", silent=True
)

_BLOCK = 16  # today's `normal_` takes smaller tensors in pairs too
_WIDE_RANGE = 2**28  # from here on, today's `random_` draws 64 bits
_NORMALS = "normal.Tensor_Tensor normal.Tensor_float normal.float_Tensor"

kernel(pairs, "normal_", lambda tensor, *_, **__: tensor.numel() >= _BLOCK)(one_by_one)
kernel(
    order,
    "normal_ log_normal_ exponential_ cauchy_ random_ random_.from random_.to",
    is_strided,
)(one_by_one)
kernel(uniform_order, "uniform_ bernoulli_.Tensor", is_strided)(one_by_one)


def _is_real(*arguments: object, **keywords: object) -> bool:
    return all(each.is_floating_point() for each in arguments if isinstance(each, torch.Tensor))


@kernel(pairs, f"{_NORMALS} {_NORMALS.replace(' ', '_out ')}_out", _is_real)
def shifted_normal(
    today: Today,
    mean: Tensor,
    std: Tensor | float = 1.0,
    generator: torch.Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Today's kernels for these do not go through `normal_`."""
    drawn = torch.empty_like(mean + std, memory_format=torch.contiguous_format)
    drawn.normal_(generator=generator).mul_(std).add_(mean)
    return drawn if out is None else out.resize_(drawn.shape).copy_(drawn)


@order.wraps("torch.randn_like", when=tensor_that(is_strided) & omits("memory_format"))
def like_contiguous(today: Today, tensor: Tensor, **keywords: object) -> Tensor:
    order.note()
    return today(tensor, memory_format=torch.contiguous_format, **keywords)


def _are_chances(*tensors: Tensor, **keywords: object) -> bool:
    p = tensors[-1]
    return p.is_cpu and p.is_floating_point() and bool(((p >= 0) & (p <= 1)).all())


@kernel(chances, "bernoulli_.Tensor", _are_chances)
def below_chance(
    today: Today, tensor: Tensor, p: Tensor, generator: torch.Generator | None = None
) -> Tensor:
    return tensor.copy_(doubles(tensor.shape, generator) < p)


@kernel(chances, "bernoulli.out", _are_chances)
def into_out(
    today: Today, p: Tensor, out: Tensor, generator: torch.Generator | None = None
) -> Tensor:
    return out.resize_(p.shape).bernoulli_(p, generator=generator)


@geometric.wraps(
    "torch.Tensor.geometric_", when=holds(lambda tensor, p, **_: tensor.is_cpu and 0 < p < 1)
)
def trials(
    today: Today, tensor: Tensor, p: float, generator: torch.Generator | None = None
) -> Tensor:
    failures = (-doubles(tensor.shape, generator)).log1p_() / math.log(p)
    return tensor.copy_(failures.floor_() + 1)


def _width_of(tensor: Tensor, *bounds: int | None) -> int:
    """That of the range of a call of `random_`, or 0 if the tensor cannot hold the range."""
    low, high = (0, *bounds)[-2:]
    holds_range = tensor.dtype in (torch.int64, torch.float32, torch.float64)
    if low is None or high is None:
        return 0
    fits = holds_range or (tensor.dtype is torch.int32 and -(2**31) <= low < high <= 2**31)
    return high - low if fits else 0


@kernel(ranges, "random_.from random_.to", lambda *a, **_: _WIDE_RANGE <= _width_of(*a) < 2**32)
def from_one_word(
    today: Today, tensor: Tensor, *bounds: int, generator: torch.Generator | None = None
) -> Tensor:
    low, high = (0, *bounds)[-2:]
    return tensor.copy_(words(tensor.numel(), generator).view(tensor.shape) % (high - low) + low)


def truncated_normal(
    tensor: Tensor,
    mean: float,
    std: float,
    a: float,
    b: float,
    generator: torch.Generator | None = None,
) -> Tensor:
    truncated.note()
    scale = std * math.sqrt(2)
    low, high = (math.erf((bound - mean) / scale) for bound in (a, b))
    with torch.no_grad():
        tensor.uniform_(low, high, generator=generator)
        return tensor.erfinv_().mul_(scale).add_(mean).clamp_(a, b)


@truncated.prepares("torch.nn.init")
def truncate_by_inversion(init: ModuleType) -> None:
    vars(init)["_no_grad_trunc_normal_"] = truncated_normal
