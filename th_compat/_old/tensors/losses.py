"""Loss functions, and the modules that call them."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.classes import derive
from th_compat._old.tensors.kinds import HAS_VARIABLES
from th_compat._old.tensors.operations import Function, mended, mends

_EPSILON = 1e-12  # what the old binary cross entropy added inside its logarithms


def reduction_of(size_average: Any = None, reduce: Any = None, reduction: str = "mean") -> str:
    if reduce is not None and not reduce:
        return "none"
    if size_average is not None:
        return "mean" if size_average else "sum"
    return "mean" if reduce or reduction == "elementwise_mean" else reduction


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction} is not a valid value for reduction")
    return losses if reduction == "none" else getattr(losses, reduction)()


def _like(input: Tensor, target: Tensor) -> Tensor:
    if input.shape == target.shape or input.numel() != target.numel():
        return target
    note(rules.LOSSES)
    return target.reshape(input.shape)


@mends("F.mse_loss F.l1_loss F.smooth_l1_loss F.kl_div F.soft_margin_loss")
def _elementwise(today: Function, input: Tensor, target: Tensor, *how: Any, **named: Any) -> Any:
    """Torch 0.3 paired the elements, unless the target had a history and so broadcast."""
    if HAS_VARIABLES and not target.requires_grad:
        target = _like(input, target)
    reduction = reduction_of(*how, **named)
    if today is functional.kl_div:  # whose "mean" warns that it is not "batchmean"
        return _reduced(today(input, target.clamp(min=0), reduction="none"), reduction)
    return today(input, target, reduction=reduction)


def _binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *how: Any, **named: Any
) -> Tensor:
    if input.numel() != target.numel():
        raise ValueError(
            "Target and input must have the same number of elements. target nelement "
            f"({target.numel()}) != input nelement ({input.numel()})"
        )
    if not ((input >= 0) & (input <= 1)).all():
        raise RuntimeError("all elements of input should be between 0 and 1")
    note(rules.LOSSES)
    goal = _like(input, target)
    losses = -((input + _EPSILON).log() * goal + (1 - input + _EPSILON).log() * (1 - goal))
    if weight is not None:
        losses = losses * _like(input, weight.expand_as(target))
    return _reduced(losses, reduction_of(*how, **named))


@mends("F.binary_cross_entropy")
def _cross_entropy_of_probabilities(today: Function, *arguments: Any, **keywords: Any) -> Any:
    return _binary_cross_entropy(*arguments, **keywords)


@mends("F.multilabel_soft_margin_loss")
def _cross_entropy_of_scores(today: Function, input: Tensor, *rest: Any, **keywords: Any) -> Any:
    return _binary_cross_entropy(input.sigmoid(), *rest, **keywords)


@mends("F.nll_loss F.cross_entropy")
def _of_classes(
    today: Function,
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    ignore_index: int = -100,
    *how: Any,
    **named: Any,
) -> Any:
    """The mean over no labels was 0, and is now NaN."""
    reduction = reduction_of(size_average, *how, **named)
    loss = today(input, target, weight, ignore_index=ignore_index, reduction=reduction)
    if reduction == "mean" and math.isnan(loss.item()):
        counted = target[target != ignore_index]
        if not (counted.numel() if weight is None else weight[counted].sum()):
            note(rules.LOSSES)
            return today(input, target, weight, ignore_index=ignore_index, reduction="sum")
    return loss


@mends("F.margin_ranking_loss")
def _ranking(
    today: Function,
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    *how: Any,
    **named: Any,
) -> Any:
    """Torch 0.3 paired the elements, and 0.4 broadcast them."""
    if HAS_VARIABLES:
        input2, target = _like(input1, input2), _like(input1, target)
    operands = torch.broadcast_tensors(input1, input2, target)  # type: ignore[no-untyped-call]
    return today(*operands, margin, reduction=reduction_of(*how, **named))


def _assert_no_grad(variable: Tensor) -> None:
    assert not variable.requires_grad, "a loss computes no gradient for its target"


class _OldFlags:
    """Subclasses read `size_average` and `reduce`, and programs set them."""

    reduction: str

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.reduction = reduction_of(reduction=self.reduction)

    @property
    def size_average(self) -> bool:
        return self.reduction != "sum"

    @size_average.setter
    def size_average(self, value: bool) -> None:
        self.reduction = reduction_of(value, self.reduce)

    @property
    def reduce(self) -> bool:
        return self.reduction != "none"

    @reduce.setter
    def reduce(self, value: bool) -> None:
        self.reduction = reduction_of(self.size_average, value)


class _CallsFunction(_OldFlags):
    _function: str

    def forward(self: Any, input: Tensor, target: Tensor) -> Any:
        function = mended(f"F.{self._function}", getattr(functional, self._function))
        options = {k: getattr(self, k) for k in ("weight", "ignore_index") if hasattr(self, k)}
        return function(input, target, reduction=self.reduction, **options)


class _Ranking(_OldFlags):
    def forward(self: Any, input1: Tensor, input2: Tensor, target: Tensor) -> Any:
        today = functional.margin_ranking_loss
        return _ranking(today, input1, input2, target, self.margin, reduction=self.reduction)


_FUNCTIONS = {
    "MSELoss": "mse_loss", "L1Loss": "l1_loss", "SmoothL1Loss": "smooth_l1_loss",
    "KLDivLoss": "kl_div", "SoftMarginLoss": "soft_margin_loss", "NLLLoss": "nll_loss",
    "BCELoss": "binary_cross_entropy", "CrossEntropyLoss": "cross_entropy",
    "MultiLabelSoftMarginLoss": "multilabel_soft_margin_loss",
}  # fmt: skip
for _name, _function in _FUNCTIONS.items():
    derive(getattr(nn, _name), _CallsFunction)._function = _function
derive(nn.MarginRankingLoss, _Ranking)
for _name in (
    "_Loss", "_WeightedLoss", "BCEWithLogitsLoss", "PoissonNLLLoss", "HingeEmbeddingLoss",
    "CosineEmbeddingLoss", "MultiMarginLoss", "MultiLabelMarginLoss", "TripletMarginLoss",
):  # fmt: skip
    derive(getattr(nn.modules.loss, _name), _OldFlags)
