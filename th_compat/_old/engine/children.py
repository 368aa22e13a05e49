"""Keeps a run's variables in each child's environment, even one that the program makes."""

from __future__ import annotations

import functools
import inspect
import os
import subprocess
from collections.abc import Mapping

from th_compat._old.rule import Function

_PREFIX = "_TH_COMPAT_"


def _keeping(start: Function, position: int, ours: Mapping[str, str]) -> Function:
    def kept(given: object) -> object:
        variables = os.environ if given is None else given
        if not isinstance(variables, Mapping) or all(name in variables for name in ours):
            return given
        return {**ours, **{os.fsdecode(name): each for name, each in variables.items()}}

    @functools.wraps(start)
    def started(*arguments: object, **keywords: object) -> object:
        if len(arguments) > position:
            arguments = (
                *arguments[:position],
                kept(arguments[position]),
                *arguments[position + 1 :],
            )
        else:
            keywords["env"] = kept(keywords.get("env"))
        return start(*arguments, **keywords)

    return started


def start() -> None:
    ours = {name: value for name, value in os.environ.items() if name.startswith(_PREFIX)}
    position = list(inspect.signature(subprocess.Popen.__init__).parameters).index("env")
    subprocess.Popen.__init__ = _keeping(subprocess.Popen.__init__, position, ours)  # type: ignore[method-assign,assignment]
    for name in ("execve", "posix_spawn", "posix_spawnp"):
        setattr(os, name, _keeping(getattr(os, name), 2, ours))
