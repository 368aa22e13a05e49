"""The legacy layers that have weights."""

from __future__ import annotations

import math
import random

import torch
from torch import Tensor

from th_compat._nn.module import Value
from th_compat._old.scope import as_program
from th_compat._old.torch_then.legacy.nn.base import Number
from th_compat._old.torch_then.legacy.nn.layer import Layer


def as_size(sizes: tuple[Value, ...]) -> torch.Size:
    return torch.Size(sizes[0] if sizes and isinstance(sizes[0], tuple) else sizes)


class _Biased(Layer):
    def noBias(self) -> Layer:
        self.bias = self.gradBias = None
        return self


class _ByRows(Layer):
    def _fan_in(self) -> int:
        return len(getattr(self, self._learned()[0]))


class Linear(_Biased):
    def __init__(self, inputSize: int, outputSize: int, bias: bool = True) -> None:
        self._start({}, weight=(outputSize, inputSize), bias=(outputSize,) if bias else None)

    def _accumulate(self, total: Tensor, slope: Tensor, scale: Number) -> None:
        total.mul_(scale).add_(slope)  # by mistake, it scaled the sum so far


def _partial_linear(
    input: Tensor, weight: Tensor, partition: Tensor, bias: Tensor | None = None
) -> Tensor:
    return input @ weight[partition].t() + (0 if bias is None else bias[:, partition])


class PartialLinear(Layer):
    _function = _partial_linear

    def __init__(self, inputsize: int, outputsize: int, bias: bool = True) -> None:
        self._start(
            locals(), weight=(outputsize, inputsize), bias=(1, outputsize) if bias else None
        )
        self.resetPartition()

    def reset(self, stdv: Number | None = None) -> None:
        LookupTable.draw(self.weight, stdv or 1)

    def setPartition(self, indices: Tensor) -> Layer:
        self.partition = indices.to(self.weight.device, torch.long)
        return self

    def resetPartition(self) -> Layer:
        return self.setPartition(torch.arange(self.outputsize))


class Bilinear(Layer):
    def __init__(
        self, inputSize1: int, inputSize2: int, outputSize: int, bias: bool = True
    ) -> None:
        self._start(
            {}, weight=(outputSize, inputSize1, inputSize2), bias=(outputSize,) if bias else None
        )

    def _fan_in(self) -> int:
        return len(self.weight[0])


class Add(_ByRows):
    def __init__(self, inputSize: Value, scalar: bool = False) -> None:
        self._start({"scalar": scalar}, bias=as_size((inputSize,)))


class Mul(Layer):
    def __init__(self) -> None:
        self._start({}, weight=(1,))


class CMul(Layer):
    def __init__(self, *sizes: Value) -> None:
        self._start({"size": as_size(sizes)}, weight=as_size(sizes))

    def _fan_in(self) -> int:
        return math.prod(self.size)


class Cosine(_ByRows):
    def __init__(self, inputSize: int, outputSize: int) -> None:
        self._start({}, weight=(outputSize, inputSize))


class Euclidean(_ByRows):
    def __init__(self, inputSize: int, outputSize: int) -> None:
        self._start({}, weight=(inputSize, outputSize))


class WeightedEuclidean(Layer):
    def __init__(self, inputSize: int, outputSize: int) -> None:
        self._start({}, weight=(inputSize, outputSize), diagCov=(inputSize, outputSize))

    def reset(self, stdv: Number | None = None) -> None:
        bound = stdv * math.sqrt(3) if stdv else 1 / math.sqrt(self._fan_in())
        self.weight.uniform_(-bound, bound)
        self.diagCov.fill_(1)


class PReLU(Layer):
    def __init__(self, nOutputPlane: int = 0) -> None:
        self._start(locals(), weight=(nOutputPlane or 1,))

    def reset(self, stdv: Number | None = None) -> None:
        self.weight.fill_(0.25)


class LookupTable(Layer):
    def __init__(
        self,
        nIndex: int,
        nOutput: int,
        paddingValue: int = -1,
        maxNorm: Number | None = None,
        normType: Number | None = None,
    ) -> None:
        self._start(locals(), weight=(nIndex, nOutput))

    @staticmethod
    def draw(weight: Tensor, stdv: Number) -> None:
        as_program(getattr, weight, "normal_")(0, stdv)  # with the release's own numbers

    def reset(self, stdv: Number | None = None) -> None:
        self.draw(self.weight, stdv or 1)

    def _with(self, **fields: Value) -> Layer:
        vars(self).update(fields)
        return self

    def accUpdateOnly(self) -> Layer:
        return self._with(gradWeight=None)

    def setPadding(self, paddingValue: int) -> Layer:
        return self._with(paddingValue=paddingValue)

    def setMaxNorm(self, maxNorm: Number) -> Layer:
        return self._with(maxNorm=maxNorm)

    def setNormType(self, normType: Number) -> Layer:
        return self._with(normType=normType)

    def scaleGradByFreq(self) -> Layer:
        return self._with(shouldScaleGradByFreq=True)


class BatchNormalization(Layer):
    nDim = 2

    def __init__(
        self, nOutput: int, eps: Number = 1e-5, momentum: Number = 0.1, affine: bool = True
    ) -> None:
        self.running_mean, self.running_var = torch.zeros(nOutput), torch.ones(nOutput)
        size = (nOutput,) if affine else None
        self._start(locals(), weight=size, bias=size)

    def reset(self, stdv: Number | None = None) -> None:
        if self.weight is not None:
            self.weight.uniform_()
            self.bias.zero_()
        self.running_mean.zero_()
        self.running_var.fill_(1)

    def updateOutput(self, input: Value) -> Value:
        if input.dim() != self.nDim:
            raise RuntimeError(
                f"{type(self).__name__} needs {self.nDim} dimensions, not {input.dim()}"
            )
        return super().updateOutput(input)


class SpatialBatchNormalization(BatchNormalization):
    nDim = 4


class VolumetricBatchNormalization(BatchNormalization):
    nDim = 5


class SpatialConvolution(_Biased):
    def __init__(
        self,
        nInputPlane: int,
        nOutputPlane: int,
        kW: int,
        kH: int,
        dW: int = 1,
        dH: int = 1,
        padW: int = 0,
        padH: int | None = None,
    ) -> None:
        self._start(locals(), weight=(nOutputPlane, nInputPlane, kH, kW), bias=(nOutputPlane,))


class SpatialDilatedConvolution(SpatialConvolution):
    def __init__(
        self,
        nInputPlane: int,
        nOutputPlane: int,
        kW: int,
        kH: int,
        dW: int = 1,
        dH: int = 1,
        padW: int = 0,
        padH: int | None = None,
        dilationH: int = 1,
        dilationW: int | None = None,
    ) -> None:
        self._start(locals(), weight=(nOutputPlane, nInputPlane, kH, kW), bias=(nOutputPlane,))

    def _fields(self) -> dict[str, Value]:
        # It handed the two to its kernel the wrong way round.
        return super()._fields() | {"dilationW": self.dilationH, "dilationH": self.dilationW}


class _Transposed(_Biased):
    def _fan_in(self) -> int:
        return int(self.weight[:, 0].numel())


class SpatialFullConvolution(_Transposed):
    def __init__(
        self,
        nInputPlane: int,
        nOutputPlane: int,
        kW: int,
        kH: int,
        dW: int = 1,
        dH: int = 1,
        padW: int = 0,
        padH: int | None = None,
        adjW: int = 0,
        adjH: int = 0,
    ) -> None:
        self._start(locals(), weight=(nInputPlane, nOutputPlane, kH, kW), bias=(nOutputPlane,))


class VolumetricConvolution(Layer):
    def __init__(
        self,
        nInputPlane: int,
        nOutputPlane: int,
        kT: int,
        kW: int,
        kH: int,
        dT: int = 1,
        dW: int = 1,
        dH: int = 1,
        padT: int = 0,
        padW: int | None = None,
        padH: int | None = None,
    ) -> None:
        self._start(locals(), weight=(nOutputPlane, nInputPlane, kT, kH, kW), bias=(nOutputPlane,))


class VolumetricFullConvolution(_Transposed):
    def __init__(
        self,
        nInputPlane: int,
        nOutputPlane: int,
        kT: int,
        kW: int,
        kH: int,
        dT: int = 1,
        dW: int = 1,
        dH: int = 1,
        padT: int = 0,
        padW: int = 0,
        padH: int = 0,
        adjT: int = 0,
        adjW: int = 0,
        adjH: int = 0,
    ) -> None:
        self._start(locals(), weight=(nInputPlane, nOutputPlane, kT, kH, kW), bias=(nOutputPlane,))


class SpatialConvolutionLocal(Layer):
    def __init__(
        self,
        nInputPlane: int,
        nOutputPlane: int,
        iW: int,
        iH: int,
        kW: int,
        kH: int,
        dW: int = 1,
        dH: int = 1,
        padW: int = 0,
        padH: int | None = None,
    ) -> None:
        oW = (iW + 2 * padW - kW) // dW + 1
        oH = (iH + 2 * (padW if padH is None else padH) - kH) // dH + 1
        self._start(
            locals(),
            weight=(oH, oW, nOutputPlane, nInputPlane, kH, kW),
            bias=(nOutputPlane, oH, oW),
        )

    def _fan_in(self) -> int:
        return int(self.nInputPlane * self.kH * self.kW)


class SpatialSubSampling(Layer):
    def __init__(self, nInputPlane: int, kW: int, kH: int, dW: int = 1, dH: int = 1) -> None:
        self._start(locals(), weight=(nInputPlane,), bias=(nInputPlane,))

    def _fan_in(self) -> int:
        return int(self.kH * self.kW)


class TemporalConvolution(Layer):
    def __init__(self, inputFrameSize: int, outputFrameSize: int, kW: int, dW: int = 1) -> None:
        self._start(
            locals(), weight=(outputFrameSize, inputFrameSize * kW), bias=(outputFrameSize,)
        )


class TemporalSubSampling(Layer):
    def __init__(self, inputFrameSize: int, kW: int, dW: int = 1) -> None:
        self._start(locals(), weight=(inputFrameSize,), bias=(inputFrameSize,))

    def _fan_in(self) -> int:
        return int(self.kW)


class _Mapped(Layer):
    def __init__(self, conMatrix: Tensor, kW: int, kH: int, dW: int = 1, dH: int = 1) -> None:
        connTable = conMatrix
        nInputPlane, nOutputPlane = (conMatrix.amax(0).long() + 1).tolist()
        self._start(locals(), weight=(len(connTable), kH, kW), bias=(nOutputPlane,))

    def reset(self, stdv: Number | None = None) -> Value:
        if stdv is not None:
            return super().reset(stdv)
        planes = self.connTable[:, 1].long()
        bounds = (planes.bincount().double() * self.kW * self.kH).rsqrt().tolist()
        for kernel, plane in zip(self.weight, planes.tolist(), strict=True):
            kernel.uniform_(-bounds[plane], bounds[plane])
        self.bias.copy_(self.bias.new_tensor([random.uniform(-each, each) for each in bounds]))


class SpatialFullConvolutionMap(_Mapped):
    pass


class SpatialConvolutionMap(_Mapped):
    class maps:
        """Tables whose rows are an input plane and an output plane."""

        @staticmethod
        def full(nin: int, nout: int) -> Tensor:
            return torch.Tensor([(i, o) for o in range(nout) for i in range(nin)])

        @staticmethod
        def oneToOne(nfeat: int) -> Tensor:
            return torch.Tensor([(i, i) for i in range(nfeat)])

        @staticmethod
        def random(nin: int, nout: int, nto: int) -> Tensor:
            rounds = range(math.ceil(nout / (nin // nto)))
            inputs = torch.cat([torch.randperm(nin)[: nin // nto * nto] for _ in rounds]).tolist()
            return torch.Tensor([(inputs[row], row // nto) for row in range(nout * nto)])
