"""The functions that the public headers declare, as the build listed them."""

from __future__ import annotations

import functools
import json
from typing import Any, NamedTuple

from th_compat._paths import installed_path


class Prototype(NamedTuple):
    """Types are spelled with typedefs resolved and no qualifiers: `long*`, `THFloatTensor*`."""

    result: str
    parameters: list[tuple[str, str]]  # name and type
    is_variadic: bool


@functools.cache
def _table() -> dict[str, Any]:
    with open(installed_path("prototypes.json"), encoding="utf-8") as file:
        table: dict[str, Any] = json.load(file)
    return table


@functools.cache
def prototypes() -> dict[str, Prototype]:
    return {name: Prototype(*entry) for name, entry in _table()["functions"].items()}


def struct_members() -> dict[str, list[tuple[str, str]]]:
    """Return the names and types in each struct that a function takes or returns by value."""
    members: dict[str, list[tuple[str, str]]] = _table()["structs"]
    return members


def marks(function: str) -> dict[str, dict[str, str]]:
    """Return the marks of th_compat.h on each parameter of a function, and on "return".

    THX_FREED is {"freed": ""}. THX_LENGTH is {"length": a Python formula over the parameters}.
    """
    found: dict[str, dict[str, str]] = _table()["marks"].get(function, {})
    return found
