"""Layers that rescale their input by its own statistics."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.layers.pointwise import Sqrt


def BatchNormalization(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    momentum: float = 0.1,
    *,
    nDim: int = 2,
    train: bool,
) -> Tensor:
    batch = input[None] if input.dim() == nDim - 1 else input
    # F.batch_norm would refuse to train on one value for each channel.
    settings = train, momentum, eps, torch.backends.cudnn.enabled
    return torch.batch_norm(batch, weight, bias, running_mean, running_var, *settings)


def InstanceNormalization(
    input: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    return F.instance_norm(input, weight=weight, bias=bias, eps=eps)


def Normalize(input: Tensor, p: float, eps: float = 1e-10, *, dim: int = -1) -> Tensor:
    if p == float("inf"):
        return input / (input.abs().amax(dim, keepdim=True) + eps)
    return input / (input.abs().pow(p).sum(dim, keepdim=True) + eps).pow(1 / p)


def SpatialCrossMapLRN(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1
) -> Tensor:
    squares = F.pad(input * input, (0, 0, 0, 0, (size - 1) // 2, size // 2))
    return input * (squares.unfold(-3, size, 1).sum(-1) * (alpha / size) + k).pow(-beta)


def _local_mean(input: Tensor, kernel: Tensor) -> Tensor:
    """The weighted mean of all planes around each pixel, with zeros beyond the edges."""
    kernel = kernel if kernel.dim() == 2 else torch.outer(kernel, kernel)
    weight = (kernel / kernel.sum()).to(input)[None, None]
    return F.conv2d(input.mean(-3, keepdim=True), weight, padding="same")


def SpatialSubtractiveNormalization(input: Tensor, kernel: Tensor) -> Tensor:
    return input - _local_mean(input, kernel) / _local_mean(torch.ones_like(input), kernel)


def SpatialDivisiveNormalization(
    input: Tensor, kernel: Tensor, threshold: float = 1e-4, thresval: float = 1e-4
) -> Tensor:
    spread = Sqrt(_local_mean(input * input, kernel)) / _local_mean(torch.ones_like(input), kernel)
    return input / F.threshold(spread, threshold, thresval)


def SpatialContrastiveNormalization(
    input: Tensor, kernel: Tensor, threshold: float = 1e-4, thresval: float = 1e-4
) -> Tensor:
    centered = SpatialSubtractiveNormalization(input, kernel)
    return SpatialDivisiveNormalization(centered, kernel, threshold, thresval)
