"""A sample was a node of the graph, whose gradient came from a reward."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable

from th_compat._old.conditions import Kind, any_argument, holds
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, new
from th_compat._old.scope import as_program
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
rewards = rule.change(
    until("0.2"), "`action.reinforce(reward)` gave a sample its gradient."
).by_result()

Scores = Callable[[Tensor], list[tuple[object, Tensor]]]  # each parameter's gradient, by reward

_SCORES = "_th_compat_scores"
_EPSILON = 1e-6
_waiting = threading.local()  # the gradients that the next backward pass starts from too

rewards.alias("torch.Tensor", __name__, "reinforce")


def _sample(value: Tensor, scores: Scores) -> Tensor:
    value = value.detach()
    vars(value)[_SCORES] = scores
    return value


def _learns(*arguments: object, **keywords: object) -> bool:
    return any(getattr(each, "requires_grad", False) for each in (*arguments, *keywords.values()))


_LEARNS = any_argument(Kind.FLOAT_TENSOR) & holds(_learns)


@rewards.wraps(new("multinomial"), when=_LEARNS)
def multinomial(today: Today, input: Tensor, *rest: object, **keywords: object) -> Tensor:
    drawn = today(input.detach(), *rest, **keywords)
    shares = (input / input.sum(-1, keepdim=True)).detach().gather(-1, drawn)

    def scores(reward: Tensor) -> list[tuple[object, Tensor]]:
        return [
            (input, torch.zeros_like(input).scatter_add_(-1, drawn, -reward / (shares + _EPSILON)))
        ]

    return _sample(drawn, scores)


@rewards.wraps(new("bernoulli"), when=_LEARNS)
def bernoulli(today: Today, input: Tensor) -> Tensor:
    chance = input.detach()
    drawn = today(chance)
    score = (chance - drawn) / (chance * (1 - chance) + _EPSILON)
    return _sample(drawn, lambda reward: [(input, score * reward)])


@rewards.wraps("torch.normal", when=_LEARNS)
def normal(today: Today, means: Tensor, std: Tensor | float = 1) -> Tensor:
    with torch.no_grad():
        drawn, spread = today(means, std), torch.as_tensor(std)
        of_means = (means - drawn) / (spread**2 + _EPSILON)
        of_spread = (spread**2 + _EPSILON - (means - drawn) ** 2) / (spread**3 + _EPSILON)
    return _sample(drawn, lambda reward: [(means, of_means * reward), (std, of_spread * reward)])


def reinforce(sample: Tensor, reward: Tensor | float) -> None:
    if _SCORES not in vars(sample):
        raise RuntimeError("reinforce() can be only called on outputs of stochastic functions")
    if isinstance(reward, torch.Tensor) and reward.shape != sample.shape:
        raise ValueError(f"the reward has the shape {reward.shape}, and the sample {sample.shape}")
    if not (scores := vars(sample)[_SCORES]):
        raise RuntimeError("you can only reinforce a stochastic Function once")
    rewards.note()
    vars(sample)[_SCORES] = None
    pairs = scores(torch.as_tensor(reward, device=sample.device).detach())
    vars(_waiting).setdefault("pairs", []).extend(pair for pair in pairs if _learns(pair[0]))


@rewards.wraps("torch.autograd.backward")
def backward(
    today: Function,
    variables: Iterable[Tensor],
    grad_variables: Iterable[Tensor | None] | None = None,
    *rest: object,
    **keywords: object,
) -> None:
    outputs = [variables] if isinstance(variables, torch.Tensor) else list(variables)
    seeds = [grad_variables] if isinstance(grad_variables, torch.Tensor) else grad_variables
    if any(vars(each).get(_SCORES) for each in outputs):
        raise RuntimeError("differentiating stochastic functions requires providing a reward")
    pairs = zip(outputs, seeds or [None] * len(outputs), strict=True)
    roots = [pair for pair in pairs if _SCORES not in vars(pair[0])] + vars(_waiting).pop(
        "pairs", []
    )
    today([root for root, _ in roots], [seed for _, seed in roots], *rest, **keywords)


@rewards.wraps(
    "torch.Tensor.backward",
    when=holds(lambda tensor, *_, **__: _SCORES in vars(tensor) or vars(_waiting).get("pairs")),
)
def backward_from(
    today: Function, tensor: Tensor, gradient: Tensor | None = None, *rest: object, **named: object
) -> None:
    as_program(getattr, torch.autograd, "backward")([tensor], [gradient], *rest, **named)
