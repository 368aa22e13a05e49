"""Before torch 0.3, every uniform number came from one word, and all other draws from those."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

from th_compat._old.releases import until
from th_compat._old.rule import Rule
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then.streams import doubles, kernel, words

rule = Rule(__name__)
short = rule.change(until("0.2"), "Every random number was made from 32 bits.", silent=True)

# Where a generator's state keeps the second of a pair of normal numbers, and whether it has one.
_SPARE, _SPARE_OFFSET = struct.Struct("=d8xi"), 5024


def _draws(operator: str, is_valid: Callable[..., bool]) -> Callable[[Today], Today]:
    """The function gets a count, a generator and the operator's numbers, and returns doubles."""

    def applies(tensor: Tensor, *numbers: float, generator: object = None) -> bool:
        takes_type = tensor.is_floating_point() or operator.startswith("bernoulli_")
        return takes_type and is_valid(*numbers)

    def add(draw: Today) -> Today:
        @kernel(short, operator, applies)
        def fill(today: Today, tensor: Tensor, *numbers: float, generator: object = None) -> Tensor:
            source = generator or torch.default_generator
            return tensor.copy_(draw(tensor.numel(), source, *numbers).view(tensor.shape))

        return draw

    return add


@_draws("uniform_", lambda low=0, high=1: low <= high)
def uniform(count: int, source: torch.Generator, low: float = 0, high: float = 1) -> Tensor:
    return words(count, source).double() / 2**32 * (high - low) + low


def _exchange_spare(source: torch.Generator, spare: list[float]) -> list[float]:
    state = source.get_state()
    value, is_there = _SPARE.unpack_from(state.numpy().data, _SPARE_OFFSET)
    _SPARE.pack_into(state.numpy().data, _SPARE_OFFSET, sum(spare), len(spare))
    source.set_state(state)
    return [value] if is_there else []


@_draws("normal_", lambda mean=0, std=1: std >= 0)
def normal(count: int, source: torch.Generator, mean: float = 0, std: float = 1) -> Tensor:
    spare = _exchange_spare(source, [])
    turn, size = doubles(((count - len(spare) + 1) // 2, 2), source).unbind(1)
    angle, radius = 2 * math.pi * turn, (-2 * (1 - size).log()).sqrt()
    fresh = torch.stack([radius * angle.cos(), radius * angle.sin()], 1).view(-1)
    drawn = torch.cat([fresh.new_tensor(spare), fresh])
    _exchange_spare(source, drawn[count:].tolist())
    return drawn[:count] * std + mean


@_draws("log_normal_", lambda mean=1, std=2: std > 0)
def log_normal(count: int, source: torch.Generator, mean: float = 1, std: float = 2) -> Tensor:
    return normal(count, source, mean, std).exp()


@_draws("exponential_", lambda rate=1: rate > 0)
def exponential(count: int, source: torch.Generator, rate: float = 1) -> Tensor:
    return (1 - uniform(count, source)).log() / -rate


@_draws("cauchy_", lambda median=0, sigma=1: sigma > 0)
def cauchy(count: int, source: torch.Generator, median: float = 0, sigma: float = 1) -> Tensor:
    return (math.pi * (uniform(count, source) - 0.5)).tan() * sigma + median


@_draws("bernoulli_.float", lambda p=0.5: 0 <= p <= 1)
def bernoulli(count: int, source: torch.Generator, p: float = 0.5) -> Tensor:
    return uniform(count, source) < p


@kernel(short, "random_", lambda tensor, **_: tensor.dtype in (torch.int64, torch.float64))
def any_word(today: Today, tensor: Tensor, generator: torch.Generator | None = None) -> Tensor:
    return tensor.copy_(words(tensor.numel(), generator).view(tensor.shape))
