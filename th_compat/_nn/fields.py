"""From the fields that Torch7 saved to those that the layers take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from th_compat._nn.layers import LAYERS

Fields = dict[str, Any]  # as a Lua table, it may hold anything

LEARNED = ("weight", "bias", "diagCov")

# Classes that another's function runs, and the fields that make the difference.
_VARIANTS: dict[str, tuple[str, Fields]] = {
    "CAdd": ("Add", {}),
    "CMul": ("Mul", {}),
    "Clamp": ("HardTanh", {}),
    "LinearNoBias": ("Linear", {"bias": None}),
    "Mean": ("Sum", {"sizeAverage": True}),
    "SpatialBatchNormalization": ("BatchNormalization", {"nDim": 4}),
    "SpatialConvolutionMM": ("SpatialConvolution", {}),
    "SpatialDilatedConvolution": ("SpatialConvolution", {}),
    "SpatialDilatedMaxPooling": ("SpatialMaxPooling", {}),
    "SpatialDropout": ("Dropout", {"v2": False, "whole_dims": 2}),
    "SpatialLogSoftMax": ("LogSoftMax", {}),
    "SpatialSoftMax": ("SoftMax", {}),
    "TVLoss": ("TotalVariation", {}),
    "VolumetricBatchNormalization": ("BatchNormalization", {"nDim": 5}),
    "VolumetricDilatedConvolution": ("VolumetricConvolution", {}),
    "VolumetricDilatedMaxPooling": ("VolumetricMaxPooling", {}),
    "VolumetricDropout": ("Dropout", {"v2": False, "whole_dims": 3}),
    "WeightedEuclidean": ("Euclidean", {}),
    "cudnn.LogSoftMax": ("InstanceSoftMax", {"log": True}),
    "cudnn.SoftMax": ("InstanceSoftMax", {}),
    "cudnn.VolumetricLogSoftMax": ("LogSoftMax", {"dim": -4}),
    "cudnn.VolumetricSoftMax": ("SoftMax", {"dim": -4}),
    "cudnn.ClippedReLU": ("HardTanh", {"min_val": 0}),
    "gModule": ("Graph", {}),
}
_PACKAGES = ("nn", "cudnn", "")  # a class that a program declares, such as OneHot, may have none

_RENAMED = {"val": "value", "pos": "dim", "lambda": "lambd", "W": "w", "H": "h"}
_FROM_ONE = ("dim", "dimension", "index", "offset", "inputDimension", "outputDimension")


def gradient_name(name: str) -> str:
    return f"grad{name[0].upper()}{name[1:]}"


def definition(class_name: str) -> tuple[Callable[..., Any], Fields] | None:
    """The function that runs a class, and the fields that the class implies."""
    package, _, name = class_name.rpartition(".")
    name, implied = _VARIANTS.get(class_name) or _VARIANTS.get(name) or (name, {})
    return (LAYERS[name], implied) if package in _PACKAGES and name in LAYERS else None


def modernized(class_name: str, saved: Fields) -> Fields:
    """The fields under today's names, counted from 0, with those that older files lack."""
    name = class_name.rpartition(".")[2]
    fields = {_RENAMED.get(key, key): value for key, value in saved.items()}
    for key in _FROM_ONE:
        if isinstance(fields.get(key), int) and fields[key] > 0:
            fields[key] -= 1
    for key in ("connTable", "paddingValue", "partition"):
        if key in fields:
            fields[key] = fields[key] - 1
    if "permutations" in fields:
        fields["permutations"] = [[dim - 1 for dim in pair] for pair in fields["permutations"]]
    if "padding" in fields:
        fields["padW"] = fields["padH"] = fields.pop("padding")
    if "running_std" in fields and "running_var" not in fields:  # it held 1 / sqrt(var + eps)
        fields["running_var"] = fields.pop("running_std").pow(-2) - fields["eps"]
    if name == "Dropout":
        fields.setdefault("v2", False)
    if name == "OneHot":
        fields["one"] = torch.ones(1)
    if class_name == "cudnn.ClippedReLU":
        fields["max_val"] = fields["ceiling"]
    if class_name == "cudnn.TemporalConvolution":  # it ran as an image whose height is time
        fields |= {"dW": fields["dH"], "padW": fields.get("padH", 0)}
    return fields
