"""Random numbers, from the device's default generator."""

import math
from typing import Any

import torch
from torch import Tensor

from th_compat._bridge.cuda.kernels.common import Kernel, Task, require, without_half


def _unit(like: Tensor) -> Tensor:
    """Doubles in [0, 1)."""
    return torch.rand(like.shape, dtype=torch.float64, device=like.device)


def _standard_normal(like: Tensor) -> Tensor:
    return torch.randn(like.shape, dtype=torch.float64, device=like.device)


def _between(result: Tensor, low: int, high: int) -> Any:
    if low >= high:
        return NotImplemented
    return result.copy_(torch.randint(low, high, result.shape, device=result.device))


def _random(result: Tensor) -> Any:
    """Integers from 0 up, as far as the type holds them all. 64-bit types use `_between`."""
    if result.is_floating_point():
        highest = int(2 / torch.finfo(result.dtype).eps)
    else:
        highest = torch.iinfo(result.dtype).max
    return _between(result, 0, highest + 1)


def _geometric(result: Tensor, p: float) -> Any:
    """`p` is the chance of a failure, as in TH. c_src/thc/dispatch.c has turned THC's into it."""
    if not 0 < p < 1:
        return NotImplemented
    return result.copy_(((-_unit(result)).log1p() / math.log(p)).long() + 1)


def _uniform(result: Tensor, low: float, high: float) -> Any:
    limit = torch.finfo(result.dtype).max / 2
    if -limit <= low <= high <= limit:
        return result.uniform_(low, high)
    return result.copy_(_unit(result) * (high - low) + low)


def _exponential(result: Tensor, rate: float) -> Any:
    return result.copy_((-_unit(result)).log1p() / -rate) if rate > 0 else NotImplemented


def _normal(method: Kernel) -> Kernel:
    return lambda result, mean, deviation: (
        method(result, mean, deviation) if deviation > 0 else NotImplemented
    )


def _bernoulli_each(task: Task, self: Tensor, chances: Tensor) -> Any:
    if self.numel() != chances.numel():
        return NotImplemented
    self.copy_(_unit(self) < chances.reshape(self.shape))
    return []


def _normal_each(task: Task, like: Tensor, mean: Any, deviation: Any) -> Any:
    return [(_standard_normal(like) * deviation + mean).to(task.dtype)]


def _with_means(task: Task, means: Tensor, _: float, deviation: float) -> Any:
    return _normal_each(task, means, means, deviation) if deviation > 0 else NotImplemented


def _with_both(task: Task, means: Tensor, deviations: Tensor) -> Any:
    if means.numel() != deviations.numel():
        return NotImplemented
    return _normal_each(task, means, means, deviations.reshape(means.shape))


def _permutation(task: Task) -> Any:
    if task.first_count <= 0:
        return NotImplemented
    return [torch.randperm(task.first_count, device=task.device).to(task.dtype)]


def _multinomial(task: Task, weights: Tensor) -> Any:
    """torch.multinomial waits for the stream in older releases, and takes 2**24 weights at most."""
    samples, replaces = task.first_count, task.flag
    needed = 1 if replaces else samples
    if weights.dim() > 2 or samples <= 0 or needed > weights.shape[-1]:
        return NotImplemented
    weights = weights.double().contiguous()
    sums = weights.cumsum(-1)
    require((weights >= 0) & sums.isfinite(), "invalid multinomial distribution")
    require((weights > 0).sum(-1) >= needed, "invalid multinomial distribution: too many zeros")
    if replaces:
        draws = (1 - _unit(sums[..., :1].expand(*sums.shape[:-1], samples))) * sums[..., -1:]
        # The sums of a parallel scan can creep upwards over a weight of 0, which must not be drawn.
        steps = sums.masked_fill(weights == 0, 0).cummax(-1).values
        return [torch.searchsorted(steps, torch.minimum(draws, steps[..., -1:]))]
    waits = (-(-_unit(weights)).log1p()).log() - weights.log()  # a race, which the first ones win
    return [waits.masked_fill(weights == 0, math.inf).topk(samples, largest=False).indices]


def _alias_draw(task: Task, self: Tensor, aliases: Tensor, chances: Tensor) -> Any:
    if not aliases.numel() or aliases.numel() != chances.numel():
        return NotImplemented
    slots = torch.randint(aliases.numel(), self.shape, device=task.device)
    self.copy_(
        torch.where(_unit(self) < without_half(chances).take(slots), slots, aliases.take(slots))
    )
    return []


WRITTEN: dict[str, Kernel] = {
    "random": _random,
    "clampedRandom": _between,
    "cappedRandom": _between,
    "geometric": _geometric,
    "bernoulli": lambda result, p: result.bernoulli_(p) if 0 <= p <= 1 else NotImplemented,
    "uniform": _uniform,
    "exponential": _exponential,
    "normal": _normal(Tensor.normal_),
    "logNormal": _normal(Tensor.log_normal_),
    "cauchy": lambda result, median, sigma: result.copy_(
        ((_unit(result) - 0.5) * math.pi).tan() * sigma + median
    ),
}
COMPUTED: dict[str, Kernel] = {
    **{f"bernoulli_{kind}Tensor": _bernoulli_each for kind in ("", "Float", "Double")},
    "normal_means": _with_means,
    "normal_stddevs": lambda task, spreads, mean: _normal_each(task, spreads, mean, spreads),
    "normal_means_stddevs": _with_both,
    "randperm": _permutation,
    "multinomial": _multinomial,
    "multinomialAliasDraw": _alias_draw,
}
