"""The helpers of `torch.autograd.gradcheck` with which programs checked a layer's backward."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from th_compat._nn.module import Value
from th_compat._old.torch_then import kinds
from th_compat._old.torch_then.thnn.fields import Function, since


def _is_varied(tensor: Tensor) -> bool:
    """In 0.3, a tensor that was no Variable had no way to say that it wanted a gradient."""
    return tensor.requires_grad or not (since("0.4.0") or kinds.kind_of(tensor))


def iter_tensors(x: Value, only_requiring_grad: bool = False) -> Iterator[Tensor]:
    if isinstance(x, Tensor):
        if _is_varied(x) or not only_requiring_grad:
            yield x.detach() if kinds.kind_of(x) and not since("0.4.0") else x
    elif isinstance(x, list | tuple):
        for each in x:
            yield from iter_tensors(each, only_requiring_grad)


def contiguous(input: Value) -> Value:
    if isinstance(input, Tensor):
        return kinds.run(kinds.kind_of(input), Tensor.contiguous, [input], {})
    return type(input)(map(contiguous, input)) if isinstance(input, list | tuple) else input


def get_numerical_jacobian(
    fn: Function, input: Value, target: Value = None, eps: float = 1e-3
) -> Value:
    """For each tensor of `target`, a row for each element with the slopes of all outputs."""
    if target is None or target is input:
        input = target = contiguous(input)
    if isinstance(target, list | tuple):
        parts = [get_numerical_jacobian(fn, input, each, eps) for each in target]
        return type(target)(each for each in parts if each is not None) or None
    if not (isinstance(target, Tensor) and _is_varied(target)):
        return None
    elements, rows = target.data.view(-1), []
    for at, value in enumerate(elements.tolist()):
        outputs = []
        for moved in (value - eps, value + eps):
            elements[at] = moved
            outputs.append(fn(input).detach().to(torch.double, copy=True).flatten())
        elements[at] = value
        rows.append((outputs[1] - outputs[0]) / (2 * eps))
    return torch.stack(rows).to(torch.get_default_dtype())
