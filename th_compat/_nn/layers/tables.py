"""Containers, and layers whose input or output is a table."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.layers.shapes import batch_dim
from th_compat._nn.module import Modules, Value


def ConcatTable(input: Value, *, modules: Modules) -> list[Value]:
    return [module(input) for module in modules]


def ParallelTable(input: Value, *, modules: Modules) -> list[Value]:
    return [module(input[number]) for number, module in enumerate(modules)]


def MapTable(input: list[Value], *, modules: Modules) -> list[Value]:
    """Entries past the last module go through the first, which Torch7 cloned for them."""
    return [
        modules[number if number < len(modules) else 0](each) for number, each in enumerate(input)
    ]


def Concat(input: Value, dimension: int, *, modules: Modules) -> Tensor:
    return torch.cat([module(input) for module in modules], dimension)


def DepthConcat(input: Value, dimension: int, *, modules: Modules) -> Tensor:
    """Concatenate, with each smaller output in the middle of zeros."""
    outputs = [module(input) for module in modules]
    largest = [max(sizes) for sizes in zip(*(each.shape for each in outputs), strict=True)]
    for number, output in enumerate(outputs):
        gaps = [full - size for full, size in zip(largest, output.shape, strict=True)]
        gaps[dimension] = 0
        margins = [side for gap in reversed(gaps) for side in (gap // 2, gap - gap // 2)]
        outputs[number] = F.pad(output, margins)
    return torch.cat(outputs, dimension)


def Parallel(
    input: Tensor, inputDimension: int, outputDimension: int, *, modules: Modules
) -> Tensor:
    slices = range(input.shape[inputDimension])
    return torch.cat(
        [modules[at](input.select(inputDimension, at)) for at in slices], outputDimension
    )


def Bottle(input: Tensor, nInputDim: int = 2, *, modules: Modules) -> Tensor:
    leading = input.shape[: max(input.dim() - nInputDim + 1, 1)]
    output: Tensor = modules[0](input.flatten(0, len(leading) - 1))
    return output.reshape(*leading, *output.shape[1:]) if len(leading) > 1 else output


def Inception(input: Tensor, *, modules: Modules) -> Tensor:
    output: Tensor = modules[0](input) if input.dim() == 4 else modules[0](input[None])[0]
    return output


def Graph(input: Value, sources: tuple[tuple[int, ...], ...], *, modules: Modules) -> Value:
    """A network of nngraph. Value 0 is the input, and each module in turn adds one more.

    `sources` has the numbers of the values that each module takes. Several make a table.
    """
    values = [input]
    for module, numbers in zip(modules, sources, strict=True):
        taken = [values[number] for number in numbers]
        values.append(module(taken[0] if len(taken) == 1 else taken))
    return values[-1]


def SelectTable(input: Value, index: int) -> Value:
    return input[index]


def NarrowTable(input: Value, offset: int, length: int = 1) -> list[Value]:
    return [input[offset + number] for number in range(length)]


def FlattenTable(input: Value) -> list[Tensor]:
    if torch.is_tensor(input):
        return [input]
    return [tensor for each in input for tensor in FlattenTable(each)]


def ZipTable(input: list[list[Value]]) -> list[list[Value]]:
    return [list(row) for row in zip(*input, strict=True)]


def SplitTable(input: Tensor, dimension: int, *, nInputDims: int | None = None) -> list[Tensor]:
    dimension = batch_dim(input, dimension, nInputDims)
    return [input.select(dimension, at) for at in range(input.shape[dimension])]


def JoinTable(input: list[Tensor], dimension: int, *, nInputDims: int | None = None) -> Tensor:
    return torch.cat(list(input), batch_dim(input[0], dimension, nInputDims))


def _fold(input: list[Tensor], method: str) -> Tensor:
    """Combine tensors in turn. TH paired the elements of any two that had equally many."""
    output = input[0]
    for each in input[1:]:
        paired = each.reshape(output.shape) if each.numel() == output.numel() else each
        output = getattr(output, method)(paired)
    return output


def CAddTable(input: list[Tensor]) -> Tensor:
    return _fold(input, "add")


def CSubTable(input: list[Tensor]) -> Tensor:
    return _fold(input[:2], "sub")


def CMulTable(input: list[Tensor]) -> Tensor:
    return _fold(input, "mul")


def CDivTable(input: list[Tensor]) -> Tensor:
    return _fold(input[:2], "div")


def CMaxTable(input: list[Tensor]) -> Tensor:
    return torch.stack(list(input)).max(0).values


def CMinTable(input: list[Tensor]) -> Tensor:
    return torch.stack(list(input)).min(0).values


def MixtureTable(input: list[Value], dim: int | None = None) -> Tensor:
    gates, experts = input
    dim = gates.dim() - 1 if dim is None else dim
    stacked: Tensor = experts if torch.is_tensor(experts) else torch.stack(list(experts), dim)
    shape = [len(gates) if gates.dim() > 1 else 1, *[1] * (stacked.dim() - 1)]
    shape[dim] = gates.shape[-1]
    return torch.sum(stacked * gates.reshape(shape), dim)


def DotProduct(input: list[Tensor]) -> Tensor:
    return (input[0] * input[1]).sum(-1, keepdim=input[0].dim() == 1)


def CosineDistance(input: list[Tensor]) -> Tensor:
    first, second = (DotProduct([each, each]) + 1e-12 for each in input)
    return DotProduct(input) * first.rsqrt() * second.rsqrt()


def PairwiseDistance(input: list[Tensor], norm: float) -> Tensor:
    distances: Tensor = (input[0] - input[1]).norm(norm, -1, keepdim=input[0].dim() == 1)
    return distances


def MM(input: list[Tensor], transA: bool = False, transB: bool = False) -> Tensor:
    return (input[0].mT if transA else input[0]) @ (input[1].mT if transB else input[1])


def MV(input: list[Tensor], trans: bool = False) -> Tensor:
    return MM([input[0], input[1][..., None]], trans)[..., 0]


def Index(input: list[Tensor], dimension: int, *, first_index: int = 0) -> Tensor:
    return input[0].index_select(dimension, input[1].long() - first_index)


def MaskedSelect(input: list[Tensor]) -> Tensor:
    return input[0].masked_select(input[1].bool())
