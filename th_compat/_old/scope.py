"""Tells the program's own running code from a library's."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import TypeVar, cast

_Result = TypeVar("_Result")

MARK = "__th_compat__"  # in the globals of the program's code: the major version of its Python
OUR_FOLDER = os.path.dirname(__file__)

_marked_call = eval(compile("lambda f, a, k: f(*a, **k)", __file__, "eval"), {MARK: 3})


def as_program(function: Callable[..., _Result], /, *arguments: object, **named: object) -> _Result:
    """Call a function that is written in C, such as `getattr` or `sum`, as the program would."""
    return cast("_Result", _marked_call(function, arguments, named))


def is_own(function: object) -> bool:
    """Whether the program defined this function, or the one that a decorator put it around."""
    function = getattr(function, "__func__", function)
    while MARK not in getattr(function, "__globals__", ()):
        if (function := getattr(function, "__wrapped__", None)) is None:
            return False
    return True


def is_own_frame(frame: FrameType) -> bool:
    return MARK in frame.f_globals and frame.f_code is not _marked_call.__code__


def own_frame(start: FrameType | None = None) -> FrameType | None:
    """The innermost running frame of the program's own code."""
    frame: FrameType | None = start or sys._getframe(1)
    while frame and not is_own_frame(frame):
        frame = frame.f_back
    return frame


def here() -> str:
    """The program's present file and line, as the start of a message."""
    frame = own_frame()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}: " if frame else ""
