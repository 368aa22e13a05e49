"""torch.legacy.optim. Each function changes `x` in place, and keeps its history in `state`.

`opfunc(x)` gives the loss and its gradient. Without a `state`, `config` holds the history too.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from th_compat._nn.module import Value

__all__ = [
    "adadelta",
    "adagrad",
    "adam",
    "adamax",
    "asgd",
    "cg",
    "lbfgs",
    "nag",
    "rmsprop",
    "rprop",
    "sgd",
]

Objective = Callable[[Tensor], tuple[float, Tensor]]
Table = dict[str, Value]
Step = tuple[Tensor, float]


def _evaluate(opfunc: Objective, x: Tensor, config: Table) -> tuple[float, Tensor]:
    loss, slope = opfunc(x)
    decay = config.get("weightDecay", 0)
    return loss, slope.add_(x, alpha=decay) if decay else slope


def _history(state: Table, name: str, x: Tensor) -> Tensor:
    if name not in state:
        state[name] = torch.zeros_like(x)
    kept: Tensor = state[name]
    return kept


def _average(state: Table, name: str, decay: float, newest: Tensor) -> Tensor:
    return _history(state, name, newest).mul_(decay).add_(newest, alpha=1 - decay)


def _count(state: Table, name: str) -> int:
    count: int = state.get(name, 0) + 1
    state[name] = count
    return count


def _decayed_rate(config: Table, state: Table) -> Value:
    earlier = _count(state, "evalCounter") - 1
    return config.get("learningRate", 1e-3) / (1 + earlier * config.get("learningRateDecay", 0))


def _scaled(slope: Tensor, factors: Tensor | None) -> Tensor:
    return slope if factors is None else slope * factors


def sgd(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    loss, slope = _evaluate(opfunc, x, config)
    if config.get("weightDecays") is not None:
        slope.add_(config["weightDecays"] * x)
    if momentum := config.get("momentum", 0):
        gain = 1 - float(config.get("dampening", momentum) or 0) if "dfdx" in state else 1
        velocity = _history(state, "dfdx", slope).mul_(momentum).add_(slope, alpha=gain)
        slope = slope.add_(velocity, alpha=momentum) if config.get("nesterov") else velocity
    return x.sub_(
        _scaled(slope, config.get("learningRates")), alpha=_decayed_rate(config, state)
    ), loss


def nag(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    if (momentum := config.get("momentum", 0.9)) <= 0:
        raise ValueError(f"nag needs a positive momentum, not {momentum}")
    velocity = _history(state, "dfdx", x).mul_(momentum)
    loss, slope = _evaluate(opfunc, x.add_(velocity), config)
    step = _scaled(slope, config.get("learningRates")) * _decayed_rate(config, state)
    velocity.sub_(step)
    return x.sub_(step), loss


def adagrad(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    loss, slope = _evaluate(opfunc, x, config)
    spread = _history(state, "paramVariance", slope).addcmul_(slope, slope).sqrt() + 1e-10
    return x.addcdiv_(slope, spread, value=-_decayed_rate(config, state)), loss


def adadelta(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    rho, eps = config.get("rho", 0.9), config.get("eps", 1e-6)
    loss, slope = _evaluate(opfunc, x, config)
    spread = (_average(state, "paramVariance", rho, slope * slope) + eps).sqrt()
    step = (_history(state, "accDelta", slope) + eps).sqrt() / spread * slope
    _average(state, "accDelta", rho, step * step)
    _count(state, "evalCounter")
    return x.sub_(step), loss


def rmsprop(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    loss, slope = _evaluate(opfunc, x, config)
    spread = _average(state, "m", config.get("alpha", 0.99), slope * slope).sqrt()
    spread += config.get("epsilon", 1e-8)
    return x.addcdiv_(slope, spread, value=-config.get("learningRate", 1e-2)), loss


def adam(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    beta1, beta2 = config.get("beta1", 0.9), config.get("beta2", 0.999)
    loss, slope = _evaluate(opfunc, x, config)
    steps = _count(state, "t")
    spread = _average(state, "v", beta2, slope * slope).sqrt() + config.get("epsilon", 1e-8)
    rate = config.get("learningRate", 1e-3) * math.sqrt(1 - beta2**steps) / (1 - beta1**steps)
    return x.addcdiv_(_average(state, "m", beta1, slope), spread, value=-rate), loss


def adamax(opfunc: Objective, x: Tensor, config: Table, state: Table | None = None) -> Step:
    state = config if state is None else state
    beta1, beta2 = config.get("beta1", 0.9), config.get("beta2", 0.999)
    loss, slope = _evaluate(opfunc, x, config)
    peak = (
        _history(state, "u", slope)
        .mul_(beta2)
        .clamp_(min=slope.abs() + config.get("epsilon", 1e-38))
    )
    rate = config.get("learningRate", 2e-3) / (1 - beta1 ** _count(state, "t"))
    return x.addcdiv_(_average(state, "m", beta1, slope), peak, value=-rate), loss


def asgd(
    opfunc: Objective, x: Tensor, config: Table, state: Table | None = None
) -> tuple[Tensor, float, Tensor]:
    state = config if state is None else state
    first_rate, decay = config.setdefault("eta0", 1e-4), config.setdefault("lambda", 1e-4)
    rate = state.get("eta_t", first_rate)
    loss, slope = opfunc(x)
    x.mul_(1 - decay * rate).sub_(slope, alpha=rate)
    mean = _history(state, "ax", x).lerp_(x, state.get("mu_t", 1))
    steps = _count(state, "t")
    state["eta_t"] = first_rate / (1 + decay * first_rate * steps) ** config.setdefault(
        "alpha", 0.75
    )
    state["mu_t"] = 1 / max(1, steps - config.setdefault("t0", 1e6))
    return x, loss, mean


def rprop(
    opfunc: Objective, x: Tensor, config: Table, state: Table | None = None
) -> tuple[Tensor, list[float]]:
    state = config if state is None else state
    losses = []
    for _ in range(config.get("niter", 1)):
        loss, slope = opfunc(x)
        if "delta" not in state:
            state["stepsize"] = torch.full_like(slope, config.get("stepsize", 0.1))
        agreement, sizes = slope * _history(state, "delta", slope), state["stepsize"]
        sizes[agreement > 0] *= config.get("etaplus", 1.2)
        sizes[agreement < 0] *= config.get("etaminus", 0.5)
        sizes.clamp_(config.get("stepsizemin", 1e-6), config.get("stepsizemax", 50))
        x.sub_(state["delta"].copy_(slope.masked_fill_(agreement < 0, 0)).sign() * sizes)
        losses.append(loss)
    return x, losses


def _dot(first: Tensor, second: Tensor) -> float:
    return float(torch.sum(first * second, dtype=torch.float64))


def _lbfgs_direction(slope: Tensor, state: Table, memory: int) -> Tensor:
    """The two-loop recursion, after noting how the last step changed the gradient."""
    steps, changes = state.setdefault("old_dirs", []), state.setdefault("old_stps", [])
    if "g_old" in state:
        step, change = state["d"] * state["t"], slope - state["g_old"]
        if (curvature := _dot(step, change)) > 1e-10:
            steps[:], changes[:] = [*steps, step][-memory:], [*changes, change][-memory:]
            state["Hdiag"] = curvature / _dot(change, change)
    pairs = [(s, y, 1 / _dot(s, y)) for s, y in zip(steps, changes, strict=True)]
    direction, shares = -slope, []
    for step, change, scale in reversed(pairs):
        shares.append(_dot(step, direction) * scale)
        direction.sub_(change, alpha=shares[-1])
    direction *= state.get("Hdiag", 1)
    for step, change, scale in pairs:
        direction.add_(step, alpha=shares.pop() - _dot(change, direction) * scale)
    return direction


def lbfgs(
    opfunc: Objective, x: Tensor, config: Table, state: Table | None = None
) -> tuple[Value, ...]:
    state = config if state is None else state
    if config.get("lineSearch") is not None:
        raise NotImplementedError("lbfgs takes no lineSearch, which never ran in torch.legacy")
    rounds, flat, close = (
        config.get("maxIter", 20),
        config.get("tolFun", 1e-5),
        config.get("tolX", 1e-9),
    )
    loss, slope = opfunc(x)
    losses = [loss]
    _count(state, "funcEval")
    if slope.abs().sum() <= flat:
        return x, losses
    for remaining in reversed(range(rounds)):
        direction = _lbfgs_direction(slope, state, config.get("nCorrection", 100))
        rate = config.get("learningRate", 1)
        if _count(state, "nIter") == 1:
            rate *= min(1, 1 / float(slope.abs().sum()))
        state.update(d=direction, t=rate, g_old=slope.clone())
        descent = _dot(slope, direction)
        x.add_(direction, alpha=rate)
        if not remaining:
            break
        loss, slope = opfunc(x)
        losses.append(loss)
        _count(state, "funcEval")
        stalled = min(-descent, abs(loss - losses[-2]), float(direction.abs().sum()) * rate) < close
        if (
            stalled
            or slope.abs().sum() <= flat
            or len(losses) >= config.get("maxEval", rounds * 1.25)
        ):
            break
    return x, losses, len(losses)


class _Point(NamedTuple):
    """A point on the line that is being searched."""

    at: float
    loss: float
    descent: float  # the slope along the line


def _cubic(point: _Point, other: _Point) -> tuple[float, float, float]:
    """Of the cubic through both points: its two higher terms, and the root of its discriminant."""
    gap, drop = other.at - point.at, point.loss - other.loss
    third = 6 * drop / gap + 3 * (point.descent + other.descent)
    second = -3 * drop - gap * (other.descent + 2 * point.descent)
    square = second**2 - third * point.descent * gap**2
    return third, second, math.sqrt(square) if square >= 0 else math.nan


def _finite_ratio(numerator: float, denominator: float, otherwise: float) -> float:
    ratio = numerator / denominator if denominator else math.nan
    return ratio if math.isfinite(ratio) else otherwise


def _search(
    probe: Callable[[float], _Point], start: _Point, first: float, tries: float, config: Table
) -> tuple[_Point, bool]:
    """Look for a point that meets the Wolfe-Powell conditions, and say whether one was found."""
    rho, sig = config.get("rho", 0.01), config.get("sig", 0.5)
    margin, reach = config.get("int", 0.1), config.get("ext", 3.0)
    point, other, limit = probe(first), start, math.inf
    while True:
        gap = other.at - point.at
        too_far = point.loss > start.loss + point.at * rho * start.descent
        too_far = too_far or point.descent > -sig * start.descent
        if (found := not too_far and point.descent > sig * start.descent) or tries <= 0:
            return point, found
        third, second, root = _cubic(point, other)
        if too_far:
            limit, step = point.at, _finite_ratio(root - second, third, gap / 2)
            if point.loss > start.loss:
                bend = other.descent * gap + point.loss - other.loss
                step = gap - _finite_ratio(other.descent * gap**2 / 2, bend, gap / 2)
            step = max(min(step, margin * gap), (1 - margin) * gap)
        else:
            step, room = _finite_ratio(-point.descent * gap**2, second + root, -1), limit - point.at
            longest = room if limit < math.inf else point.at * (reach - 1)
            if not 0 <= step <= longest:
                step = room / 2 if limit < math.inf else longest
            elif step < -gap * margin:
                step = -gap * margin
            elif limit < math.inf:
                step = max(step, room * (1 - margin))
            other = point
        point, tries = probe(point.at + step), tries - 1


def cg(
    opfunc: Objective, x: Tensor, config: Table, state: Table | None = None
) -> tuple[Tensor, list[float], int]:
    """Conjugate gradients after Polak and Ribière, with Rasmussen's line search."""
    rounds = config.get("maxIter", 20)
    budget = config.get("maxEval", rounds * 1.25)
    loss, newest = opfunc(x)
    losses, evaluations, failed = [loss], 1, False
    slope, direction = newest.clone(), -newest
    descent = _dot(slope, direction)
    length = 1 / (1 - descent)

    def probe(at: float) -> _Point:
        nonlocal evaluations, newest
        loss, found = opfunc(x.copy_(origin).add_(direction, alpha=at))
        evaluations, newest = evaluations + 1, found.clone()
        return _Point(at, loss, _dot(newest, direction))

    while evaluations < abs(budget):
        origin, start = x.clone(), _Point(0, losses[-1], descent)
        point, found = _search(probe, start, length, min(rounds, budget - evaluations - 1), config)
        if found:
            losses.append(point.loss)
            direction = direction * (_dot(newest, newest - slope) / _dot(slope, slope)) - newest
        else:
            x.copy_(origin)
            if failed:
                break
        if not found or _dot(newest, direction) > 0:
            direction = -newest
        slope, descent, failed = newest, _dot(newest, direction), not found
        growth = min(config.get("ratio", 100), start.descent / (descent - 1e-320))
        length = point.at * growth if found else 1 / (1 - descent)
    return x, losses, evaluations
