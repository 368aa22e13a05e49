"""scipy.misc: its image functions on top of Pillow, and the names that moved to scipy.special."""

from __future__ import annotations

import importlib
import numbers
from typing import Any

import numpy as np

__all__ = [
    "bytescale",
    "fromimage",
    "imfilter",
    "imread",
    "imresize",
    "imrotate",
    "imsave",
    "toimage",
]

_FILTERS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}
_LUMA = np.array([19595, 38470, 7471], np.uint32)  # ITU-R 601, in 65536ths


def __getattr__(name: str) -> Any:
    if name in ("logsumexp", "comb", "factorial", "factorial2"):
        return getattr(importlib.import_module("scipy.special"), name)
    raise AttributeError(f"module 'scipy.misc' has no attribute {name!r}")


def _pillow() -> Any:
    return importlib.import_module("PIL.Image")


def grey(picture: Any) -> Any:
    """Of an RGB or RGBA image. Before Pillow 7, this rounded down."""
    return _pillow().fromarray((np.asarray(picture)[..., :3] @ _LUMA >> 16).astype(np.uint8))


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> Any:
    """Stretch the range from cmin to cmax, by default all of it, over bytes. Bytes stay as is."""
    if data.dtype == np.uint8:
        return data
    least = data.min() if cmin is None else cmin
    span = (data.max() if cmax is None else cmax) - least
    stretched = (data - least) * (float(high - low) / (span or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Any:
    data = np.asarray(arr)
    data = data.astype(np.uint8) * np.uint8(255) if data.dtype == bool else data
    if data.ndim == 2 and mode == "F":
        return _pillow().fromarray(data.astype(np.float32))
    if data.ndim == 2 and mode == "I":
        least, most = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
        stretched = (data * 1.0 - least) * (high - low) / (float(most) - float(least)) + low
        return _pillow().fromarray(stretched.astype(np.int32))
    if data.ndim == 3 and {3, 4} & set(data.shape):
        if channel_axis is None:
            channel_axis = data.shape.index(3 if 3 in data.shape else 4)
        data = np.moveaxis(data, channel_axis, 2)
    elif data.ndim != 2:
        raise ValueError(f"an array of shape {data.shape} is not an image")
    pixels = bytescale(data, cmin, cmax, high, low)
    mode = mode or ("L" if data.ndim == 2 else "RGBA"[: data.shape[2]])
    if mode == "1":
        return _pillow().fromarray(data > high)
    image = _pillow().frombytes(mode, (data.shape[1], data.shape[0]), pixels.tobytes())
    if pal is None and mode == "P":
        pal = np.arange(256).repeat(3)
    if pal is not None:
        image.putpalette(np.asarray(pal, np.uint8).tobytes())
    return image


def fromimage(im: Any, flatten: bool = False, mode: str | None = None) -> Any:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode == "L" and im.mode in ("RGB", "RGBA"):
        im = grey(im)
    elif im.mode == "I;16" and im.format == "PNG":
        im = im.convert("I")
    image = im.convert(mode) if mode and mode != im.mode else im
    if flatten or image.mode == "1":
        image = image.convert("F" if flatten else "L")
    return np.array(image)


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> Any:
    with _pillow().open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> Any:
    """`size` is a percentage if it is an integer, a factor if a float, or (height, width)."""
    image = toimage(arr, mode=mode)
    if isinstance(size, numbers.Real):
        factor = float(size) / (100 if isinstance(size, numbers.Integral) else 1)
        size = (image.height * factor, image.width * factor)
    return fromimage(image.resize((int(size[1]), int(size[0])), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))


def imfilter(arr: Any, ftype: str) -> Any:
    kernel = getattr(importlib.import_module("PIL.ImageFilter"), ftype.upper(), None)
    if kernel is None:
        raise ValueError(f"there is no filter named {ftype!r}")
    return fromimage(toimage(arr).filter(kernel))
