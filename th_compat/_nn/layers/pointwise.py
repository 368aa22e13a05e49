"""Activations, dropout, and arithmetic on each element."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.module import Kept, Value


def Identity(input: Value) -> Value:
    return input


def Abs(input: Tensor) -> Tensor:
    return torch.where(input < 0, -input, input)  # the slope at 0 was 1


def Exp(input: Tensor) -> Tensor:
    return input.exp()


def Log(input: Tensor) -> Tensor:
    return input.log()


def Square(input: Tensor) -> Tensor:
    return input * input


def Sqrt(input: Tensor) -> Tensor:
    zero = input == 0  # the slope there was 0, not infinite
    return input.masked_fill(zero, 1).sqrt().masked_fill(zero, 0)


def Power(input: Tensor, pow: float) -> Tensor:
    return input.pow(pow)


def AddConstant(input: Tensor, constant_scalar: float | Tensor) -> Tensor:
    return input + constant_scalar


def MulConstant(input: Tensor, constant_scalar: float) -> Tensor:
    return input * constant_scalar


def _spread(values: Tensor, input: Tensor) -> Tensor:
    """Shape values that are one number, one for each element, or one for each of a sample."""
    if values.numel() == input.numel():
        return values.reshape(input.shape)
    if values.dim() == input.dim() or values.numel() == 1:
        return values
    return values.reshape(input.shape[1:])


def Add(input: Tensor, bias: Tensor) -> Tensor:
    return input + _spread(bias, input)


def Mul(input: Tensor, weight: Tensor) -> Tensor:
    return input * _spread(weight, input)


def ReLU(input: Tensor) -> Tensor:
    return F.relu(input)


def ReLU6(input: Tensor) -> Tensor:
    return F.relu6(input)


def Threshold(input: Tensor, threshold: float = 0, value: float = 0) -> Tensor:
    return F.threshold(input, threshold, value)


def HardTanh(input: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    return F.hardtanh(input, min_val, max_val)


def LeakyReLU(input: Tensor, negval: float = 0.01) -> Tensor:
    return F.leaky_relu(input, negval)


def PReLU(input: Tensor, weight: Tensor) -> Tensor:
    if input.dim() == 1 or (input.dim() == 3 and input.shape[1] != len(weight)):  # no batch
        return F.prelu(input[None], weight)[0]
    return F.prelu(input, weight)


def RReLU(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, *, train: bool, kept: Kept
) -> Tensor:
    if not train:
        return F.leaky_relu(input, (lower + upper) / 2)
    if "noise" not in kept:
        negative = input <= 0
        slopes = (
            torch.empty(int(negative.sum()), dtype=torch.double).uniform_(lower, upper).to(input)
        )
        kept["noise"] = input.new_ones(input.shape).masked_scatter_(negative, slopes)
    return input * kept["noise"]


def ELU(input: Tensor, alpha: float = 1.0) -> Tensor:
    return F.elu(input, alpha)


def Sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


def LogSigmoid(input: Tensor) -> Tensor:
    return F.logsigmoid(input)


def Tanh(input: Tensor) -> Tensor:
    return input.tanh()


def TanhShrink(input: Tensor) -> Tensor:
    return input - input.tanh()


def HardShrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return F.hardshrink(input, lambd)


def SoftShrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return F.softshrink(input, lambd)


def SoftPlus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    return F.softplus(input, beta, threshold)


def SoftSign(input: Tensor) -> Tensor:
    return input / (1 + input.abs())


def GatedLinearUnit(input: Tensor, dim: int = -1) -> Tensor:
    return F.glu(input, dim)


def CReLU(input: Tensor, nInputDims: int) -> Tensor:
    return F.relu(torch.cat([input, -input], -nInputDims))


def _class_dim(input: Tensor, dim: int | None) -> int:
    return (0 if input.dim() in (1, 3) else 1) if dim is None else dim


def SoftMax(input: Tensor, dim: int | None = None) -> Tensor:
    return input.softmax(_class_dim(input, dim))


def SoftMin(input: Tensor, dim: int | None = None) -> Tensor:
    return SoftMax(-input, dim)


def LogSoftMax(input: Tensor, dim: int | None = None) -> Tensor:
    return input.log_softmax(_class_dim(input, dim))


def InstanceSoftMax(input: Tensor, log: bool = False) -> Tensor:
    """cudnn's SoftMax and LogSoftMax, which take a whole image as one set of classes."""
    flat = input.flatten(_class_dim(input, None))
    return (flat.log_softmax(-1) if log else flat.softmax(-1)).reshape(input.shape)


def Dropout(
    input: Tensor,
    p: float = 0.5,
    *,
    v2: bool = True,
    stochastic_inference: bool = False,
    whole_dims: int = 0,
    train: bool,
    kept: Kept,
) -> Tensor:
    """Version 2 scales up in training, and version 1 scales down afterwards.

    The last `whole_dims` dimensions are dropped or kept together.
    """
    if p == 0 or not (train or stochastic_inference):
        return input * (1 if v2 else 1 - p)
    if "noise" not in kept:
        shape = [*input.shape[: input.dim() - whole_dims], *[1] * whole_dims]
        noise = input.new_empty(shape).bernoulli_(1 - p)
        kept["noise"] = noise / (1 - p) if v2 and p < 1 else noise
    return input * kept["noise"]


def WhiteNoise(input: Tensor, mean: float = 0, std: float = 0.1, *, train: bool) -> Tensor:
    return input + (torch.empty_like(input).normal_(mean, std) if train else mean)


def _regraded(input: Tensor, factor: float, slope: Tensor | float = 0) -> Tensor:
    """The input. Its gradient is multiplied by a factor, and gains the slope of a penalty."""
    output = input.clone()
    if output.requires_grad:
        output.register_hook(lambda gradient: gradient * factor + slope)  # type: ignore[no-untyped-call]
    return output


def GradientReversal(input: Tensor, lambd: float = 1) -> Tensor:
    return _regraded(input, -lambd)


def L1Penalty(
    input: Tensor, l1weight: float, sizeAverage: bool = False, provideOutput: bool = True
) -> Tensor:
    weight = l1weight / input.numel() if sizeAverage else l1weight
    return _regraded(input, provideOutput, input.detach().sign() * weight)


def TotalVariation(input: Tensor, strength: float) -> Tensor:
    """The smoothness penalty that ends the networks of neural style transfer."""
    if not input.requires_grad:
        return input
    image = input.detach()
    across = image[..., :-1, :-1] - image[..., :-1, 1:]
    down = image[..., :-1, :-1] - image[..., 1:, :-1]
    slope = (
        F.pad(across + down, (0, 1, 0, 1)) - F.pad(across, (1, 0, 0, 1)) - F.pad(down, (0, 1, 1, 0))
    )
    return _regraded(input, 1, slope * strength)
