"""Checks of THC's random functions, which have no twin on the cpu that gives the same numbers."""

import re

import numpy as np
import pytest
import torch
from support.cuda_twins import Call, parameter_names

_CHECKS = {}


def checks(pattern):
    return lambda check: _CHECKS.setdefault(pattern, check)


def check_of_draws(family):
    """Return the check(name, family) for a family that draws random numbers, or else None."""
    return next(
        (check for pattern, check in _CHECKS.items() if re.fullmatch(pattern, family)), None
    )


_COUNT = 4000
_HALVES, _TWOS = [0.5] * _COUNT, [2] * _COUNT
# (arguments, expected mean, expected deviation)
_DRAWS = {
    "clampedRandom": (dict(low=2, high=6), 3.5, 1.118),
    "cappedRandom": (dict(high=4), 1.5, 1.118),
    "geometric": (dict(p=0.25), 4, 3.464),
    "bernoulli": (dict(p=0.25), 0.25, 0.433),
    "bernoulli_.*": (dict(p=_HALVES), 0.5, 0.5),
    "exponential": ({"lambda": 2}, 0.5, 0.5),
    "uniform": (dict(low=1, high=3), 2, 0.577),
    "normal": (dict(mean=1, deviation=2), 1, 2),
    "logNormal": (dict(mean=0, deviation=0.25), 1.032, 0.262),
    "rand": (dict(size=[_COUNT]), 0.5, 0.289),
    "randn": (dict(size=[_COUNT]), 0, 1),
    "normal_.*": (dict(mean=0.5, means=_HALVES, deviation=2, deviations=_TWOS), 0.5, 2),
    "multinomial": (dict(weights=[1, 0, 3], samples=_COUNT, replacement=1), 1.5, 0.866),
    "multinomialAliasDraw": (dict(aliases=[1, 1], chances=[0.5, 1]), 0.75, 0.433),
}


def draw(name, family, seed=0, **arguments):
    torch.manual_seed(seed)
    call = Call(name, family, parameter_names(name), self=(_COUNT,), **arguments)
    return call.outcome()[1][1]


@checks(f"Tensor_({'|'.join(_DRAWS)})")
def check_distribution(name, family):
    arguments, mean, deviation = next(
        row for pattern, row in _DRAWS.items() if re.fullmatch(f"Tensor_{pattern}", family)
    )
    values = draw(name, family, **arguments)
    assert values.mean() == pytest.approx(mean, abs=0.1 * deviation)
    assert values.std() == pytest.approx(deviation, rel=0.1)
    assert (draw(name, family, **arguments) == values).all()
    assert (draw(name, family, seed=1, **arguments) != values).any()


@checks("Tensor_random")
def check_random_bits(name, family):
    values = draw(name, family)
    assert values.min() >= 0
    unit = 2**11 if "Long" in name else 1  # they come as doubles, which have fewer bits
    assert (values // unit % 2 == 1).mean() == pytest.approx(0.5, abs=0.05)


@checks("Tensor_cauchy")
def check_cauchy(name, family):
    quartiles = np.percentile(draw(name, family, median=5, sigma=2), [25, 50, 75])
    np.testing.assert_allclose(quartiles, [3, 5, 7], atol=0.4)


@checks("Tensor_randperm")
def check_permutation(name, family):
    values = draw(name, family, n=50).tolist()
    assert values != sorted(values) == list(range(50))


@checks("Tensor_multinomialAliasSetup")
def check_alias_table(name, family):
    call = Call(
        name, family, parameter_names(name), weights=[0.25, 0.75], aliases=(0,), chances=(0,)
    )
    aliases, chances = (values for _, values in call.outcome()[2:])
    assert (aliases[0], chances.tolist()) == (1, [0.5, 1])
