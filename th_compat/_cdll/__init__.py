"""`th_compat.cdll`: ctypes, with prototypes and exceptions."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any

from th_compat._cdll.describe import library_documentation
from th_compat._cdll.function import GuardedFunction
from th_compat._paths import library_path
from th_compat._prototypes import prototypes

__all__ = ["cdll"]


class GuardedLibrary(ctypes.CDLL):
    """A CDLL whose functions raise TH errors as exceptions."""

    def __getitem__(self, name: str) -> Any:
        return GuardedFunction(name, super().__getitem__(name))


class _LibTH(GuardedLibrary):
    """Lists its functions for dir() and help(). A library itself cannot be asked for them."""

    def __init__(self) -> None:
        super().__init__(library_path())

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *prototypes()})

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        return library_documentation()


_own_library = functools.cache(_LibTH)


def cdll(path: str | os.PathLike[str] | None = None) -> ctypes.CDLL:
    """Return libTH, or the library at `path` that links it, for calling through ctypes.

    A TH error in a call is raised as THError. TH's own functions have their prototypes set; set
    `argtypes` and `restype` on another library's as usual. Pass th_compat's tensors and storages,
    NumPy arrays or torch tensors. A returned tensor is an address, with an `adopt()` method.
    """
    return _own_library() if path is None else GuardedLibrary(os.fspath(path))
