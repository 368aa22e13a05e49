"""The arguments of THNN's kernels, and the layer that does the work of each.

An operation has up to three kernels. Each takes some tensors and then the operation's settings.
`_` is a scratch buffer. Releases differed in the number of arguments, which tells the forms apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.layers import LAYERS, pooling
from th_compat._nn.module import Kept, Value
from th_compat._old.torch_then.thnn import criterions
from th_compat._old.torch_then.thnn.fields import Function, since


class Form(NamedTuple):
    function: Function
    arguments: list[str]


KERNELS: dict[str, list[Form]] = {}
_BACKWARD = "input gradOutput gradInput"


def _add(kernel: str, function: Function | str, arguments: str) -> None:
    function = LAYERS[function] if isinstance(function, str) else function
    KERNELS.setdefault(kernel, []).append(Form(function, arguments.split()))


def _operation(
    name: str,
    settings: str = "",
    function: Function | str = "",
    forward: str = "input output",
    backward: str = _BACKWARD,
) -> None:
    _add(f"{name}_updateOutput", function or name, f"{forward} {settings}")
    if backward:
        _add(f"{name}_updateGradInput", function or name, f"{backward} {settings}")


def _weighted(
    name: str, settings: str, function: str = "", buffers: tuple[int, int, int] = (0, 0, 0)
) -> None:
    first, second, third = (" _" * count for count in buffers)
    _operation(
        name, settings, function, f"input output weight bias{first}", f"{_BACKWARD} weight{second}"
    )
    accumulating = f"input gradOutput gradWeight gradBias{third} {settings} scale"
    _add(f"{name}_accGradParameters", function or name, accumulating)


# Activations. Some backward kernels get only the output, from which these recover the slope.


def _sigmoid_slope(input: Tensor, output: Tensor) -> Tensor:
    return input * output * (1 - output)


def _tanh_slope(input: Tensor, output: Tensor) -> Tensor:
    return input * (1 - output * output)


def _elu(input: Tensor, alpha: float, gain: float = 1) -> Tensor:
    return F.elu(input, alpha) * gain


def _elu_slope(input: Tensor, output: Tensor, alpha: float, gain: float = 1) -> Tensor:
    return input * torch.where(output > 0, gain, output + alpha * gain)


for _name, _settings in {
    "Abs": "", "Square": "", "HardShrink": "lambd", "SoftShrink": "lambd",
    "HardTanh": "min_val max_val inplace", "LeakyReLU": "negval inplace",
    "Threshold": "threshold value inplace", "LogSigmoid": "_",
}.items():  # fmt: skip
    _operation(_name, _settings)
_operation("GatedLinear", "dim", "GatedLinearUnit")
_operation("SoftPlus", "beta threshold", backward=f"{_BACKWARD} _")
_operation("Sqrt", forward="input output eps", backward=f"{_BACKWARD} _")
_operation(
    "RReLU",
    forward="input output noise lower upper train inplace _",
    backward=f"{_BACKWARD} noise lower upper train inplace",
)
for _settings in ("dim", ""):
    _operation("SoftMax", _settings, backward=f"{_BACKWARD} _")
    _operation("LogSoftMax", _settings, backward=f"{_BACKWARD} _")
for _name, _slope in (("Sigmoid", _sigmoid_slope), ("Tanh", _tanh_slope)):
    _operation(_name, backward="")
    _add(f"{_name}_updateGradInput", _slope, "gradOutput gradInput output")
    _add(f"{_name}_updateGradInput", _slope, "_ gradOutput gradInput output")
_operation("ELU", "alpha inplace", _elu, backward="")
_operation("ELU", "alpha gain inplace", _elu, backward="")
_add("ELU_updateGradInput", _elu_slope, "gradOutput gradInput output alpha gain_or_inplace")
_add("ELU_updateGradInput", _elu_slope, "_ gradOutput gradInput output alpha inplace")
for _settings, _buffers in (("", ""), ("nOutputPlane", "_ _")):
    _operation("PReLU", f"weight {_settings}")
    _add(
        "PReLU_accGradParameters",
        "PReLU",
        f"input gradOutput _ weight gradWeight {_buffers} {_settings} scale",
    )

# Layers with weights.

_WINDOW, _VOLUME = "kW kH dW dH padW padH", "dT dW dH padT padW padH"
_DILATION, _VOLUME_DILATION = "dilationW dilationH", "dilationT dilationW dilationH"
_operation("Linear", forward="input output weight bias _", backward=f"{_BACKWARD} weight")
_add("Linear_accGradParameters", "Linear", "input gradOutput _ _ _ gradWeight gradBias _ scale")
_weighted("SpatialConvolutionMM", _WINDOW, "SpatialConvolution", (2, 2, 2))
_weighted("SpatialDilatedConvolution", f"{_WINDOW} {_DILATION}", "SpatialConvolution", (2, 1, 2))
_weighted("SpatialFullConvolution", f"{_WINDOW} adjW adjH", "", (2, 1, 2))
_weighted(
    "SpatialFullDilatedConvolution",
    f"{_WINDOW} {_DILATION} adjW adjH",
    "SpatialFullConvolution",
    (2, 1, 2),
)
_weighted("SpatialSubSampling", "kW kH dW dH")
_weighted("VolumetricConvolution", _VOLUME, "", (2, 1, 2))
_weighted(
    "VolumetricDilatedConvolution",
    f"kT kW kH {_VOLUME} {_VOLUME_DILATION}",
    "VolumetricConvolution",
    (2, 1, 2),
)
for _settings in (_VOLUME, f"kT kW kH {_VOLUME}"):
    _weighted("VolumetricFullConvolution", f"{_settings} adjT adjW adjH", "", (2, 2, 2))
for _name, _sizes in (
    ("TemporalConvolution", "inputSize outputSize"),
    ("TemporalSubSampling", "inputSize"),
):
    _operation(
        _name,
        forward=f"input output weight bias kW dW {_sizes}",
        backward=f"{_BACKWARD} weight kW dW",
    )
    _add(f"{_name}_accGradParameters", _name, "input gradOutput gradWeight gradBias kW dW scale")
_add(
    "LookupTable_accGradParameters",
    "LookupTable",
    "input gradOutput gradWeight _ _ _ shouldScaleGradByFreq paddingValue scale",
)
_add(
    "BatchNormalization_backward",
    "BatchNormalization",
    f"{_BACKWARD} gradWeight gradBias weight running_mean running_var _ _ train scale eps",
)


def _batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
    train: bool,
    momentum: float,
    eps: float,
    kept: Kept,
) -> Tensor:
    output, kept["save_mean"], kept["save_std"] = torch.native_batch_norm(
        input, weight, bias, running_mean, running_var, train, momentum, eps
    )
    return output


_add(
    "BatchNormalization_updateOutput",
    _batch_norm,
    "input output weight bias running_mean running_var save_mean save_std train momentum eps",
)

# Pooling. The backward of a maximum follows the indices that it is given.


def _picked_2d(input: Tensor, indices: Tensor) -> Tensor:
    return input.flatten(-2).gather(-1, indices.flatten(-2))


def _picked_3d(input: Tensor, indices: Tensor) -> Tensor:
    return input.flatten(-3).gather(-1, indices.flatten(-3))


def _unpooled(input: Tensor, indices: Tensor, oW: int, oH: int, oT: int = 0) -> Tensor:
    return pooling.unpool(input, indices, (oT, oH, oW) if oT else (oH, oW))


for _name, _function, _picked, _settings in (
    ("SpatialMaxPooling", "", _picked_2d, f"{_WINDOW} ceil_mode"),
    (
        "SpatialDilatedMaxPooling",
        "SpatialMaxPooling",
        _picked_2d,
        f"{_WINDOW} {_DILATION} ceil_mode",
    ),
    ("VolumetricMaxPooling", "", _picked_3d, f"kT kW kH {_VOLUME} ceil_mode"),
    (
        "VolumetricDilatedMaxPooling",
        "VolumetricMaxPooling",
        _picked_3d,
        f"kT kW kH {_VOLUME} {_VOLUME_DILATION} ceil_mode",
    ),
):
    _operation(_name, f"indices {_settings}", _function, backward="")
    _add(f"{_name}_updateGradInput", _picked, f"{_BACKWARD} indices {_settings}")
_operation("SpatialAdaptiveMaxPooling", "indices w h", backward="")
_add("SpatialAdaptiveMaxPooling_updateGradInput", _picked_2d, f"{_BACKWARD} indices")
_FRACTIONS = "outW outH poolSizeW poolSizeH indices"
_operation("SpatialFractionalMaxPooling", f"{_FRACTIONS} randomSamples", backward="")
_add("SpatialFractionalMaxPooling_updateGradInput", _picked_2d, f"{_BACKWARD} {_FRACTIONS}")
_operation("SpatialMaxUnpooling", "indices oW oH", _unpooled)
_operation("VolumetricMaxUnpooling", f"indices oT oW oH {_VOLUME}", _unpooled)
_operation("SpatialAveragePooling", f"{_WINDOW} ceil_mode count_include_pad")
_operation("VolumetricAveragePooling", f"kT kW kH {_VOLUME} ceil_mode count_include_pad")
_operation("VolumetricAveragePooling", "kT kW kH dT dW dH")
_operation("SpatialCrossMapLRN", "size alpha beta k", "", "input output _", f"{_BACKWARD} _ _")


def _adaptive_like(input: Tensor, gradOutput: Tensor) -> Tensor:
    return pooling.SpatialAdaptiveAveragePooling(input, gradOutput.shape[-1], gradOutput.shape[-2])


_operation("SpatialAdaptiveAveragePooling", "w h", backward="")
_add("SpatialAdaptiveAveragePooling_updateGradInput", _adaptive_like, _BACKWARD)

# Padding and resampling. A backward kernel that gets no input gets its sizes, iN to iW.


def _resampler(mode: str) -> Function:
    def resampled(
        input: Tensor,
        oW: int = 0,
        oH: int = 0,
        oT: int = 0,
        scale_factor: int = 0,
        align_corners: bool = True,
    ) -> Tensor:
        size = [size * scale_factor for size in input.shape[2:]] if scale_factor else [oT, oH, oW]
        return pooling.resample(
            input, [*filter(None, size)], mode, None if mode == "nearest" else align_corners
        )

    return resampled


for _kind, _mode, _axes in (
    ("Temporal", "Linear", "W"),
    ("Spatial", "Bilinear", "HW"),
    ("Volumetric", "Trilinear", "THW"),
):
    _sized = "gradOutput gradInput iN iC " + " ".join(f"i{axis}" for axis in _axes)
    _settings = " ".join(f"o{axis}" for axis in _axes)
    if len(_axes) > 1 or not since("0.4"):  # with one axis, the size took the factor's place
        _operation(f"{_kind}UpSamplingNearest", "scale_factor", _resampler("nearest"))
    _operation(f"{_kind}UpSamplingNearest", _settings, _resampler("nearest"), backward=_sized)
    for _ending in ("", " align_corners"):
        _operation(
            f"{_kind}UpSampling{_mode}",
            _settings + _ending,
            _resampler(_mode.lower()),
            backward=_sized,
        )


def _padder(mode: str) -> Function:
    return lambda input, pad_l, pad_r: F.pad(input, (pad_l, pad_r), mode)


for _name, _mode in (("ReflectionPadding", "reflect"), ("ReplicationPadding", "replicate")):
    _operation(f"Temporal{_name}", "pad_l pad_r", _padder(_mode))
    _operation(f"Spatial{_name}", "pad_l pad_r pad_t pad_b")
_operation("VolumetricReplicationPadding", "pleft pright ptop pbottom pfront pback")


def _columns(
    input: Tensor, kH: int, kW: int, dH: int, dW: int, padH: int, padW: int, sH: int, sW: int
) -> Tensor:
    return F.unfold(input, (kH, kW), (dH, dW), (padH, padW), (sH, sW))


def _image(
    input: Tensor,
    oH: int,
    oW: int,
    kH: int,
    kW: int,
    dH: int,
    dW: int,
    padH: int,
    padW: int,
    sH: int,
    sW: int,
) -> Tensor:
    return F.fold(input, (oH, oW), (kH, kW), (dH, dW), (padH, padW), (sH, sW))


# Each is the other's backward.
for _folder, _kernels, _sizes in (
    (_columns, "Im2Col_updateOutput Col2Im_updateGradInput", ""),
    (_image, "Col2Im_updateOutput Im2Col_updateGradInput", "oH oW"),
):
    for _name in _kernels.split():
        _add(_name, _folder, f"input output {_sizes} kH kW dH dW padH padW sH sW")

# Losses. `sizeAverage` gained `reduce` and a gradient, and in 0.4.1 both became `reduction`.

for _name, _before, _after in (
    *((each, "", "") for each in ("Abs", "MSE", "SmoothL1", "DistKLDiv", "SoftMargin")),
    ("BCE", "", "weights"),
    ("ClassNLL", "", "weights _ ignore_index"),
    ("SpatialClassNLL", "", "weights _ ignore_index"),
    ("Margin", "", "margin"),
    ("MultiMargin", "", "p weights margin"),
    ("MultiLabelMargin", "_", ""),
):
    _loss = getattr(criterions, _name.removeprefix("Spatial") + "Criterion")
    for _gradient, _reduce in (("", ""), ("gradOutput", "reduce"), ("gradOutput", "")):
        _operation(
            f"{_name}Criterion",
            f"{_before} sizeAverage {_after} {_reduce}",
            _loss,
            "input target output",
            f"input target {_gradient} gradInput",
        )
_operation("L1Cost", "", criterions.L1Cost, backward="input _ gradInput")


def named(
    kernel: str, values: Sequence[Value], skipped: Sequence[str] = ()
) -> tuple[Function, dict[str, Value]]:
    """The function of a kernel and its arguments by name. `skipped` are not among the values."""
    forms = [
        Form(f, [name for name in names if name not in skipped]) for f, names in KERNELS[kernel]
    ]
    form = next((form for form in forms if len(form.arguments) == len(values)), None)
    if form is None:
        raise TypeError(
            f"{kernel} takes ({', '.join(forms[0].arguments)}), not {len(values)} values"
        )
    fields = dict(zip(form.arguments, values, strict=True))
    if type(fields.get("gain_or_inplace", False)) is not bool:
        fields["gain"] = fields["gain_or_inplace"]
    if type(reduction := fields.get("sizeAverage")) is int:  # 0 is none, 1 the mean, 2 the sum
        fields |= {"sizeAverage": reduction == 1, "reduce": reduction != 0}
    return form.function, fields
