"""Layers that multiply their input by weights."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.module import Value


def Linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return F.linear(input, weight, bias)


def Bilinear(input: list[Tensor], weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return F.bilinear(input[0], input[1], weight, bias)


def Cosine(input: Tensor, weight: Tensor) -> Tensor:
    lengths: Tensor = input.norm(dim=-1, keepdim=True) + 1e-12
    weight_lengths: Tensor = weight.norm(dim=1) + 1e-12
    return F.linear(input, weight) / weight_lengths / lengths


def Euclidean(input: Tensor, weight: Tensor, diagCov: Tensor | float = 1) -> Tensor:
    distances: Tensor = ((input[..., None] - weight) * diagCov).norm(dim=-2)
    return distances


def LookupTable(
    input: Tensor,
    weight: Tensor,
    paddingValue: int = -1,
    maxNorm: float | None = None,
    normType: float | None = None,
    shouldScaleGradByFreq: bool = False,
    first_index: int = 0,
) -> Tensor:
    padding = paddingValue if paddingValue >= 0 else None
    rows = input.long() - first_index
    return F.embedding(rows, weight, padding, maxNorm, normType or 2, shouldScaleGradByFreq)


def SpatialConvolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    kW: int,
    kH: int,
    dW: int = 1,
    dH: int = 1,
    padW: int = 0,
    padH: int = 0,
    dilationW: int = 1,
    dilationH: int = 1,
    groups: int = 1,
) -> Tensor:
    weight = weight.reshape(weight.shape[0], -1, kH, kW)
    return F.conv2d(input, weight, bias, (dH, dW), (padH, padW), (dilationH, dilationW), groups)


def VolumetricConvolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    dT: int = 1,
    dW: int = 1,
    dH: int = 1,
    padT: int = 0,
    padW: int = 0,
    padH: int = 0,
    dilationT: int = 1,
    dilationW: int = 1,
    dilationH: int = 1,
) -> Tensor:
    dilation = dilationT, dilationH, dilationW
    return F.conv3d(input, weight, bias, (dT, dH, dW), (padT, padH, padW), dilation)


def _transposed(
    input: Value,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    extra: list[int],
    groups: int,
    dilation: list[int],
) -> Tensor:
    """A transposed convolution. In a table of two inputs, the second has the size to reach."""
    if not torch.is_tensor(input):
        input, target = input
        sizes = zip(target.shape[-len(stride) :], weight.shape[2:], padding, stride, strict=True)
        extra = [(size + 2 * pad - kernel) % step for size, kernel, pad, step in sizes]
    convolve = F.conv_transpose2d if len(stride) == 2 else F.conv_transpose3d
    return convolve(input, weight, bias, stride, padding, extra, groups, dilation)


def SpatialFullConvolution(
    input: Value,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    dW: int = 1,
    dH: int = 1,
    padW: int = 0,
    padH: int = 0,
    adjW: int = 0,
    adjH: int = 0,
    dilationW: int = 1,
    dilationH: int = 1,
    groups: int = 1,
) -> Tensor:
    dilation = [dilationH, dilationW]
    return _transposed(input, weight, bias, [dH, dW], [padH, padW], [adjH, adjW], groups, dilation)


def VolumetricFullConvolution(
    input: Value,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    dT: int = 1,
    dW: int = 1,
    dH: int = 1,
    padT: int = 0,
    padW: int = 0,
    padH: int = 0,
    adjT: int = 0,
    adjW: int = 0,
    adjH: int = 0,
) -> Tensor:
    stride, padding, extra = [dT, dH, dW], [padT, padH, padW], [adjT, adjH, adjW]
    return _transposed(input, weight, bias, stride, padding, extra, 1, [1, 1, 1])


def _dense(weight: Tensor, connTable: Tensor, inputs: int, outputs: int) -> Tensor:
    """The kernels of a table of (input plane, output plane), with zeros for the other pairs."""
    dense = weight.new_zeros(inputs, outputs, *weight.shape[1:])
    return dense.index_put(tuple(connTable.long().t()), weight, accumulate=True)


def SpatialConvolutionMap(
    input: Tensor, weight: Tensor, bias: Tensor, connTable: Tensor, dW: int = 1, dH: int = 1
) -> Tensor:
    dense = _dense(weight, connTable, input.shape[-3], len(bias))
    return F.conv2d(input, dense.transpose(0, 1), bias, (dH, dW))


def SpatialFullConvolutionMap(
    input: Tensor, weight: Tensor, bias: Tensor, connTable: Tensor, dW: int = 1, dH: int = 1
) -> Tensor:
    dense = _dense(weight, connTable, input.shape[-3], len(bias))
    return F.conv_transpose2d(input, dense, bias, (dH, dW))


def SpatialConvolutionLocal(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    *,
    kW: int,
    kH: int,
    dW: int = 1,
    dH: int = 1,
    padW: int = 0,
    padH: int = 0,
) -> Tensor:
    patches = F.unfold(input, (kH, kW), 1, (padH, padW), (dH, dW))
    weight = weight.reshape(patches.shape[-1], len(bias), -1)
    output = torch.einsum("...kp,pok->...op", patches, weight)
    return output.reshape(*input.shape[:-3], *bias.shape) + bias


def SpatialSubSampling(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    kW: int,
    kH: int,
    dW: int = 1,
    dH: int = 1,
) -> Tensor:
    # One weight for each plane, or in the first versions a whole kernel.
    kernels = (weight if weight.dim() == 3 else weight[:, None, None]).expand(-1, kH, kW)
    return F.conv2d(input, kernels[:, None], bias, (dH, dW), groups=len(weight))


def TemporalConvolution(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, *, dW: int = 1, padW: int = 0
) -> Tensor:
    weight = weight.reshape(len(weight), -1, input.shape[-1]).transpose(1, 2)
    return F.conv1d(input.transpose(-1, -2), weight, bias, dW, padW).transpose(-1, -2)


def TemporalSubSampling(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, *, kW: int, dW: int = 1
) -> Tensor:
    return input.unfold(-2, kW, dW).sum(-1) * weight + (0 if bias is None else bias)
