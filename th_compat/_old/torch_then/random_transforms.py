"""The methods of torchvision's transforms that draw. They keep their arguments' names."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from th_compat._old.scope import as_program
from th_compat._old.today import library

Transform = Any  # torchvision has no annotations
Image = object  # Pillow's, or a tensor
Bounds = Sequence[float]
Box = tuple[int, int, int, int]  # top, left, height, width
Corner = Callable[[int, int], tuple[int, int]]
Uniform = Callable[[float, float], float]

_ATTEMPTS = 10
_COLORS = ("brightness", "contrast", "saturation", "hue")
_transforms = library("torchvision.transforms")


def _old(name: str, *arguments: object) -> Image:
    return as_program(getattr, _transforms.functional, name)(*arguments)


def _size(img: Image) -> tuple[int, int]:
    _, height, width = _transforms.functional.get_dimensions(img)
    return height, width


def _torch_uniform(low: float, high: float) -> float:
    return torch.empty(1, device="cpu").uniform_(low, high).item()


def _top_first(most_top: int, most_left: int) -> tuple[int, int]:
    return random.randint(0, most_top), random.randint(0, most_left)


def _left_first(most_top: int, most_left: int) -> tuple[int, int]:
    return _top_first(most_left, most_top)[::-1]


def _torch_corner(most_top: int, most_left: int) -> tuple[int, int]:
    return int(torch.randint(most_top + 1, ())), int(torch.randint(most_left + 1, ()))


def crop(img: Image, output_size: Sequence[int], corner: Corner = _top_first) -> Box:
    (height, width), (high, wide) = _size(img), output_size
    if high > height or wide > width:
        raise ValueError(f"a crop of {high} by {wide} does not fit in {height} by {width}")
    top, left = (0, 0) if (high, wide) == (height, width) else corner(height - high, width - wide)
    return top, left, high, wide


def crop_with_least_padding(self: Transform, img: Image) -> Image:
    img = _old("pad", img, self.padding or 0)
    lacking = (max(0, wanted - size) for wanted, size in zip(self.size, _size(img), strict=True))
    img = _old("pad", img, [math.ceil(each / 2) for each in lacking][::-1])
    return _old("crop", img, *self.get_params(img, self.size))


def _shapes(
    img: Image, scale: Bounds, draw_ratio: Callable[[], float], uniform: Uniform = random.uniform
) -> Iterator[tuple[int, int]]:
    for _ in range(_ATTEMPTS):
        area, ratio = uniform(*scale) * math.prod(_size(img)), draw_ratio()
        yield round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))


def _centred(img: Image, high: int, wide: int) -> Box:
    height, width = _size(img)
    return (height - high) // 2, (width - wide) // 2, high, wide


def turned_crop(img: Image, scale: Bounds, ratio: Bounds, corner: Corner = _top_first) -> Box:
    height, width = _size(img)
    for shape in _shapes(img, scale, lambda: random.uniform(*ratio)):
        high, wide = shape[::-1] if random.random() < 0.5 else shape
        if high <= height and wide <= width:
            return *corner(height - high, width - wide), high, wide
    return _centred(img, min(height, width), min(height, width))


crop_left_first = functools.partial(crop, corner=_left_first)
turned_crop_left_first = functools.partial(turned_crop, corner=_left_first)


def resized_crop(img: Image, scale: Bounds, ratio: Bounds) -> Box:
    height, width = _size(img)
    for high, wide in _shapes(img, scale, lambda: math.exp(random.uniform(*map(math.log, ratio)))):
        if 0 < high <= height and 0 < wide <= width:
            return *_top_first(height - high, width - wide), high, wide
    high, wide = round(width / min(ratio)), round(height * max(ratio))
    return _centred(img, min(high, height), min(wide, width))


def angle(degrees: Bounds) -> float:
    return random.uniform(*degrees)


def numpy_angle(degrees: Bounds) -> float:
    return np.random.uniform(degrees[0], degrees[1])


def affine(
    degrees: Bounds,
    translate: Bounds | None,
    scale_ranges: Bounds | None,
    shears: Bounds | None,
    img_size: Sequence[int],
) -> tuple[float, tuple[float, ...], float, list[float] | float]:
    turn = angle(degrees)
    shift: tuple[float, ...] = (0, 0)
    if translate is not None:
        most = (share * size for share, size in zip(translate, img_size, strict=True))
        shift = tuple(float(round(random.uniform(-each, each))) for each in most)
    scale = 1.0 if scale_ranges is None else random.uniform(*scale_ranges)
    if shears is None:
        return turn, shift, scale, 0.0
    return turn, shift, scale, [angle(shears[:2]), angle(shears[2:]) if shears[2:] else 0.0]


def affine_with_one_shear(*arguments: Any, **keywords: Any) -> tuple[object, ...]:
    *rest, shear = affine(*arguments, **keywords)
    return *rest, shear[0] if isinstance(shear, list) else shear


def corners(width: int, height: int, distortion_scale: float) -> tuple[object, object]:
    def near(edge: int, size: int) -> int:
        reach = int(distortion_scale * (size // 2))
        return random.randint(edge - reach, edge) if edge else random.randint(0, reach)

    starts = [(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)]
    return starts, [(near(x, width), near(y, height)) for x, y in starts]


def patch(
    img: torch.Tensor,
    scale: Bounds,
    ratio: Bounds,
    value: object = 0,
    uniform: Uniform = random.uniform,
    corner: Corner = _top_first,
) -> tuple[object, ...]:
    height, width = _size(img)
    for wide, high in _shapes(img, scale, lambda: uniform(*ratio), uniform):
        if high < height and wide < width:
            if value is None or isinstance(value, str):
                value = torch.randn(img.shape[-3], high, wide, dtype=torch.float32)
            elif isinstance(value, Sequence):
                value = torch.tensor(value, dtype=torch.float32).view(-1, 1, 1)
            return *corner(height - high, width - wide), high, wide, value
    return 0, 0, height, width, img


def torch_patch(img: torch.Tensor, scale: Bounds, ratio: Bounds, value: object = None) -> object:
    return patch(img, scale, ratio, value, _torch_uniform, _torch_corner)


def _adjust(color: str, factor: float, img: Image) -> Image:
    return _old(f"adjust_{color}", img, factor)


def jitter(
    brightness: Bounds | float | None,
    contrast: Bounds | float | None,
    saturation: Bounds | float | None,
    hue: Bounds | float | None,
    source: Any = random,
) -> object:
    steps = []
    for color, bounds in zip(_COLORS, (brightness, contrast, saturation, hue), strict=True):
        if bounds:
            if not isinstance(bounds, Sequence):  # as it was given until torchvision 0.2.1
                bounds = (-bounds, bounds) if color == "hue" else (max(0, 1 - bounds), 1 + bounds)
            steps.append(functools.partial(_adjust, color, source.uniform(*bounds)))
    source.shuffle(steps)
    return _transforms.Compose([_transforms.Lambda(each) for each in steps])


numpy_jitter = functools.partial(jitter, source=np.random)


def apply_jitter(self: Transform, img: Image) -> Image:
    return self.get_params(*(getattr(self, color) for color in _COLORS))(img)


def jitter_in_turn(self: Transform, img: Image) -> Image:
    for color in (_COLORS[index] for index in torch.randperm(len(_COLORS))):
        if bounds := getattr(self, color):
            img = _adjust(color, _torch_uniform(*bounds), img)
    return img


def _sometimes(act: Callable[[Transform, Image], Image]) -> Callable[[Transform, Image], Image]:
    return lambda self, img: act(self, img) if random.random() < self.p else img


flip_horizontally = _sometimes(lambda self, img: _old("hflip", img))
flip_vertically = _sometimes(lambda self, img: _old("vflip", img))
apply_all = _sometimes(lambda self, img: _transforms.Compose(self.transforms)(img))


@_sometimes
def make_gray(self: Transform, img: Image) -> Image:
    return _old(
        "rgb_to_grayscale", img, 1 if _transforms.functional.get_dimensions(img)[0] == 1 else 3
    )


@_sometimes
def distort(self: Transform, img: Image) -> Image:
    points = self.get_params(*_size(img)[::-1], self.distortion_scale)
    return _old("perspective", img, *points, self.interpolation, self.fill)


@_sometimes
def erase(self: Transform, img: Image) -> Image:
    box_and_value = self.get_params(img, scale=self.scale, ratio=self.ratio, value=self.value)
    return _old("erase", img, *box_and_value, self.inplace)


def apply_one(self: Transform, *arguments: object) -> object:
    if self.p is None:
        return random.choice(self.transforms)(*arguments)
    return random.choices(self.transforms, self.p)[0](*arguments)
