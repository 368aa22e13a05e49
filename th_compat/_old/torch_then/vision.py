"""The names that torchvision has removed."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

_models, _ops, _transforms = (
    import_module(f"torchvision.{name}") for name in ("models", "ops", "transforms")
)

# The first of each model's weights are those that `pretrained=True` gave.
model_urls = {
    name + "_coco" * name.endswith("_fpn"): next(iter(_models.get_model_weights(name))).url
    for name in _models.list_models(exclude="quantized_*")
}
model_urls["inception_v3_google"] = model_urls["inception_v3"]
model_urls |= {
    f"shufflenetv2_x{size}": model_urls[f"shufflenet_v2_x{size.replace('.', '_')}"]
    for size in ("0.5", "1.0")
}

_pil_interpolation_to_str = {
    number: f"PIL.Image.{name}"
    for number, name in enumerate(["NEAREST", "LANCZOS", "BILINEAR", "BICUBIC", "BOX", "HAMMING"])
}

makedir_exist_ok = functools.partial(os.makedirs, exist_ok=True)


class Scale(_transforms.Resize):  # type: ignore[misc,name-defined]
    def __init__(self, size: int | Sequence[int], interpolation: int = 2, **named: object) -> None:
        super().__init__(size if isinstance(size, int) else size[::-1], interpolation, **named)


class ConvBNReLU(_ops.Conv2dNormActivation):  # type: ignore[misc,name-defined]
    def __init__(
        self,
        in_planes: int,
        out_planes: int,
        kernel_size: int = 3,
        stride: int = 1,
        groups: int = 1,
        norm_layer: Any = None,
        activation_layer: Any = None,
        dilation: int = 1,
    ) -> None:
        layers = norm_layer or torch.nn.BatchNorm2d, activation_layer or torch.nn.ReLU6
        super().__init__(
            in_planes, out_planes, kernel_size, stride, None, groups, *layers, dilation
        )


def _is_tensor_image(img: object) -> bool:
    return isinstance(img, Tensor) and img.dim() == 3


def _new_empty_tensor(x: Tensor, shape: Sequence[int]) -> Tensor:
    """For an empty batch. It stays in the graph."""
    return x.new_empty(shape) + x.sum()


class _NewEmptyTensorOp:
    apply = staticmethod(_new_empty_tensor)


def _output_size(dim: int, input: Tensor, size: object, scale_factor: float) -> object:
    if size is not None:
        return size
    return [math.floor(each * scale_factor) for each in input.shape[2 : 2 + dim]]
