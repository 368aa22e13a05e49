"""Layers that rearrange, cut or reduce one tensor."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.module import Value


def batch_dim(input: Tensor, dim: int, sample_dims: int | None) -> int:
    """Where a dimension of one sample lies in the input, which may be a batch."""
    return dim + 1 if dim >= 0 and sample_dims and input.dim() == sample_dims + 1 else dim


def Contiguous(input: Tensor) -> Tensor:
    return input.contiguous()


def Copy(input: Tensor) -> Tensor:
    return input.clone(memory_format=torch.contiguous_format)


def View(input: Tensor, size: tuple[int, ...], numInputDims: int | None = None) -> Tensor:
    sample_dims = min(numInputDims or input.dim(), input.dim())
    if -1 in size:
        batch = math.prod(input.shape[: input.dim() - sample_dims])
    else:
        batch = input.numel() // math.prod(size)
    if batch == 1 and input.dim() == sample_dims:
        return input.reshape(size)
    return input.reshape(batch, *size)


def Reshape(input: Tensor, size: tuple[int, ...], batchMode: bool | None = None) -> Tensor:
    if batchMode is None:
        batchMode = input.numel() != math.prod(size) or len(input) == 1
    return input.reshape(len(input), *size) if batchMode else input.reshape(size)


def Collapse(input: Tensor, nInputDim: int) -> Tensor:
    return input.flatten(1 if input.dim() > nInputDim else 0)


def Squeeze(input: Tensor, dim: int | None = None, *, numInputDims: int | None = None) -> Tensor:
    if dim is not None:
        output = input.squeeze(batch_dim(input, dim, numInputDims))
    else:
        output = input.squeeze(tuple(range(batch_dim(input, 0, numInputDims), input.dim())))
    return output if output.dim() else output[None]


def Unsqueeze(input: Tensor, dim: int, *, numInputDims: int | None = None) -> Tensor:
    return input.unsqueeze(dim + input.dim() - (numInputDims or input.dim()))


def Transpose(
    input: Tensor, permutations: tuple[tuple[int, int], ...], numInputDims: int | None = None
) -> Tensor:
    offset = input.dim() - (numInputDims or input.dim())
    for first, second in permutations:
        input = input.transpose(first + offset, second + offset)
    return Copy(input)


def Replicate(input: Tensor, nfeatures: int, dim: int = 0, *, ndim: int | None = None) -> Tensor:
    dim += bool(ndim and input.dim() > ndim)
    return input.unsqueeze(dim).expand(*input.shape[:dim], nfeatures, *input.shape[dim:])


def Narrow(input: Tensor, dimension: int, index: int, length: int = 1) -> Tensor:
    size = input.shape[dimension]
    if length < 0:
        length += size - index + (index >= 0)
    if index < 0:
        index, length = 0, size - length
    return Copy(input.narrow(dimension, index, length))


def Select(input: Tensor, dimension: int, index: int) -> Tensor:
    output = Copy(input.select(dimension, index))
    return output if output.dim() else output[None]


def Padding(
    input: Tensor, dim: int, pad: int, value: float = 0, index: int = 0, nInputDim: int = 0
) -> Tensor:
    """Insert a block `index` places from the end, or from the start if `pad` is negative."""
    dim += bool(nInputDim and input.dim() != nInputDim)
    block = input.new_full((*input.shape[:dim], abs(pad), *input.shape[dim + 1 :]), value)
    before, after = input.tensor_split([input.shape[dim] - index if pad > 0 else index], dim)
    return torch.cat([before, block, after], dim)


def Sum(
    input: Tensor,
    dimension: int = 0,
    sizeAverage: bool = False,
    *,
    nInputDims: int | None = None,
    squeeze: bool = True,
) -> Tensor:
    reduce = torch.mean if sizeAverage else torch.sum
    keepdim = input.dim() == 1 or not squeeze
    return reduce(input, batch_dim(input, dimension, nInputDims), keepdim)


def Max(input: Tensor, dimension: int = 0, *, nInputDims: int | None = None) -> Tensor:
    return input.max(batch_dim(input, dimension, nInputDims), input.dim() == 1).values


def Min(input: Tensor, dimension: int = 0, *, nInputDims: int | None = None) -> Tensor:
    return input.min(batch_dim(input, dimension, nInputDims), input.dim() == 1).values


def OneHot(input: Tensor, outputSize: int, one: Tensor, first_index: int = 0) -> Tensor:
    """`one` is a buffer, so that the output follows the type of the model."""
    return F.one_hot(input.long() - first_index, outputSize) * one


def Constant(input: Value, value: Tensor, nInputDim: int | None = None) -> Tensor:
    is_batch = nInputDim and input.dim() > nInputDim
    return Copy(value.expand(len(input), *value.shape) if is_batch else value)
