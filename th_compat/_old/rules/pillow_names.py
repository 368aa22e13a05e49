"""Pillow's removed names, and its old results."""

from __future__ import annotations

import os
from typing import Any

from th_compat._old.conditions import holds, omits, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import body, library, np

rule = Rule(__name__)
nearest = rule.change(
    until("1.4", "Pillow 7"), "An image's `resize` took the nearest pixel by default.", silent=True
)
greys = rule.change(until("1.4", "Pillow 7"), '`convert("L")` rounded down.', silent=True)
thumbnails = rule.change(
    until("1.4", "Pillow 7"), "`thumbnail` rounded its size down, and took one step.", silent=True
)
depths = rule.change(
    until("1.13", "Pillow 10.3"), "A grey PNG of 16 bits opened as 32-bit integers.", silent=True
).by_result()
names = rule.change(any_release("Pillow 10"), "`Image.ANTIALIAS` and `textsize` existed.")
corners = rule.change(any_release("Pillow 9.5"), "`rectangle` took its corners in any order.")
integers = rule.change(any_release("Pillow 13"), "An image of 32-bit integers could be a PNG.")
modes = rule.change(
    any_release("Pillow 13"), "`fromarray` read an array's bytes as the mode that it was given."
).by_result()

_NEAREST, _BICUBIC = 0, 3
_IMAGE, _DRAW = "PIL.Image.Image", "PIL.ImageDraw.ImageDraw"

names.alias("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS LINEAR=BILINEAR CUBIC=BICUBIC")
names.alias("PIL.Image", __name__, "isImageType=is_image")
for _module in ("PIL", "PIL.Image"):
    names.alias(_module, "PIL", "PILLOW_VERSION=__version__")
names.alias(_DRAW, __name__, "textsize multiline_textsize=textsize")
names.alias("PIL.ImageFont.ImageFont", __name__, "getsize")
names.alias("PIL.ImageFont.FreeTypeFont", __name__, "getsize getoffset")


@nearest.wraps(f"{_IMAGE}.resize", when=omits("resample", 2))
def resize(
    today: Function,
    image: object,
    size: object,
    resample: None = None,
    *rest: object,
    **named: object,
) -> object:
    return today(image, size, _NEAREST, *rest, **named)


def _turns_grey(image: Any, mode: object = None, matrix: object = None, **others: object) -> bool:
    return mode == "L" and image.mode in ("RGB", "RGBA") and not matrix


@greys.wraps(f"{_IMAGE}.convert", when=~passes(position=3) & holds(_turns_grey))
def grey(today: Function, image: Any, *rest: object, **named: object) -> object:
    result = body("python_then.images").grey(image)
    result.info = today(image, *rest, **named).info  # type: ignore[attr-defined]
    return result


@thumbnails.wraps(f"{_IMAGE}.thumbnail", when=~passes("reducing_gap", position=3))
def thumbnail(today: Function, image: Any, size: tuple[int, int], resample: int = _BICUBIC) -> None:
    width, height = image.size
    if width > size[0]:
        width, height = int(size[0]), int(max(height * size[0] / width, 1))
    if height > size[1]:
        width, height = int(max(width * size[1] / height, 1)), int(size[1])
    if (width, height) != image.size:
        image.draft(None, (width, height))
        vars(image).update(vars(image.resize((width, height), resample)))


@depths.wraps("PIL.Image.open")
def widened(today: Function, *arguments: object, **keywords: object) -> object:
    image: Any = today(*arguments, **keywords)
    if image.mode != "I;16" or image.format != "PNG":
        return image
    depths.note()
    wide = image.convert("I")
    wide.format, wide.filename = image.format, image.filename
    return wide


def _is_png_of_integers(image: Any, fp: Any, format: str | None = None, **options: object) -> bool:
    if image.mode != "I":
        return False
    name = os.fsdecode(fp) if isinstance(fp, str | os.PathLike) else str(getattr(fp, "name", ""))
    return (format or name.rpartition(".")[2]).upper() == "PNG"


@integers.wraps(f"{_IMAGE}.save", when=holds(_is_png_of_integers))
def save(today: Function, image: Any, *arguments: object, **keywords: object) -> object:
    return today(image.convert("I;16"), *arguments, **keywords)


@modes.wraps("PIL.Image.fromarray", when=~omits("mode", 1))
def reinterpreted(today: Function, obj: Any, mode: str) -> object:
    try:
        return today(obj, mode)
    except (TypeError, ValueError):
        pillow, array = library("PIL.Image"), np.asarray(obj)
        if array.ndim not in (2, 2 + (pillow.getmodebands(mode) > 1)):
            raise
    modes.note()
    return pillow.frombytes(mode, array.shape[1::-1], array.tobytes())


def _is_reversed(draw: object, xy: Any, *rest: object, **named: object) -> bool:
    left, top, right, bottom = xy if len(xy) == 4 else (*xy[0], *xy[1])
    return bool(left > right or top > bottom)


@corners.wraps(each(_DRAW, "rectangle"), when=holds(_is_reversed))
def ordered(today: Function, draw: object, xy: Any, *rest: object, **named: object) -> object:
    points = np.reshape([*map(float, xy)] if len(xy) == 4 else xy, (2, 2))
    return today(draw, np.sort(points, 0).ravel().tolist(), *rest, **named)


def is_image(value: object) -> bool:
    return isinstance(value, library("PIL.Image").Image)


def textsize(
    draw: Any, text: str, font: object = None, spacing: int = 4, **named: object
) -> object:
    return draw.textbbox((0, 0), text, font, spacing=spacing, **named)[2:]


def getsize(font: Any, text: str, **named: object) -> object:
    return font.getbbox(text, **named)[2:]


def getoffset(font: Any, text: str) -> object:
    return font.getbbox(text)[:2]
