"""The legacy losses. A forward gives a Python number."""

from __future__ import annotations

import math
from typing import ClassVar

import torch
from torch import Tensor

from th_compat._nn.module import Value
from th_compat._old.torch_then.legacy.nn import utils
from th_compat._old.torch_then.legacy.nn.base import Criterion, Number
from th_compat._old.torch_then.legacy.nn.layer import bound_fields, stored
from th_compat._old.torch_then.thnn import criterions
from th_compat._old.torch_then.thnn.fields import (
    Function,
    call,
    each_tensor,
    gradients,
    leaves,
    since,
)


class _Loss(Criterion):
    _function: ClassVar[Function]

    def __init__(self, *args: Value, **kwargs: Value) -> None:
        super().__init__()
        vars(self).update(bound_fields(type(self)._function, 2, {}, args, kwargs))

    def _run(self, input: Value, target: Value) -> Value:
        return call(type(self)._function, input, vars(self) | {"target": target})

    def updateOutput(self, input: Value, target: Value = None) -> Value:
        self.output = self._run(input, target).item()
        return self.output

    def updateGradInput(self, input: Value, target: Value = None) -> Value:
        input = leaves(input)
        with torch.enable_grad():
            loss = self._run(input, target)
        self.gradInput = stored(self.gradInput, gradients(loss, torch.ones_like(loss), input))
        return self.gradInput


_FUNCTIONS = {
    name: each for name, each in vars(criterions).items() if name.endswith(("Criterion", "Cost"))
}
_FUNCTIONS["SpatialClassNLLCriterion"] = criterions.ClassNLLCriterion
for _name, _each in _FUNCTIONS.items():
    globals()[_name] = type(_name, (_Loss,), {"_function": _each, "__module__": __name__})


class MarginCriterion(_Loss):
    _function = criterions.MarginCriterion

    def __init__(self, margin: Number = 1, sizeAverage: bool = True) -> None:
        super().__init__(margin)  # it averaged whatever it was told


_MARGIN = 0 if since("0.4.0") else 1


class MarginRankingCriterion(_Loss):
    _function = criterions.MarginRankingCriterion

    def __init__(self, margin: Number = _MARGIN, sizeAverage: bool = True) -> None:
        super().__init__(margin, sizeAverage)


class ClassSimplexCriterion(_Loss):
    """The squared distance to the class's corner of a regular simplex."""

    _function = criterions.MSECriterion

    def __init__(self, nClasses: int) -> None:
        super().__init__()
        self.nClasses, self.simplex = nClasses, torch.zeros(nClasses, nClasses)
        for corner in range(nClasses - 1):
            others = nClasses - 1 - corner
            height = math.sqrt(nClasses * others / (nClasses - 1) / (others + 1))
            self.simplex[corner, corner] = height
            self.simplex[corner + 1 :, corner] = -height / others

    def _run(self, input: Value, target: Value) -> Value:
        return super()._run(input, self.simplex[target.long()])

    def getPredictions(self, input: Tensor) -> Tensor:
        return input @ self.simplex.t()

    def getTopPrediction(self, input: Tensor) -> Tensor:
        return self.getPredictions(input).argmax(-1).flatten()


class MultiCriterion(Criterion):
    def __init__(self) -> None:
        super().__init__()
        self.criterions: list[Criterion] = []
        self.weights: list[Number] = []

    def add(self, criterion: Criterion, weight: Number = 1) -> Criterion:
        self.criterions, self.weights = [*self.criterions, criterion], [*self.weights, weight]
        return self

    def _share(self, value: Value, number: int, is_target: bool = False) -> Value:
        """What one of the criterions gets."""
        return value

    def updateOutput(self, input: Value, target: Value) -> Value:
        self.output = sum(
            self.weights[at]
            * each.updateOutput(self._share(input, at), self._share(target, at, True))
            for at, each in enumerate(self.criterions)
        )
        return self.output

    def updateGradInput(self, input: Value, target: Value) -> Value:
        self.gradInput = each_tensor(torch.zeros_like, input)
        for at, each in enumerate(self.criterions):
            slope = each.updateGradInput(self._share(input, at), self._share(target, at, True))
            utils.recursiveAdd(self._share(self.gradInput, at), self.weights[at], slope)
        return self.gradInput


class ParallelCriterion(MultiCriterion):
    repeatTarget = False

    def __init__(self, repeatTarget: bool = False) -> None:
        super().__init__()
        self.repeatTarget = repeatTarget

    def _share(self, value: Value, number: int, is_target: bool = False) -> Value:
        return value if is_target and self.repeatTarget else value[number]
