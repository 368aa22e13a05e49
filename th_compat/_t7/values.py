"""The Lua values that Python has no type for."""

from __future__ import annotations

import reprlib
from typing import Any


class T7Object(dict[Any, Any]):
    """The fields of a Torch7 object, with its `class_name` and its class's `version`."""

    __module__ = "th_compat"

    def __init__(self, class_name: str, version: float = 1) -> None:
        super().__init__()
        self.class_name = class_name
        self.version = version

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        return f"{self.class_name}({super().__repr__()})"


class T7Key:
    """A table, object, tensor or storage that is a key of a table. Its `value` is that thing.

    As in Lua, two keys are equal only if they hold the very same thing.
    """

    __module__ = "th_compat"

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, T7Key) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return T7Key, (self.value,)  # a copy needs its value before it is hashed

    def __repr__(self) -> str:
        return f"T7Key(<{type(self.value).__name__} at {id(self.value):#x}>)"
