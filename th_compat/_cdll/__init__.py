"""`th_compat.cdll`: ctypes, with prototypes and exceptions."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any

from th_compat._cdll.function import GuardedFunction
from th_compat._paths import library_path

__all__ = ["cdll"]


class GuardedLibrary(ctypes.CDLL):
    """A CDLL whose functions raise TH errors as exceptions."""

    def __getitem__(self, name: str) -> Any:
        return GuardedFunction(name, super().__getitem__(name))


@functools.cache
def _own_library() -> GuardedLibrary:
    return GuardedLibrary(library_path())


def cdll(path: str | os.PathLike[str] | None = None) -> ctypes.CDLL:
    """Return libTH, or the library at `path` that links it, for calling through ctypes.

    A TH error in a call is raised as THError. TH's own functions have their prototypes set; set
    `argtypes` and `restype` on another library's as usual. Tensors and storages of th_compat can be
    passed as they are.
    """
    return _own_library() if path is None else GuardedLibrary(os.fspath(path))
