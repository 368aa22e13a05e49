"""Reading the graph of values in a file.

Whether a table is a list is known only after its last key, and a cycle may lead back to it before
then. So tables are first read as drafts, and become lists and dicts once the whole file is read.
"""

from __future__ import annotations

import math
import re
from collections.abc import Generator
from typing import Any

from th_compat._t7 import tensors
from th_compat._t7.sources import Source
from th_compat._t7.values import T7Key, T7Object

MAX_DEPTH = 10_000
GENERATOR_BYTES = 5048  # sizeof(THGenerator)

# The type that starts each value. Functions have had three layouts; the first has no index.
NIL, NUMBER, STRING, TABLE, OBJECT, BOOLEAN, FUNCTION_1, FUNCTION_2, FUNCTION_3 = range(9)

# The reading of one value. It yields to be sent the next value of the file, so that deep nesting
# needs no recursion, and returns its own.
Reading = Generator[None, Any, Any]


class Draft:
    """A table or an object, whose keys and values may be drafts too."""

    __slots__ = ("keys", "result", "values")

    def __init__(self, result: T7Object | None = None) -> None:
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self.result: Any = result

    def choose_result(self) -> None:
        count = len(self.keys)
        if self.result is None:
            is_list = all(type(key) is int and 1 <= key <= count for key in self.keys)
            self.result = [None] * count if is_list else {}

    def fill_result(self) -> None:
        keys = [_as_key(key) for key in self.keys]
        if len(set(keys)) < len(keys):
            raise ValueError("a table repeats a key, or has both a boolean key and its number")
        is_list = isinstance(self.result, list)
        for key, value in zip(keys, self.values, strict=True):
            self.result[key - 1 if is_list else key] = _result_of(value)


def _result_of(value: Any) -> Any:
    return value.result if isinstance(value, Draft) else value


def _as_key(key: Any) -> Any:
    return key if isinstance(key, int | float | str) else T7Key(_result_of(key))


def _as_number(number: float) -> float:
    """Lua has only doubles, but its counts and indices are of more use to Python as integers."""
    is_minus_zero = number == 0 and math.copysign(1, number) < 0
    is_whole = number.is_integer() and abs(number) <= 2**53 and not is_minus_zero
    return int(number) if is_whole else number


class Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_index: dict[int, tuple[int, Any]] = {}  # the type and the value
        self._drafts: list[Draft] = []
        self._open_classes: list[str] = []

    def read(self) -> Any:
        try:
            value = self._read_graph()
            if not self._source.is_finished():
                raise ValueError("there is more data after the saved value")
        except (ValueError, RuntimeError) as error:  # the second is the core refusing a shape
            inside = f", in a {self._open_classes[-1][:80]!r}" if self._open_classes else ""
            raise ValueError(f"{error} (at {self._source.place()}{inside})") from None
        for draft in self._drafts:
            draft.choose_result()
        for draft in self._drafts:
            draft.fill_result()
        return _result_of(value)

    def _read_graph(self) -> Any:
        readings, value = [self._read_value()], None
        while readings:
            try:
                readings[-1].send(value)
            except StopIteration as finished:
                readings.pop()
                value = finished.value
                continue
            if len(readings) > MAX_DEPTH:
                raise ValueError(f"values are nested more than {MAX_DEPTH} deep")
            readings.append(self._read_value())
            value = None
        return value

    def _read_value(self) -> Reading:
        kind = self._source.read_int()
        if kind == NIL:
            return None
        if kind == NUMBER:
            return _as_number(self._source.read_double())
        if kind == STRING:
            return self._read_text()
        if kind == BOOLEAN:
            return self._source.read_int() == 1
        if kind == FUNCTION_1:
            return (yield from self._read_function(kind, None))
        if kind not in (TABLE, OBJECT, FUNCTION_2, FUNCTION_3):
            raise ValueError(f"a value has the unknown type {kind}")
        index = self._source.read_int()
        if index in self._by_index:
            known_kind, value = self._by_index[index]
            if known_kind != kind:
                raise ValueError(f"value number {index} is given two different types")
            return value
        if kind == TABLE:
            return (yield from self._read_pairs(self._start(kind, index)))
        if kind == OBJECT:
            return (yield from self._read_object(index))
        return (yield from self._read_function(kind, index))

    def _read_text(self) -> str:
        return self._source.read_bytes(self._source.read_int()).decode("utf-8", "surrogateescape")

    def _start(self, kind: int, index: int | None, result: T7Object | None = None) -> Draft:
        draft = Draft(result)
        self._drafts.append(draft)
        if index is not None:
            self._by_index[index] = kind, draft
        return draft

    def _read_pairs(self, draft: Draft) -> Reading:
        count = self._source.read_int()
        self._source.check_count(count, 4, "a table")
        for _ in range(count):
            key = yield
            if key is None or (isinstance(key, float) and math.isnan(key)):
                raise ValueError("a table has nil or NaN as a key")
            draft.keys.append(key)
            draft.values.append((yield))
        return draft

    def _read_function(self, kind: int, index: int | None) -> Reading:
        draft = self._start(kind, index, T7Object("function"))
        draft.keys = ["bytecode", "upvalues"]
        draft.values = [self._source.read_bytes(self._source.read_int()), (yield)]
        return draft

    def _read_object(self, index: int) -> Reading:
        name, version = self._read_text(), 0.0
        if numbered := re.fullmatch(r"V (\d{1,9}(\.\d+)?)", name):  # the oldest files lack it
            name, version = self._read_text(), float(numbered[1])
        if name in tensors.STORAGE_CLASSES:
            value = tensors.read_storage(self._source, name)
        elif name in tensors.TENSOR_DTYPES:
            value = tensors.make_tensor(name, tensors.read_geometry(self._source), (yield))
        else:
            value = self._start(OBJECT, index, T7Object(name, _as_number(version)))
            self._open_classes.append(name)
            yield from self._read_fields(value, name)
            self._open_classes.pop()
        self._by_index[index] = OBJECT, value
        return value

    def _read_fields(self, draft: Draft, class_name: str) -> Reading:
        if class_name == "torch.Generator":
            draft.keys, draft.values = ["state"], [self._source.read_bytes(GENERATOR_BYTES)]
            return
        if class_name == "nn.GPU":
            yield  # a header that repeats two of the fields
        kind = self._source.read_int()
        if kind != TABLE or (index := self._source.read_int()) < 1 or index in self._by_index:
            raise ValueError(
                "an object is not saved as a table of its fields: its class has a write method "
                "of its own, or the file is damaged"
            )
        self._by_index[index] = TABLE, draft
        yield from self._read_pairs(draft)
