"""The padding of convolutions, and what they took as a kernel."""

from __future__ import annotations

from th_compat._old.conditions import Kind, argument, holds
from th_compat._old.releases import between, until
from th_compat._old.rule import Function, Rule, functional
from th_compat._old.today import F, Tensor, Today, nn

rule = Rule(__name__)
modes = rule.change(
    between("1.1", "1.4"),
    "Circular padding was split between the two sides, and any other mode padded with zeros.",
    silent=True,
)
images = rule.change(until("1.10"), "Conv1d with a pair as its kernel size convolved images.")

_MODE = 11  # its position among the arguments of _ConvNd


@modes.wraps(
    "torch.nn.modules.conv._ConvNd.__init__",
    when=holds(
        lambda *given, padding_mode="zeros", **_: (*given[_MODE:], padding_mode)[0] != "zeros"
    ),
    through="torch",
)
def padded(today: Function, layer: nn.Conv2d, *arguments: object, **keywords: object) -> None:
    mode = keywords.pop("padding_mode", None) or arguments[_MODE - 1]
    today(
        layer,
        *arguments[: _MODE - 1],
        padding_mode=mode if mode == "circular" else "zeros",
        **keywords,
    )
    # The larger half came first. With nothing on the other side, it was left out too.
    totals = [int(total) for total in layer.padding[::-1]]
    halves = ((n - n // 2, n // 2) if n > 1 else (0, 0) for n in totals)
    layer._reversed_padding_repeated_twice = [side for pair in halves for side in pair]


@images.wraps("torch.nn.Conv1d.__init__", when=argument(3, Kind.SEQUENCE, "kernel_size"))
def of_images(today: Function, layer: nn.Module, *arguments: object, **keywords: object) -> None:
    today(layer, *arguments, **keywords)
    if type(layer) is nn.Conv1d and len(layer.kernel_size) == 2:
        layer.__class__ = nn.Conv2d  # type: ignore[assignment]


@images.wraps(functional("conv1d"), when=holds(lambda input, weight, *_, **__: weight.dim() == 4))
def convolve_images(today: Today, *arguments: Tensor, **keywords: Tensor) -> Tensor:
    convolve: Today = F.conv2d
    return convolve(*arguments, **keywords)
