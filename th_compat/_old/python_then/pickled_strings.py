"""Gives back the `str` objects in a pickle of Python 2.

They have to be loaded as Latin-1, because NumPy's arrays are made of them. Those that are still
there afterwards are converted then.
"""

from __future__ import annotations

import codecs
import sys
import threading
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from th_compat._old.python_then import strings

KEYWORDS = {"encoding": "ascii", "errors": "th_compat_python_2"}
_loading = threading.local()


def _as_latin_1(error: Any) -> tuple[str, int]:
    text = error.object.decode("latin-1")
    _loading.hashes.add(hash(text))  # the text itself may be a large array's
    return text[error.start :], len(text)


codecs.register_error(KEYWORDS["errors"], _as_latin_1)


class _Converter:
    def __init__(self, hashes: set[int]) -> None:
        self._hashes = hashes
        self._seen: dict[int, object] = {}  # holding them, so that no address comes up again
        self._waiting: list[object] = []  # to be changed in place

    def convert(self, value: object) -> object:
        result = self._new(value)
        while self._waiting:
            self._change(self._waiting.pop())
        return result

    def _new(self, value: Any) -> object:
        if type(value) in (int, float):
            return value
        if type(value) is str:
            is_bytes = hash(value) in self._hashes
            return strings.from_bytes(value.encode("latin-1")) if is_bytes else value
        if isinstance(value, tuple | frozenset):
            items = [*map(self._new, value)]
            if all(new is old for new, old in zip(items, value, strict=True)):
                return value
            base: Any = tuple if isinstance(value, tuple) else frozenset
            return base.__new__(type(value), items)
        value = strings.of_strings(value)
        is_shared = isinstance(value, type | ModuleType | FunctionType)
        if not is_shared and id(value) not in self._seen:
            self._seen[id(value)] = value
            self._waiting.append(value)
        return value

    def _change(self, value: Any) -> None:
        if isinstance(value, dict):
            pairs = [(self._new(key), self._new(item)) for key, item in value.items()]
            if any(key not in value or value[key] is not item for key, item in pairs):
                value.clear()
                for key, item in pairs:
                    value[key] = item
        elif isinstance(value, list):
            value[:] = map(self._new, value)
        elif isinstance(value, set):
            items = [*map(self._new, value)]
            value.clear()
            value.update(items)
        elif type(value).__name__ == "ndarray" and value.dtype == object:
            for index, item in enumerate(value.flat):
                if (new := self._new(item)) is not item and isinstance(new, str):
                    value.flat[index] = new
        if type(value).__dictoffset__:
            self._new(vars(value))


def loaded(load: Callable[[], object]) -> object:
    """`load` has to give its unpickler the KEYWORDS."""
    outer, hashes = getattr(_loading, "hashes", None), set[int]()
    _loading.hashes = hashes
    try:
        value = load()
    finally:
        _loading.hashes = outer
    return _Converter(hashes).convert(value) if hashes or "numpy" in sys.modules else value
