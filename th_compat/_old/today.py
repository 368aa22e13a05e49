"""Today's libraries, for the rules. Each is imported when it is first used.

A rule's code is not the program's, so all that it calls has today's meaning.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["F", "Tensor", "Today", "body", "library", "nn", "np", "torch"]


class _Lazy:
    def __init__(self, module: str) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> object:
        value = vars(self)[name] = getattr(import_module(self.__module), name)
        return value


def library(name: str) -> Any:
    """For a library that has no annotations, or may not be installed."""
    return _Lazy(name)


def body(name: str) -> Any:
    """For a module of ours that imports such a library."""
    return _Lazy(f"{__package__}.{name}")


if TYPE_CHECKING:
    import numpy as np
    import torch
    from torch import Tensor, nn
    from torch.nn import functional as F
else:
    np, torch, nn, F = map(_Lazy, ["numpy", "torch", "torch.nn", "torch.nn.functional"])
    Tensor = "Tensor"  # for annotations alone: `isinstance` takes torch.Tensor

Today = Callable[..., "Tensor"]  # the usual first argument of a wrapper
