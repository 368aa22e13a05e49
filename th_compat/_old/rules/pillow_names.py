"""Pillow's removed names, and its old default."""

from __future__ import annotations

from typing import Any

from th_compat._old.conditions import omits
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule

rule = Rule(__name__)
nearest = rule.change(
    until("1.4", "Pillow 7"), "An image's `resize` took the nearest pixel by default.", silent=True
)
names = rule.change(any_release("Pillow 10"), "`Image.ANTIALIAS` and `textsize` existed.")

_NEAREST = 0

names.alias("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS LINEAR=BILINEAR CUBIC=BICUBIC")
names.alias("PIL", "PIL", "PILLOW_VERSION=__version__")
names.alias("PIL.ImageDraw.ImageDraw", __name__, "textsize")
names.alias("PIL.ImageFont.ImageFont", __name__, "getsize")
names.alias("PIL.ImageFont.FreeTypeFont", __name__, "getsize")


@nearest.wraps("PIL.Image.Image.resize", when=omits("resample", 2))
def resize(
    today: Function,
    image: object,
    size: object,
    resample: None = None,
    *rest: object,
    **named: object,
) -> object:
    return today(image, size, _NEAREST, *rest, **named)


def textsize(draw: Any, text: str, font: object = None) -> object:
    return draw.textbbox((0, 0), text, font)[2:]


def getsize(font: Any, text: str) -> object:
    return font.getbbox(text)[2:]
