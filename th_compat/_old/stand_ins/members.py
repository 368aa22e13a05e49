"""Methods that the objects of Python, NumPy and Pillow have lost or changed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules

_NEAREST = 0  # PIL.Image.NEAREST

# The rule, the attribute that shows an object to be of the right kind, and the old member.
_REMOVED: dict[str, tuple[rules.Rule, str, Callable[[Any], Any]]] = {
    "next": (rules.REMOVED_NAME, "__next__", lambda it: it.__next__),
    "iteritems": (rules.REMOVED_NAME, "items", lambda d: lambda: iter(d.items())),
    "itervalues": (rules.REMOVED_NAME, "values", lambda d: lambda: iter(d.values())),
    "iterkeys": (rules.REMOVED_NAME, "keys", lambda d: lambda: iter(d.keys())),
    "has_key": (rules.REMOVED_NAME, "keys", lambda d: d.__contains__),
    "message": (rules.REMOVED_NAME, "with_traceback", lambda e: e.args[0] if e.args else ""),
    "_all_buffers": (rules.REMOVED_FUNCTIONS, "buffers", lambda module: module.buffers),
    "tostring": (rules.NUMPY_NAMES, "tobytes", lambda array: array.tobytes),
    "getsize": (rules.PILLOW_NAMES, "getbbox", lambda font: lambda text: font.getbbox(text)[2:]),
    "textsize": (
        rules.PILLOW_NAMES,
        "textbbox",
        lambda draw: lambda text, font=None: draw.textbbox((0, 0), text, font)[2:],
    ),
}


def removed_member(owner: Any, name: str) -> Any:
    """Return what `owner.name` was, or raise today's AttributeError."""
    if name in _REMOVED:
        rule, sign, member = _REMOVED[name]
        if hasattr(owner, sign):
            note(rule)
            return member(owner)
    return getattr(owner, name)


def _resize(method: Any, size: Any, resample: Any = None, *rest: Any, **keywords: Any) -> Any:
    if resample is None:
        note(rules.PILLOW_NAMES)
    return method(size, _NEAREST if resample is None else resample, *rest, **keywords)


def with_image_defaults(kind: type, adapter: Any) -> Any:
    """Extend the adapter for bound methods, so that an image's `resize` has its old default."""
    if kind is not MethodType:
        return adapter

    def adapt(method: Any) -> Any:
        if getattr(method.__func__, "__qualname__", "") == "Image.resize":
            is_pillow = method.__func__.__module__ == "PIL.Image"
            return functools.partial(_resize, method) if is_pillow else method
        return adapter(method) if adapter else method

    return adapt
