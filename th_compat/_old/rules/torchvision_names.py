"""torchvision's removed names and arguments."""

from __future__ import annotations

from typing import Any

from th_compat._old.conditions import at_least, holds, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import Tensor, Today, library

rule = Rule(__name__)
names = rule.change(
    any_release("torchvision 0.12 and 0.15"), "`Scale`, `RandomSizedCrop` and `model_urls` existed."
)
grids = rule.change(until("1.12", "torchvision 0.14"), "`make_grid` and `save_image` took `range`.")
channels = rule.change(
    until("1.0", "torchvision 0.2.2"),
    "`Normalize` ignored the means of channels that an image lacked.",
)

_TRANSFORMS = "torchvision.transforms"
_GRID_ARGUMENTS = ("nrow", "padding", "normalize", "value_range", "scale_each", "pad_value")
_transforms = library(f"{_TRANSFORMS}.functional")

for _module in (_TRANSFORMS, f"{_TRANSFORMS}.transforms"):
    names.alias(_module, _TRANSFORMS, "Scale=Resize RandomSizedCrop=RandomResizedCrop")
names.alias(f"{_TRANSFORMS}.functional", f"{_TRANSFORMS}.functional", "scale=resize")
for _family in ("alexnet", "densenet", "inception", "resnet", "squeezenet", "vgg"):
    names.alias(f"torchvision.models.{_family}", ".torch_then.vision", "model_urls")


@grids.wraps(each("torchvision.utils", "make_grid save_image"), when=passes("range"))
def value_range(today: Function, *arguments: object, range: object, **keywords: object) -> object:
    return today(*arguments, value_range=range, **keywords)


@grids.wraps(
    "torchvision.utils.save_image",
    when=passes("filename") | (at_least(3) & holds(lambda *given, **_: isinstance(given[2], int))),
)
def save_image(
    today: Function, tensor: Tensor, filename: object, *rest: object, **keywords: object
) -> None:
    today(tensor, filename, **dict(zip(_GRID_ARGUMENTS, rest, strict=False)), **keywords)


@channels.extends(
    f"{_TRANSFORMS}.Normalize.forward",
    when=holds(
        lambda layer, tensor: hasattr(layer.mean, "__len__") and len(layer.mean) > tensor.shape[-3]
    ),
)
def first_means(today: Today, layer: Any, tensor: Tensor) -> object:
    count = tensor.shape[-3]
    return _transforms.normalize(tensor, layer.mean[:count], layer.std[:count], layer.inplace)
