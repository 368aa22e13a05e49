"""The private parts of convolutions that subclasses use."""

from __future__ import annotations

from th_compat._old.conditions import at_least, holds, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import Tensor, nn

rule = Rule(__name__)
padding_mode = rule.change(
    any_release("torch 1.1"), "A subclass of `_ConvNd` passed no padding mode."
)
output_padding = rule.change(any_release("torch 1.12"), "`_output_padding` took fewer arguments.")

forward = rule.change(until("1.7"), "`conv2d_forward` and `_conv_forward` took no bias.")

_CONV = "torch.nn.modules.conv"
_OLD_COUNT = 11  # with `self`


@padding_mode.wraps(
    each(_CONV, "_ConvNd.__init__ _ConvTransposeNd.__init__ _ConvTransposeMixin.__init__"),
    when=holds(lambda *given, **named: len(given) + len(named) == _OLD_COUNT),
)
def with_zeros(today: Function, *arguments: object, **keywords: object) -> None:
    today(*arguments, padding_mode="zeros", **keywords)


@output_padding.wraps(f"{_CONV}._ConvTransposeNd._output_padding", when=~at_least(7))
def of_the_layer(
    today: Function, layer: nn.ConvTranspose2d, input: Tensor, output_size: object, *sizes: object
) -> object:
    sizes = sizes or (layer.stride, layer.padding, layer.kernel_size)
    return today(layer, input, output_size, *sizes, len(layer.kernel_size))


forward.alias("torch.nn.Conv2d", __name__, "conv2d_forward")


def conv2d_forward(layer: nn.Conv2d, input: Tensor, weight: Tensor) -> object:
    return nn.Conv2d._conv_forward(layer, input, weight, layer.bias)


@forward.wraps("torch.nn.Conv2d._conv_forward", when=~passes("bias", position=3))
def with_its_bias(today: Function, layer: nn.Conv2d, input: Tensor, weight: Tensor) -> object:
    return today(layer, input, weight, layer.bias)
