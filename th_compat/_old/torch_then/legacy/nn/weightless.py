"""The legacy layers without weights. Those that only run their function are made from lists."""

from __future__ import annotations

from typing import ClassVar

import torch
from torch import Tensor

from th_compat._nn.layers import normalizations, shapes
from th_compat._nn.module import Kept, Value
from th_compat._old.torch_then.legacy.nn.base import Criterion, Module, Number
from th_compat._old.torch_then.legacy.nn.layer import Layer, stored
from th_compat._old.torch_then.legacy.nn.weighted import as_size
from th_compat._old.torch_then.thnn.fields import Function


class _InPlace(Layer):
    _extra: ClassVar = {"inplace": False}


class _HandsOn(Layer):
    """Its output is a part of its input, or a new tensor each time."""

    _reuses_output = False


_LISTED = {
    Layer: """Abs CDivTable CMulTable CSubTable Contiguous CosineDistance DotProduct Exp HardShrink
        Index JoinTable Log LogSigmoid MM MV MaskedSelect Max Min MixtureTable Normalize Padding
        Select Sigmoid SoftPlus SoftShrink SoftSign SpatialAdaptiveMaxPooling Square Squeeze Sum
        SpatialReflectionPadding SpatialReplicationPadding SpatialZeroPadding Tanh TanhShrink
        TemporalMaxPooling Unsqueeze VolumetricAveragePooling VolumetricReplicationPadding""",
    _InPlace: "CAddTable RReLU ReLU6",
    _HandsOn: "LogSoftMax NarrowTable SelectTable SoftMax SoftMin SpatialSoftMax SplitTable",
}
for _base, _names in _LISTED.items():
    globals().update(
        {name: type(name, (_base,), {"__module__": __name__}) for name in _names.split()}
    )


class Identity(Module):
    def updateOutput(self, input: Value) -> Value:
        self.output = input
        return input

    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        self.gradInput = gradOutput
        return gradOutput


class Threshold(_InPlace):
    pass


class ReLU(Threshold):
    _function = Threshold._function

    def __init__(self, inplace: bool = False) -> None:
        super().__init__(0, 0, inplace)


class HardTanh(Layer):
    def __init__(
        self, min_value: Number = -1, max_value: Number = 1, inplace: bool = False
    ) -> None:
        self._start({"min_val": min_value, "max_val": max_value, "inplace": inplace})


class Clamp(HardTanh):
    pass


class LeakyReLU(Layer):
    def __init__(self, negval: Number = 0.01, inplace: bool = False) -> None:
        negval, inplace = (0.01, negval) if isinstance(negval, bool) else (negval, inplace)
        self._start({"negval": negval, "inplace": inplace and negval >= 0})


class ELU(_InPlace):
    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        if self.inplace:  # the input has become the output
            input = torch.where(input > 0, input, (input / self.alpha).log1p())
        return super().updateGradInput(input, gradOutput)


class AddConstant(_InPlace):
    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        if self.inplace:  # the layer before gets its output back
            input.sub_(self.constant_scalar)
        return super().updateGradInput(input, gradOutput)


class MulConstant(_InPlace):
    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        if self.inplace:
            input.div_(self.constant_scalar)
        return super().updateGradInput(input, gradOutput)


class Dropout(_InPlace):
    def setp(self, p: Number) -> None:
        self.p = p


class SpatialDropout(Layer):
    setp = Dropout.setp


class VolumetricDropout(Layer):
    setp = Dropout.setp


class GradientReversal(Layer):
    def setLambda(self, lambd: Number) -> None:
        self.lambd = lambd


class L1Penalty(Layer):
    def updateOutput(self, input: Value) -> Value:
        self.loss = (
            self.l1weight * input.abs().sum().item() / (input.numel() if self.sizeAverage else 1)
        )
        return super().updateOutput(input)


class Sqrt(Layer):
    _extra: ClassVar = {"b": 0, "eps": 0}  # neither had an effect


class Power(Layer):
    def __init__(self, p: Number) -> None:
        self._start({"pow": p})


class PairwiseDistance(Layer):
    def __init__(self, p: Number) -> None:
        self._start({"norm": p})


class Mean(Layer):
    pass


class Narrow(Layer):
    def __init__(self, dimension: int, offset: int, length: int = 1) -> None:
        self._start({"dimension": dimension, "index": offset, "length": length})


class Replicate(_HandsOn):
    def __init__(self, nf: int, dim: int = 0) -> None:
        self._start({"nfeatures": nf, "dim": dim})


class Transpose(Layer):
    def __init__(self, *permutations: tuple[int, int]) -> None:
        self._start(locals())


class View(_HandsOn):
    _function: ClassVar[Function] = lambda input, size: input.reshape(size)

    def __init__(self, *sizes: Value) -> None:
        self._start({"size": as_size(sizes)})

    def resetSize(self, *sizes: Value) -> Layer:
        self.size = as_size(sizes)
        return self


class Reshape(_HandsOn):
    _function, _implied = shapes.Reshape, {"batchMode": True}
    __init__ = View.__init__


class FlattenTable(_HandsOn):
    input_map: Value = None

    def updateOutput(self, input: Value) -> Value:
        def places(value: Value) -> Value:
            return next(count) if isinstance(value, Tensor) else [places(each) for each in value]

        count = iter(range(len(super().updateOutput(input))))
        self.input_map = places(input)
        return self.output


class Copy(Module):
    def __init__(self, intype: Function, outtype: Function, dontCast: bool = False) -> None:
        super().__init__()
        self.dontCast, self.gradInput, self.output = dontCast, intype(), outtype()

    def updateOutput(self, input: Value) -> Value:
        return stored(self.output, input.to(self.output, copy=True))

    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        return stored(self.gradInput, gradOutput.to(self.gradInput, copy=True))

    def type(self, type: str | None = None, tensorCache: Value = None) -> Value:
        return (
            self if type and getattr(self, "dontCast", False) else super().type(type, tensorCache)
        )


class CriterionTable(Module):
    def __init__(self, criterion: Criterion) -> None:
        super().__init__()
        self.criterion = criterion

    def updateOutput(self, input: Value) -> Value:
        self.output = self.criterion.updateOutput(*input)
        return self.output

    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        self.gradInput = [self.criterion.updateGradInput(*input)]
        return self.gradInput


class _Rounded(Layer):
    def ceil(self) -> Layer:
        self.ceil_mode = True
        return self

    def floor(self) -> Layer:
        self.ceil_mode = False
        return self


class SpatialMaxPooling(_Rounded):
    def updateOutput(self, input: Value) -> Value:
        self.iheight, self.iwidth = input.shape[-2:]
        return super().updateOutput(input)


class VolumetricMaxPooling(_Rounded):
    pass


class SpatialAveragePooling(_Rounded):
    def setCountIncludePad(self) -> Layer:
        self.count_include_pad = True
        return self

    def setCountExcludePad(self) -> Layer:
        self.count_include_pad = False
        return self


class SpatialMaxUnpooling(Layer):
    def __init__(self, poolingModule: Layer) -> None:
        self._start({"pooling": poolingModule})


class VolumetricMaxUnpooling(Layer):
    __init__ = SpatialMaxUnpooling.__init__


class SpatialFractionalMaxPooling(Layer):
    newRandomPool = False  # despite its name, True keeps the regions
    randomSamples: Tensor | None = None

    def __init__(self, poolSizeW: int, poolSizeH: int, arg1: Number, arg2: Number) -> None:
        unit = "out" if min(arg1, arg2) >= 1 else "ratio"
        self._start(
            {"poolSizeW": poolSizeW, "poolSizeH": poolSizeH, f"{unit}W": arg1, f"{unit}H": arg2}
        )

    def fixPoolingRegions(self, val: bool = True) -> Layer:
        self.newRandomPool = val
        return self

    def _run(self, input: Value, kept: Kept, **changed: Value) -> Value:
        samples = self.randomSamples
        if self.newRandomPool and samples is not None and samples.shape[:-1] == input.shape[:-2]:
            kept["randomSamples"] = samples
        return super()._run(input, kept, **changed)


class SpatialUpSamplingNearest(Layer):
    def __init__(self, scale: int) -> None:
        self._start({"scale_factor": scale})


def cross_map_lrn(
    input: Tensor, size: int, alpha: Number = 1e-4, beta: Number = 0.75, k: Number = 1
) -> Value:
    """On the cpu, the first plane never left the window. Today's CrossMapLRN2d still does that."""
    if input.is_cuda:
        return normalizations.SpatialCrossMapLRN(input, size, alpha, beta, k)
    return torch.nn.CrossMapLRN2d(size, alpha, beta, k)(input)


class SpatialCrossMapLRN(Layer):
    _function = cross_map_lrn


class _Local(Layer):
    def __init__(
        self,
        nInputPlane: int = 1,
        kernel: Tensor | None = None,
        threshold: Number = 1e-4,
        thresval: Number | None = None,
    ) -> None:
        kernel = torch.ones(9, 9) if kernel is None else kernel
        if kernel.dim() > 2 or not all(size % 2 for size in kernel.shape):
            raise ValueError(f"the kernel needs one or two odd sizes, not {list(kernel.shape)}")
        thresval = threshold if thresval is None else thresval
        self._start(locals())


class SpatialSubtractiveNormalization(_Local):
    pass


class SpatialDivisiveNormalization(_Local):
    pass


class SpatialContrastiveNormalization(_Local):
    pass
