"""Layers started from other weights."""

from __future__ import annotations

import math

from th_compat._old.conditions import holds
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, layers
from th_compat._old.today import nn

rule = Rule(__name__)
norms = rule.change(
    until("1.1"),
    "BatchNorm's weight started uniform in 0 to 1.",
    silent=True,
    shown_by=layers("BatchNorm1d BatchNorm2d BatchNorm3d"),
)
convolutions = rule.change(
    until("0.4"), "A convolution's weights were scaled by all its input channels.", silent=True
)

_MAKERS = "torch torchvision"


@norms.wraps(
    "torch.nn.modules.batchnorm._NormBase.reset_parameters",
    when=holds(lambda layer: layer.affine),
    through=_MAKERS,
)
def uniform_weight(today: Function, layer: nn.BatchNorm1d) -> None:
    today(layer)
    nn.init.uniform_(layer.weight)


@convolutions.wraps(
    "torch.nn.modules.conv._ConvNd.reset_parameters",
    when=holds(lambda layer: layer.transposed or layer.groups > 1),
    through=_MAKERS,
)
def scaled_by_inputs(today: Function, layer: nn.Conv1d) -> None:
    bound = 1 / math.sqrt(layer.in_channels * math.prod(layer.kernel_size))
    for parameter in (layer.weight, layer.bias):
        if parameter is not None:
            nn.init.uniform_(parameter, -bound, bound)
