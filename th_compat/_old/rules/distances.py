"""Distances and similarities."""

from __future__ import annotations

import sys

from th_compat._old.conditions import holds, passes
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, functional, layers
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
channels = rule.change(
    until("1.9"), "`pairwise_distance` and the triplet loss reduced dimension 1.", silent=True
)
cosines = rule.change(
    until("1.11"), "`cosine_similarity` put `eps` under the product of the norms.", silent=True
)
margins = rule.change(
    until("1.13", "torch 2.13"), "The triplet loss took a margin of 0."
).by_result()

_HAS_PLANES = holds(lambda *given, **named: (*given, *named.values())[0].dim() > 2)


@channels.wraps(functional("pairwise_distance"), _HAS_PLANES, used_by=layers("PairwiseDistance"))
def of_channels(today: Today, x1: Tensor, x2: Tensor, *rest: object, **keywords: object) -> Tensor:
    pair = (each.movedim(1, -1) for each in torch.broadcast_tensors(x1, x2))  # type: ignore[no-untyped-call]
    result = today(*pair, *rest, **keywords)
    return result.movedim(-1, 1) if result.dim() == x1.dim() else result


@channels.wraps(functional("triplet_margin_loss"), _HAS_PLANES, used_by=layers("TripletMarginLoss"))
def triplets_of_channels(
    today: Today, anchor: Tensor, positive: Tensor, negative: Tensor, *rest: object, **named: object
) -> Tensor:
    return today(*(each.movedim(1, -1) for each in (anchor, positive, negative)), *rest, **named)


@cosines.wraps(functional("cosine_similarity"), used_by=layers("CosineSimilarity"))
def cosine(today: Today, x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    squares = (x1 * x1).sum(dim) * (x2 * x2).sum(dim)
    return (x1 * x2).sum(dim) / squares.clamp_min(eps * eps).sqrt()


def _with_least_margin(position: int) -> Function:
    def call(today: Function, /, *arguments: object, **keywords: object) -> object:
        def raised(place: object, value: object) -> object:
            return sys.float_info.min if place in (position, "margin") and value == 0 else value

        named = {name: raised(name, value) for name, value in keywords.items()}
        return today(*(raised(*each) for each in enumerate(arguments)), **named)

    return call


margins.wraps(functional("triplet_margin_loss"), passes("margin", position=3))(
    _with_least_margin(3)
)
margins.wraps(layers("TripletMarginLoss.__init__"), passes("margin", position=1))(
    _with_least_margin(1)
)
