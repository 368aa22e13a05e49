"""Finding the layers whose work in place shows in a model's output.

Many layers of Torch7 overwrote their input to save memory. Autograd often forbids that, so they
get a result of their own. But if another branch reads the same tensor afterwards, as the skip
connections of pix2pix do, the model was trained on the overwritten values and needs them.
"""

from __future__ import annotations

import functools
from collections.abc import Collection

from torch import nn

from th_compat._nn.layers import pointwise, shapes, tables
from th_compat._nn.module import Layer, Value

_ROUTERS = {
    tables.ConcatTable, tables.ParallelTable, tables.Graph, tables.SelectTable, tables.NarrowTable,
    pointwise.Identity,
}  # fmt: skip
_VIEWS = {shapes.View, shapes.Reshape, shapes.Squeeze, shapes.Unsqueeze, shapes.Contiguous}


class _Token:
    """Stands for a tensor at one moment, or for a table of unknown length."""

    def __init__(self, earlier: _Token | None = None) -> None:
        self.writers: list[Layer] = earlier.writers if earlier else []  # all, past and future
        self.writes_seen = len(self.writers)
        self.entries: dict[int, _Token] = {}

    def __getitem__(self, index: int) -> _Token:
        return self.entries.setdefault(index, _Token())


def _read(value: Value) -> None:
    """Mark the layers that have overwritten a value since its reader was handed it."""
    if isinstance(value, list):
        for each in value:
            _read(each)
        return
    _read(list(value.entries.values()))
    for layer in value.writers[value.writes_seen :]:
        layer.in_place()


def _follow(writers: Collection[nn.Module], module: nn.Module, value: Value) -> Value:
    if not isinstance(module, Layer):
        for child in module._modules.values():
            assert child is not None
            value = _follow(writers, child, value)
        return value
    branches = [functools.partial(_follow, writers, each) for each in module.branches()]
    if module.function in _ROUTERS:
        fields = {name: getattr(module, name) for name in module.field_names}
        fields |= dict.fromkeys(module.wanted, branches)
        return module.function(value, **fields)
    if module.function in _VIEWS:
        return value
    _read([branch(value) for branch in branches] or value)
    target = value[0] if module.function is tables.CAddTable else value
    if module not in writers or isinstance(target, list):
        return _Token()
    target.writers.append(module)
    return _Token(target)


def keep_visible_writes(model: nn.Module, writers: Collection[nn.Module]) -> None:
    """Put in place those of `writers` whose writes another layer would see."""
    _read(_follow(writers, model, _Token()))
