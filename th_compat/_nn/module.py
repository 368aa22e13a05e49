"""The module that holds a layer's fields. Each generated file starts with a copy of this one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

Value = Any  # a tensor, or a list of values, which stands for a Lua table
Modules = Sequence[Callable[[Value], Value]]
Kept = dict[str, Tensor]  # what a layer notes during one call, such as its random draws


class Layer(nn.Module):
    """A layer of Torch7. It calls a function on its input and on its fields.

    A function that has a parameter named `modules`, `train` or `kept` also gets the layer's
    children, whether it is training, or an empty dict to take notes in.
    """

    def __init__(
        self, function: Callable[..., Value], /, *children: nn.Module, **fields: object
    ) -> None:
        super().__init__()
        self.function, self.field_names, self.child_count = function, list(fields), len(children)
        self.wanted = {"modules", "train", "kept"} & set(inspect.signature(function).parameters)
        self.inplace = False
        self.kept: Kept = {}
        for number, child in enumerate(children):
            self.add_module(str(number), child)
        for name, value in fields.items():
            if isinstance(value, Tensor) and not isinstance(value, nn.Parameter):
                self.register_buffer(name, value)
            else:
                setattr(self, name, value)

    def branches(self) -> list[nn.Module]:
        return [self.get_submodule(str(number)) for number in range(self.child_count)]

    def in_place(self) -> Layer:
        """Make the layer overwrite its input, for a later layer that reads the changed values."""
        self.inplace = True
        return self

    def forward(self, input: Value) -> Value:
        self.kept = {}
        offered = {"modules": self.branches(), "train": self.training, "kept": self.kept}
        fields = {name: getattr(self, name) for name in self.field_names}
        fields |= {name: offered[name] for name in self.wanted}
        if not self.inplace:
            return self.function(input, **fields)
        if torch.is_tensor(input):
            return input.copy_(self.function(input.clone(), **fields))
        return input[0].copy_(self.function(input, **fields))

    def _get_name(self) -> str:
        return self.function.__name__

    def extra_repr(self) -> str:
        fields = {name: getattr(self, name) for name in self.field_names}
        return ", ".join(
            f"{name}={list(value.shape) if torch.is_tensor(value) else value!r}"
            for name, value in fields.items()
            if not isinstance(value, nn.Module)
        )
