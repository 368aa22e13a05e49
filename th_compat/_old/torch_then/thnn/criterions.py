"""The one definition of each loss of THNN and torch.legacy, with its constructor's fields."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.layers.pointwise import Abs, LogSoftMax


def _reduced(losses: Tensor, sizeAverage: bool, reduce: bool = True) -> Tensor:
    return losses if not reduce else losses.mean() if sizeAverage else losses.sum()


def AbsCriterion(
    input: Tensor, target: Tensor, sizeAverage: bool = True, *, reduce: bool = True
) -> Tensor:
    return _reduced(Abs(input - target.reshape(input.shape)), sizeAverage, reduce)


def MSECriterion(
    input: Tensor, target: Tensor, sizeAverage: bool = True, *, reduce: bool = True
) -> Tensor:
    return _reduced((input - target.reshape(input.shape)).square(), sizeAverage, reduce)


def WeightedMSECriterion(
    input: Tensor, target: Tensor, weight: Tensor, sizeAverage: bool = True
) -> Tensor:
    return MSECriterion(input, target.reshape(input.shape) * weight, sizeAverage)


def SmoothL1Criterion(
    input: Tensor, target: Tensor, sizeAverage: bool = True, *, reduce: bool = True
) -> Tensor:
    losses = F.smooth_l1_loss(input, target.reshape(input.shape), reduction="none")
    return _reduced(losses, sizeAverage, reduce)


def DistKLDivCriterion(
    input: Tensor, target: Tensor, sizeAverage: bool = True, *, reduce: bool = True
) -> Tensor:
    target = target.reshape(input.shape)
    return _reduced(
        torch.where(target > 0, target * (target.log() - input), 0), sizeAverage, reduce
    )


def BCECriterion(
    input: Tensor,
    target: Tensor,
    weights: Tensor | None = None,
    sizeAverage: bool = True,
    *,
    reduce: bool = True,
) -> Tensor:
    target = target.reshape(input.shape)
    losses = -target * (input + 1e-12).log() - (1 - target) * (1 - input + 1e-12).log()
    return _reduced(losses if weights is None else losses * weights, sizeAverage, reduce)


def MultiLabelSoftMarginCriterion(
    input: Tensor, target: Tensor, weights: Tensor | None = None
) -> Tensor:
    return BCECriterion(input.sigmoid(), target, weights)


def ClassNLLCriterion(
    input: Tensor,
    target: Tensor,
    weights: Tensor | None = None,
    sizeAverage: bool = True,
    ignore_index: int = -100,
    *,
    reduce: bool = True,
) -> Tensor:
    if input.dim() == 1:
        input, target = input[None], target.reshape(1)
    target = target.long()
    losses = F.nll_loss(input, target, weights, ignore_index=ignore_index, reduction="none")
    if not (reduce and sizeAverage):
        return _reduced(losses, False, reduce)
    counted = target[target != ignore_index]
    total = len(counted) if weights is None else weights[counted].sum().item()
    return losses.sum() / (total or 1)  # with every target ignored, the loss was 0


def CrossEntropyCriterion(input: Tensor, target: Tensor, weights: Tensor | None = None) -> Tensor:
    return ClassNLLCriterion(LogSoftMax(input.squeeze()), target.squeeze(), weights)


def L1Cost(input: Tensor, target: None = None) -> Tensor:
    return input.abs().sum()


def MarginCriterion(
    input: Tensor, target: Tensor, margin: float = 1, sizeAverage: bool = True
) -> Tensor:
    return _reduced(F.relu(margin - input * target.reshape(input.shape)), sizeAverage)


def SoftMarginCriterion(
    input: Tensor, target: Tensor, sizeAverage: bool = True, *, reduce: bool = True
) -> Tensor:
    return _reduced(-F.logsigmoid(input * target.reshape(input.shape)), sizeAverage, reduce)


def MultiMarginCriterion(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    weights: Tensor | None = None,
    margin: float = 1,
    sizeAverage: bool = True,
    *,
    reduce: bool = True,
) -> Tensor:
    losses = F.multi_margin_loss(input, target.long(), p, margin, weights, reduction="none")
    return _reduced(losses, sizeAverage, reduce)


def MultiLabelMarginCriterion(
    input: Tensor, target: Tensor, sizeAverage: bool = True, *, reduce: bool = True
) -> Tensor:
    losses = F.multilabel_margin_loss(input, target.long(), reduction="none")
    return _reduced(losses, sizeAverage, reduce)


def HingeEmbeddingCriterion(
    input: Tensor, target: Tensor, margin: float = 1, sizeAverage: bool = True
) -> Tensor:
    losses = F.hinge_embedding_loss(input, target.reshape(input.shape), margin, reduction="none")
    return _reduced(losses, sizeAverage)


def L1HingeEmbeddingCriterion(input: list[Tensor], target: float, margin: float = 1) -> Tensor:
    distance = (input[0] - input[1]).abs().sum()
    return (margin - distance).clamp(min=0) if target == -1 else distance


def CosineEmbeddingCriterion(
    input: list[Tensor], target: Tensor, margin: float = 0, sizeAverage: bool = True
) -> Tensor:
    losses = F.cosine_embedding_loss(input[0], input[1], target.flatten(), margin, reduction="none")
    return _reduced(losses, sizeAverage)


def MarginRankingCriterion(
    input: list[Tensor], target: Tensor | float, margin: float = 1, sizeAverage: bool = True
) -> Tensor:
    losses = ((input[1] - input[0]) * target + margin).clamp(min=0)
    return losses.sum() / (len(losses) if sizeAverage else 1)
