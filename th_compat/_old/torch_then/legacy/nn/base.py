"""Module and Criterion, which programs subclass."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import TYPE_CHECKING, SupportsIndex

import torch
from torch import Tensor

from th_compat._nn.fields import LEARNED, gradient_name
from th_compat._nn.module import Value
from th_compat._old.torch_then import names
from th_compat._old.torch_then.legacy.nn import utils
from th_compat._old.torch_then.thnn import Backend

Number = float  # the classes below have a method named `float`


class _Typed:
    _backend = Backend()
    output: Value
    gradInput: Value

    if TYPE_CHECKING:  # the fields of a layer are whatever its class or its file gave it

        def __getattr__(self, name: str) -> Value: ...
        def __setattr__(self, name: str, value: Value) -> None: ...

    def __init__(self) -> None:
        self.gradInput, self.output = torch.empty(0), torch.empty(0)
        self._type = self.output.type()

    def __repr__(self) -> str:
        return f"nn.{type(self).__name__}"

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        if names.member("nn", type(self).__name__) is not type(self):
            return super().__reduce_ex__(protocol)
        return names.blank, ("nn", type(self).__name__), vars(self)

    def type(self, type: str | None = None, tensorCache: utils.Cache | None = None) -> Value:
        if type is None:
            return self._type
        cache = {} if tensorCache is None else tensorCache
        for name, value in list(vars(self).items()):
            setattr(self, name, utils.recursiveType(value, type, cache))
        self._type = type
        return self

    def float(self, *cache: utils.Cache) -> Value:
        return self.type("torch.FloatTensor", *cache)

    def double(self, *cache: utils.Cache) -> Value:
        return self.type("torch.DoubleTensor", *cache)

    def cuda(self, *cache: utils.Cache) -> Value:
        return self.type("torch.cuda.FloatTensor", *cache)


class Criterion(_Typed):
    def __init__(self) -> None:
        super().__init__()
        self.output = 0

    def updateOutput(self, input: Value, target: Value) -> Value:
        raise NotImplementedError

    def updateGradInput(self, input: Value, target: Value) -> Value:
        raise NotImplementedError

    def forward(self, input: Value, target: Value) -> Value:
        return self.updateOutput(input, target)

    def backward(self, input: Value, target: Value) -> Value:
        return self.updateGradInput(input, target)


class Module(_Typed):
    def _learned(self) -> list[str]:
        return [name for name in LEARNED if getattr(self, name, None) is not None]

    def parameters(self) -> tuple[list[Tensor], list[Tensor]] | None:
        weights = [getattr(self, name) for name in self._learned()]
        slopes = [getattr(self, gradient_name(name)) for name in self._learned()]
        return (weights, slopes) if weights else None

    def updateOutput(self, input: Value) -> Value:
        return self.output

    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        return self.gradInput

    def accGradParameters(self, input: Value, gradOutput: Value, scale: Number = 1) -> None:
        pass

    def forward(self, input: Value) -> Value:
        return self.updateOutput(input)

    def backward(self, input: Value, gradOutput: Value, scale: Number = 1) -> Value:
        self.updateGradInput(input, gradOutput)
        self.accGradParameters(input, gradOutput, scale)
        return self.gradInput

    def backwardUpdate(self, input: Value, gradOutput: Value, lr: Number) -> Value:
        self.updateGradInput(input, gradOutput)
        self.accUpdateGradParameters(input, gradOutput, lr)
        return self.gradInput

    def accUpdateGradParameters(self, input: Value, gradOutput: Value, lr: Number) -> None:
        """Take a step at once, by letting the weights stand in for their gradients."""
        weights = {gradient_name(name): getattr(self, name) for name in self._learned()}
        slopes = {name: getattr(self, name) for name in weights}
        vars(self).update(weights)
        try:
            self.accGradParameters(input, gradOutput, -lr)
        finally:
            vars(self).update(slopes)

    def sharedAccUpdateGradParameters(self, input: Value, gradOutput: Value, lr: Number) -> None:
        self.zeroGradParameters()
        self.accGradParameters(input, gradOutput, 1)
        self.updateParameters(lr)

    def zeroGradParameters(self) -> None:
        for slope in (self.parameters() or ([], []))[1]:
            slope.zero_()

    def updateParameters(self, learningRate: Number) -> None:
        for weight, slope in zip(*self.parameters() or ([], []), strict=True):
            weight.sub_(slope, alpha=learningRate)

    def flattenParameters(self) -> tuple[Tensor, Tensor] | None:
        both = self.parameters()
        if not both:
            return None
        weights, slopes = map(_flatten, both)
        if [w.storage_offset() for w in both[0]] != [s.storage_offset() for s in both[1]]:
            raise RuntimeError("layers that share their weights must share their gradients too")
        return weights, slopes

    def training(self) -> None:
        self.train = True

    def evaluate(self) -> None:
        self.train = False

    def reset(self, stdv: Number | None = None) -> Value:
        pass

    def clearState(self) -> Value:
        return utils.clear(self, "output", "gradInput")

    def _children(self) -> list[Module]:
        return getattr(self, "modules", [])

    def apply(self, callback: Callable[[Module], object]) -> None:
        callback(self)
        for child in self._children():
            child.apply(callback)

    def listModules(self) -> list[Module]:
        return [self, *(each for child in self._children() for each in child.listModules())]

    def findModules(
        self, cls: builtins.type, container: Module | None = None
    ) -> tuple[list[Module], list[Module | None]]:
        found, containers = ([self], [container]) if isinstance(self, cls) else ([], [])
        for child in self._children():
            more, theirs = child.findModules(cls, self)
            found, containers = found + more, containers + theirs
        return found, containers

    def replace(self, callback: Callable[[Module], Module]) -> Module:
        replacement = callback(self)
        self._children()[:] = [child.replace(callback) for child in self._children()]
        return replacement


@torch.no_grad()
def _flatten(tensors: list[Tensor]) -> Tensor:
    """Move the tensors into one vector, without the elements that none of them uses."""
    groups: dict[int, list[Tensor]] = {}
    for tensor in tensors:
        groups.setdefault(tensor.untyped_storage().data_ptr(), []).append(tensor)
    offsets: dict[Tensor, int] = {}
    pieces, start = [], 0
    for group in groups.values():
        elements = utils.whole_storage(group[0])
        used = torch.zeros_like(elements, dtype=torch.bool)
        for each in group:
            span = sum(
                (size - 1) * step for size, step in zip(each.shape, each.stride(), strict=True)
            )
            used[each.storage_offset() :][: span + 1] = True
        offsets |= {each: start + int(used[: each.storage_offset()].sum()) for each in group}
        pieces.append(elements if used.all() else elements[used])
        start += len(pieces[-1])
    flat = torch.cat(pieces)
    for tensor, offset in offsets.items():
        tensor.set_(flat.untyped_storage(), offset, tensor.shape, tensor.stride())
    return flat
