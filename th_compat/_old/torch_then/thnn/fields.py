"""Calling a layer's function on named values, and taking its gradients."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from th_compat._nn.layers.tables import FlattenTable
from th_compat._nn.module import Value
from th_compat._old import settings
from th_compat._old.releases import RELEASES

Function = Callable[..., Value]


def since(release: str) -> bool:
    """For the few calls whose meaning changed while their arguments look the same."""
    return RELEASES.index(settings.current().release) >= RELEASES.index(release)


@functools.cache
def field_names(function: Function) -> tuple[str, ...]:
    """The names of the parameters after the input."""
    return tuple(inspect.signature(function).parameters)[1:]


def call(function: Function, input: Value, fields: Mapping[str, object]) -> Value:
    """Pass the function those of the fields that it takes."""
    return function(
        input, **{name: fields[name] for name in field_names(function) if name in fields}
    )


def each_tensor(function: Callable[[Tensor], object], value: Value) -> Value:
    """Map a tensor, or the tensors of a table."""
    if isinstance(value, list | tuple):
        return [each_tensor(function, each) for each in value]
    return function(value) if isinstance(value, Tensor) else value


def leaves(value: Value) -> Value:
    """The same values, as the start of a new graph."""
    return each_tensor(lambda each: each.detach().requires_grad_(each.is_floating_point()), value)


def gradients(output: Value, grad_output: Value, sources: Value) -> Value:
    """A new gradient for each tensor in `sources`. It is zero for one that had no effect."""
    pairs = zip(FlattenTable(output), FlattenTable(grad_output), strict=True)
    live = [(each, grad.detach().reshape(each.shape)) for each, grad in pairs if each.requires_grad]
    wanted = [each for each in FlattenTable(sources) if each.requires_grad]
    found: dict[Tensor, Tensor | None] = {}
    if live and wanted:
        outputs, grads = zip(*live, strict=True)
        slopes = torch.autograd.grad(outputs, wanted, grads, retain_graph=True, allow_unused=True)
        found = dict(zip(wanted, slopes, strict=True))

    def gradient(source: Tensor) -> Tensor:
        slope, result = found.get(source), source.new_empty(source.shape)
        return result.zero_() if slope is None else result.copy_(slope)

    return each_tensor(gradient, sources)
