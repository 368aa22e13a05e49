"""Small helpers that torch no longer has."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from th_compat._old.rule import Function


class _LinearWithBias(nn.Linear):
    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__(in_features, out_features)


def make_non_contiguous(tensor: Tensor) -> Tensor:
    return torch.stack([tensor.detach()] * 2, -1)[..., 0]


def get_all_dtypes() -> list[torch.dtype]:
    names = ("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
    return [getattr(torch, name) for name in names]


def _pointwise_loss(
    formula: Function, kernel: object, input: Tensor, target: Tensor, reduction: str = "mean"
) -> object:
    losses = formula(input, target)
    how = {"elementwise_mean": "mean", "none": "clone"}.get(reduction, reduction)
    return getattr(losses, how)()
