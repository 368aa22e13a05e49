"""The legacy containers. Their children may be a program's own, with a backward of their own."""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Callable

import torch
from torch import Tensor

from th_compat._nn.layers import tables
from th_compat._nn.module import Value
from th_compat._old.torch_then.legacy.nn import weightless
from th_compat._old.torch_then.legacy.nn.base import Module, Number
from th_compat._old.torch_then.legacy.nn.layer import stored
from th_compat._old.torch_then.thnn.fields import Function, call, each_tensor, gradients, leaves


class Container(Module):
    def __init__(self) -> None:
        super().__init__()
        self.modules: list[Module] = []

    def add(self, module: Module) -> Container:
        self.modules.append(module)
        return self

    def get(self, index: int) -> Module:
        return self.modules[index]

    def size(self) -> int:
        return len(self.modules)

    def applyToModules(self, func: Callable[[Module], object]) -> None:
        for module in self.modules:
            func(module)

    def zeroGradParameters(self) -> None:
        self.applyToModules(lambda module: module.zeroGradParameters())

    def updateParameters(self, learningRate: Number) -> None:
        self.applyToModules(lambda module: module.updateParameters(learningRate))

    def training(self) -> None:
        self.applyToModules(lambda module: module.training())
        super().training()

    def evaluate(self) -> None:
        self.applyToModules(lambda module: module.evaluate())
        super().evaluate()

    def reset(self, stdv: Number | None = None) -> None:
        self.applyToModules(lambda module: module.reset(stdv))

    def clearState(self) -> Value:
        self.applyToModules(lambda module: module.clearState())
        return super().clearState()

    def parameters(self) -> tuple[list[Tensor], list[Tensor]] | None:
        pairs = [pair for module in self.modules if (pair := module.parameters())]
        weights, slopes = ([each for pair in pairs for each in pair[side]] for side in (0, 1))
        return (weights, slopes) if weights else None

    def __repr__(self) -> str:
        rows = "".join(f"({number}): {each}\n" for number, each in enumerate(self.modules))
        return f"{super().__repr__()} {{\n{textwrap.indent(rows, '  ')}}}"


class _Routing(Container):
    def _send_back(self, method: str, input: Value, gradOutput: Value, *rest: Number) -> Value:
        """Call a method of each child with its input and gradient. Return the input's gradient."""
        raise NotImplementedError

    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        self.gradInput = self._send_back("updateGradInput", input, gradOutput)
        return self.gradInput

    def backward(self, input: Value, gradOutput: Value, scale: Number = 1) -> Value:
        self.gradInput = self._send_back("backward", input, gradOutput, scale)
        return self.gradInput

    def accGradParameters(self, input: Value, gradOutput: Value, scale: Number = 1) -> None:
        self._send_back("accGradParameters", input, gradOutput, scale)

    def accUpdateGradParameters(self, input: Value, gradOutput: Value, lr: Number) -> None:
        self._send_back("accUpdateGradParameters", input, gradOutput, lr)


class Sequential(_Routing):
    def __len__(self) -> int:
        return len(self.modules)

    def add(self, module: Module) -> Container:
        self.insert(module, len(self.modules))
        return self

    def insert(self, module: Value, index: Value) -> None:
        module, index = (index, module) if isinstance(module, int) else (module, index)  # both ran
        self.modules.insert(index, module)
        self.gradInput, self.output = self.modules[0].gradInput, self.modules[-1].output

    def remove(self, index: int = -1) -> None:
        del self.modules[index]
        ends = self.modules or [Module()]
        self.gradInput, self.output = ends[0].gradInput, ends[-1].output

    def updateOutput(self, input: Value) -> Value:
        for module in self.modules:
            input = module.updateOutput(input)
        self.output = input
        return input

    def _send_back(self, method: str, input: Value, gradOutput: Value, *rest: Number) -> Value:
        inputs = [input, *(module.output for module in self.modules)]
        for module, given in reversed(list(zip(self.modules, inputs, strict=False))):
            result = getattr(module, method)(given, gradOutput, *rest)
            gradOutput = module.gradInput if method.startswith("acc") else result
        return gradOutput


class SpatialLPPooling(Sequential):
    def __init__(
        self,
        nInputPlane: int,
        pnorm: Number,
        kW: int,
        kH: int,
        dW: int | None = None,
        dH: int | None = None,
    ) -> None:
        super().__init__()
        self.kW, self.kH, self.dW, self.dH = kW, kH, dW or kW, dH or kH
        self.add(weightless.Power(pnorm))
        self.add(weightless.SpatialAveragePooling(kW, kH, self.dW, self.dH))
        self.add(weightless.MulConstant(kW * kH))
        self.add(weightless.Sqrt() if pnorm == 2 else weightless.Power(1 / pnorm))


class _Branching(_Routing):
    """Its function splits the input among the children, and joins their outputs."""

    _function: Function

    def _run(self, input: Value, modules: list[Function]) -> Value:
        return call(type(self)._function, input, vars(self) | {"modules": modules})

    def updateOutput(self, input: Value) -> Value:
        result = self._run(input, [module.updateOutput for module in self.modules])
        self.output = stored(self.output, result)
        return self.output

    def _send_back(self, method: str, input: Value, gradOutput: Value, *rest: Number) -> Value:
        calls = []

        def recall(module: Module, given: Value) -> Value:
            calls.append((module, given, leaves(module.output)))
            return calls[-1][2]

        input = leaves(input)
        with torch.enable_grad():
            output = self._run(input, [functools.partial(recall, each) for each in self.modules])
        slopes = gradients(output, gradOutput, [each[2] for each in calls])
        parts, returned = [], []
        for (module, given, _), slope in zip(calls, slopes, strict=True):
            result = getattr(module, method)(each_tensor(Tensor.detach, given), slope, *rest)
            if result is not None and not method.startswith("acc"):
                parts.append(given)
                returned.append(result)
        return gradients(parts, returned, input)


class Concat(_Branching):
    _function = tables.Concat

    def __init__(self, dimension: int) -> None:
        super().__init__()
        self.dimension = dimension


class DepthConcat(Concat):
    _function = tables.DepthConcat


class ConcatTable(_Branching):
    _function = tables.ConcatTable


class ParallelTable(_Branching):
    _function = tables.ParallelTable


class Parallel(_Branching):
    _function = tables.Parallel

    def __init__(self, inputDimension: int, outputDimension: int) -> None:
        super().__init__()
        self.inputDimension, self.outputDimension = inputDimension, outputDimension
