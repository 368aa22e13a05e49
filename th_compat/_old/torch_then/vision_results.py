"""The longer wrappers of the rule torchvision_results. Each gets today's function first."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from th_compat._old.python_then.images import grey
from th_compat._old.rule import Function
from th_compat._old.scope import as_program
from th_compat._old.today import Today, library

_utils, _pillow = library("torchvision.utils"), library("PIL.Image")
_functions = library("torchvision.transforms.functional")
_GRID_ARGUMENTS = [*inspect.signature(_utils.make_grid).parameters][1:]

Images = Tensor | list[Tensor]


def _grid_options(given: Sequence[object], named: dict[str, Any]) -> dict[str, Any]:
    renamed = {"value_range" if name == "range" else name: each for name, each in named.items()}
    return dict(zip(_GRID_ARGUMENTS, given, strict=False)) | renamed


def _stacked(images: Images) -> Tensor:
    return torch.stack(images) if isinstance(images, list) else images


def half_margins(today: Today, tensor: Images, *rest: object, **named: object) -> Tensor:
    options = _grid_options(rest, named)
    grid, more = today(tensor, **options), 1 - (options["padding"] + 1) // 2
    if _stacked(tensor).dim() < 4:
        return grid
    return torch.nn.functional.pad(grid, (more, 0, more, 0), value=options.get("pad_value", 0))


def single_as_then(today: Today, tensor: Images, *rest: object, **named: object) -> Tensor:
    options, images = _grid_options(rest, named), _stacked(tensor)
    if images.dim() < 4:
        return today(images)
    grid = today(images, **options)
    padding = [options.get("padding", 2) * (len(images) == 1)] * 4
    return torch.nn.functional.pad(grid, padding, value=options.get("pad_value", 0))


def widened_range(today: Today, tensor: Images, *rest: object, **named: object) -> Tensor:
    options, images = _grid_options(rest, named), _stacked(tensor)
    if options["normalize"] is not True:
        return today(images, **options)

    def normalized(part: Tensor) -> Tensor:
        low, high = options.get("value_range") or (part.min().item(), part.max().item())
        return (part.clamp(low, high) - low) / (high - low + 1e-5)

    is_split = options.get("scale_each") is True and images.dim() == 4
    images = images.detach()
    images = torch.stack([*map(normalized, images)]) if is_split else normalized(images)
    return today(images, **options | {"normalize": False})


def _old_grid(tensor: Images, rest: Sequence[object], named: dict[str, Any]) -> Tensor:
    make_grid: Today = as_program(getattr, inspect.getmodule(_utils.save_image), "make_grid")
    return make_grid(tensor, **_grid_options(rest, named))


def save_old_grid(today: Function, tensor: Images, *rest: object, **named: Any) -> None:
    file = rest[0] if rest else named.pop("fp", None) or named.pop("filename")
    format = named.pop("format", None)
    today(_old_grid(tensor, rest[1:], named), file, format=format)


def save_rounded_down(
    today: Function, tensor: Images, filename: object, *rest: object, **named: Any
) -> None:
    format = named.pop("format", None)
    pixels = _old_grid(tensor, rest, named).mul(255).clamp(0, 255).byte()
    _pillow.fromarray(pixels.permute(1, 2, 0).cpu().numpy()).save(filename, format)


def normalize(today: Today, tensor: Tensor, mean: Any, std: Any, inplace: bool = False) -> Tensor:
    if tensor.dim() != 3 or tensor.requires_grad or not np.iterable(mean):  # errors then
        return today(tensor, mean, std, inplace)
    for channel, middle, spread in zip(tensor, mean, std, strict=False):
        channel.sub_(middle).div_(spread)
    return tensor


def _off_centre(picture: Any) -> list[float]:
    return [each / 2 + 0.5 for each in picture.size]


def affine_off_centre(today: Function, img: Any, *rest: object, **named: object) -> object:
    return today(img, *rest, **named | {"center": named.get("center") or _off_centre(img)})


def affine_by_axes(
    today: Function,
    img: Any,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: Any,
    *rest: Any,
    **named: Any,
) -> object:
    if not np.any(shear):
        return today(img, angle, translate, scale, shear, *rest, **named)
    x, y = np.radians(angle + np.append(shear, 0)[:2])
    inverse = np.linalg.inv(scale * np.array([[np.cos(y), -np.sin(x)], [np.sin(y), np.cos(x)]]))
    centre = np.array(_off_centre(img))
    matrix = np.column_stack([inverse, centre - inverse @ (centre + translate)]).ravel().tolist()
    options = dict(zip(("interpolation", "fill"), rest, strict=False)) | named
    mode = options.get("resample", options.get("interpolation", 0))
    fill = options.get("fillcolor", options.get("fill"))
    return library("torchvision.transforms._functional_pil").affine(
        img, matrix, _functions.pil_modes_mapping.get(mode, mode), fill
    )


def adjust_gamma(today: Function, img: Any, gamma: float, gain: float = 1) -> object:
    if gamma < 0:
        return today(img, gamma, gain)
    table = [min(int(255 * gain * (level / 255) ** gamma), 255) for level in range(256)]
    return img.convert("RGB").point(table * 3).convert(img.mode)


def to_grayscale(today: Function, img: Any, *rest: object, **named: object) -> object:
    return today(grey(img) if img.mode in ("RGB", "RGBA") else img, *rest, **named)
