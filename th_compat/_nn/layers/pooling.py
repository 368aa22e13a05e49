"""Layers that change the size of an image: pooling, upsampling and padding."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.module import Kept, Layer


def _note(pooled: tuple[Tensor, Tensor], input: Tensor, kept: Kept) -> Tensor:
    """Keep where the maxima were, and the size of the input, for a layer that unpools."""
    output, kept["indices"] = pooled
    kept["unpooled"] = input.new_empty(()).expand(input.shape)
    return output


def SpatialMaxPooling(
    input: Tensor,
    kW: int,
    kH: int,
    dW: int | None = None,
    dH: int | None = None,
    padW: int = 0,
    padH: int = 0,
    *,
    ceil_mode: bool = False,
    dilationW: int = 1,
    dilationH: int = 1,
    kept: Kept,
) -> Tensor:
    window = (kH, kW), (dH or kH, dW or kW), (padH, padW), (dilationH, dilationW)
    return _note(F.max_pool2d_with_indices(input, *window, ceil_mode), input, kept)


def VolumetricMaxPooling(
    input: Tensor,
    kT: int,
    kW: int,
    kH: int,
    dT: int | None = None,
    dW: int | None = None,
    dH: int | None = None,
    padT: int = 0,
    padW: int = 0,
    padH: int = 0,
    *,
    ceil_mode: bool = False,
    dilationT: int = 1,
    dilationW: int = 1,
    dilationH: int = 1,
    kept: Kept,
) -> Tensor:
    window = (kT, kH, kW), (dT or kT, dH or kH, dW or kW), (padT, padH, padW)
    dilation = dilationT, dilationH, dilationW
    return _note(F.max_pool3d_with_indices(input, *window, dilation, ceil_mode), input, kept)


def TemporalMaxPooling(input: Tensor, kW: int, dW: int | None = None) -> Tensor:
    return input.unfold(-2, kW, dW or kW).max(-1).values


def SpatialAdaptiveMaxPooling(input: Tensor, w: int, h: int, *, kept: Kept) -> Tensor:
    return _note(F.adaptive_max_pool2d_with_indices(input, (h, w)), input, kept)


def SpatialFractionalMaxPooling(
    input: Tensor,
    poolSizeW: int,
    poolSizeH: int,
    outW: int | None = None,
    outH: int | None = None,
    ratioW: float = 0,
    ratioH: float = 0,
    *,
    kept: Kept,
) -> Tensor:
    if "randomSamples" not in kept:
        kept["randomSamples"] = input.new_empty(*input.shape[:-2], 2).uniform_()
    size = outH or int(input.shape[-2] * ratioH), outW or int(input.shape[-1] * ratioW)
    samples = kept["randomSamples"].reshape(-1, input.shape[-3], 2).to(input)
    pooled = F.fractional_max_pool2d_with_indices(
        input, (poolSizeH, poolSizeW), size, _random_samples=samples
    )
    return _note(pooled, input, kept)


def unpool(input: Tensor, indices: Tensor, size: tuple[int, ...]) -> Tensor:
    planes = input.shape[: -len(size)]
    output = input.new_zeros(*planes, *size).flatten(len(planes))
    output = output.scatter(-1, indices.flatten(len(planes)), input.flatten(len(planes)))
    return output.reshape(*planes, *size)


def SpatialMaxUnpooling(input: Tensor, pooling: Layer) -> Tensor:
    return unpool(input, pooling.kept["indices"], pooling.kept["unpooled"].shape[-2:])


def VolumetricMaxUnpooling(input: Tensor, pooling: Layer) -> Tensor:
    return unpool(input, pooling.kept["indices"], pooling.kept["unpooled"].shape[-3:])


def SpatialAveragePooling(
    input: Tensor,
    kW: int,
    kH: int,
    dW: int = 1,
    dH: int = 1,
    padW: int = 0,
    padH: int = 0,
    *,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divide: bool = True,
) -> Tensor:
    means = F.avg_pool2d(input, (kH, kW), (dH, dW), (padH, padW), ceil_mode, count_include_pad)
    return means if divide else means * (kW * kH)


def VolumetricAveragePooling(
    input: Tensor,
    kT: int,
    kW: int,
    kH: int,
    dT: int | None = None,
    dW: int | None = None,
    dH: int | None = None,
    padT: int = 0,
    padW: int = 0,
    padH: int = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    window = (kT, kH, kW), (dT or kT, dH or kH, dW or kW), (padT, padH, padW)
    return F.avg_pool3d(input, *window, ceil_mode, count_include_pad)


def SpatialAdaptiveAveragePooling(input: Tensor, w: int, h: int) -> Tensor:
    return F.adaptive_avg_pool2d(input, (h, w))


def resample(
    input: Tensor, size: list[int], mode: str, align_corners: bool | None = None
) -> Tensor:
    """Resize the last dimensions, with or without a batch."""
    batch = input if input.dim() == len(size) + 2 else input[None]
    output: Tensor = F.interpolate(batch, size, mode=mode, align_corners=align_corners)
    return output if batch is input else output[0]


def SpatialUpSamplingNearest(input: Tensor, scale_factor: int) -> Tensor:
    return resample(input, [int(size * scale_factor) for size in input.shape[-2:]], "nearest")


def SpatialUpSamplingBilinear(
    input: Tensor, scale_factor: int = 0, owidth: int = 0, oheight: int = 0
) -> Tensor:
    size = [size * scale_factor for size in input.shape[-2:]] if scale_factor else [oheight, owidth]
    return resample(input, size, "bilinear", align_corners=True)


def PixelShuffle(input: Tensor, upscaleFactor: int) -> Tensor:
    return F.pixel_shuffle(input, upscaleFactor)


def SpatialZeroPadding(input: Tensor, pad_l: int, pad_r: int, pad_t: int, pad_b: int) -> Tensor:
    return F.pad(input, (pad_l, pad_r, pad_t, pad_b))


def SpatialReflectionPadding(
    input: Tensor, pad_l: int, pad_r: int, pad_t: int, pad_b: int
) -> Tensor:
    return F.pad(input, (pad_l, pad_r, pad_t, pad_b), "reflect")


def SpatialReplicationPadding(
    input: Tensor, pad_l: int, pad_r: int, pad_t: int, pad_b: int
) -> Tensor:
    return F.pad(input, (pad_l, pad_r, pad_t, pad_b), "replicate")


def SpatialCircularPadding(input: Tensor, pad_l: int, pad_r: int, pad_t: int, pad_b: int) -> Tensor:
    return F.pad(input, (pad_l, pad_r, pad_t, pad_b), "circular")


def VolumetricReplicationPadding(
    input: Tensor, pleft: int, pright: int, ptop: int, pbottom: int, pfront: int, pback: int
) -> Tensor:
    return F.pad(input, (pleft, pright, ptop, pbottom, pfront, pback), "replicate")


def ShaveImage(input: Tensor, size: int) -> Tensor:
    return F.pad(input, [-size] * 4)
