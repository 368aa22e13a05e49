"""Opening the files that Torch7's `torch.save` wrote."""

from __future__ import annotations

import os
from typing import Any

from th_compat._t7.reader import Reader
from th_compat._t7.sources import open_source
from th_compat._t7.values import T7Key, T7Object

__all__ = ["T7Key", "T7Object", "load_t7"]


def load_t7(path: str | os.PathLike[str], *, long_size: int = 8) -> Any:
    """Return what Torch7's `torch.save` wrote to a file, in the binary or the ASCII format.

    A table becomes a list if its keys are 1 to n, and otherwise a dict. An object becomes a
    `T7Object`. Tensors are on the cpu. No Lua code is run. A damaged file raises ValueError.

    Pass `long_size=4` for a binary file from a 32-bit system or from Windows.
    """
    if long_size not in (4, 8):
        raise ValueError(f"long_size must be 4 or 8, not {long_size!r}")
    name = os.fspath(path)
    with open(name, "rb") as file:
        try:
            return Reader(open_source(file, long_size)).read()
        except ValueError as error:
            raise ValueError(f"cannot load {name!r}: {error}") from None
