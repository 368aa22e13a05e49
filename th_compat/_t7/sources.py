"""Reading numbers and bytes from the binary format and from the ASCII format."""

from __future__ import annotations

import codecs
import io
import re
import struct
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
TRUNCATED = "the file ends too soon"


class Source(ABC):
    """A file that is read from start to end. Each method raises ValueError if it cannot."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        file.seek(0)

    @abstractmethod
    def read_int(self) -> int: ...

    @abstractmethod
    def read_long(self) -> int: ...

    @abstractmethod
    def read_double(self) -> float: ...

    @abstractmethod
    def read_into(self, array: Array) -> None:
        """Fill a contiguous vector."""

    @abstractmethod
    def least_width(self, dtype: np.dtype[Any]) -> int:
        """The fewest bytes that an element of `dtype` takes in the file."""

    @abstractmethod
    def place(self) -> str:
        """Where the reading has got to, for a message."""

    def remaining(self) -> int:
        return self._size - self._file.tell()

    def is_finished(self) -> bool:
        return self.remaining() == 0

    def check_count(self, count: int, width: int, what: str) -> None:
        """Refuse a count that the rest of the file cannot hold, before any memory is taken."""
        if count < 0:
            raise ValueError(f"{what} has the negative length {count}")
        if count * width > self.remaining():
            raise ValueError(
                f"{TRUNCATED}: {what} has length {count}, but {self.remaining()} bytes are left"
            )

    def read_bytes(self, count: int) -> bytes:
        self.check_count(count, 1, "a string")
        return self._file.read(count)

    def _fill(self, array: Array) -> None:
        if self._file.readinto(array.data) != array.nbytes:
            raise ValueError(TRUNCATED)


class BinarySource(Source):
    def __init__(self, file: io.BufferedIOBase, byte_order: str, long_size: int) -> None:
        super().__init__(file)
        self._byte_order = byte_order
        self._int = struct.Struct(byte_order + "i")
        self._long = struct.Struct(byte_order + ("q" if long_size == 8 else "i"))
        self._double = struct.Struct(byte_order + "d")

    def _unpack(self, layout: struct.Struct) -> Any:
        try:
            return layout.unpack(self._file.read(layout.size))[0]
        except struct.error:
            raise ValueError(TRUNCATED) from None

    def read_int(self) -> int:
        return int(self._unpack(self._int))

    def read_long(self) -> int:
        return int(self._unpack(self._long))

    def read_double(self) -> float:
        return float(self._unpack(self._double))

    def _stored(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        code = f"i{self._long.size}" if dtype == np.int64 else dtype.char
        return np.dtype(self._byte_order + code)

    def least_width(self, dtype: np.dtype[Any]) -> int:
        return self._stored(dtype).itemsize

    def read_into(self, array: Array) -> None:
        stored = self._stored(array.dtype)
        if stored == array.dtype:
            self._fill(array)
            return
        unconverted = np.empty(len(array), stored)
        self._fill(unconverted)
        array[:] = unconverted

    def place(self) -> str:
        return f"byte {self._file.tell()}"


class AsciiSource(Source):
    """Numbers are words. Strings and one-byte elements are raw bytes, with a newline after."""

    # A word must have something after it, or the file may have been cut in the middle of it.
    _WORD = re.compile(rb"\s*(\S+)(?:[ \t]*\n|[ \t])")

    def __init__(self, text: bytes) -> None:
        if re.match(rb"[^\n]*\r\n", text):  # the line ends have been converted, in strings too
            text = text.replace(b"\r\n", b"\n")
        super().__init__(io.BytesIO(text))
        self._text = text

    def _read_number(self, kind: type[int] | type[float]) -> Any:
        word = self._WORD.match(self._text, self._file.tell())
        if not word:
            raise ValueError(f"{TRUNCATED}, or its last line has no newline")
        self._file.seek(word.end())
        try:
            return kind(word[1])
        except ValueError:
            wanted = "an integer" if kind is int else "a number"
            raise ValueError(f"expected {wanted}, but found {word[1][:40]!r}") from None

    def _read_integer(self, bits: int) -> int:
        number: int = self._read_number(int)
        if number >> (bits - 1) not in (0, -1):
            raise ValueError(f"an integer does not fit in {bits} bits")
        return number

    def read_int(self) -> int:
        return self._read_integer(32)

    def read_long(self) -> int:
        return self._read_integer(64)

    def read_double(self) -> float:
        return float(self._read_number(float))

    def read_bytes(self, count: int) -> bytes:
        data = super().read_bytes(count)
        if data and (after := self._file.read(1)) != b"\n":
            raise ValueError(f"a string is not {count} bytes long" if after else TRUNCATED)
        return data

    def least_width(self, dtype: np.dtype[Any]) -> int:
        return min(dtype.itemsize, 2)

    def read_into(self, array: Array) -> None:
        if array.itemsize == 1:
            array[:] = np.frombuffer(self.read_bytes(len(array)), array.dtype)
        elif array.dtype.kind == "i":
            for index in range(len(array)):
                array[index] = self._read_integer(8 * array.itemsize)
        else:
            with np.errstate(over="ignore"):  # as in C, too large a number is infinite
                for index in range(len(array)):
                    array[index] = self._read_number(float)

    def is_finished(self) -> bool:
        return not self._text[self._file.tell() :].strip()

    def place(self) -> str:
        line = self._text.count(b"\n", 0, max(self._file.tell() - 1, 0)) + 1
        return f"line {line}"


def open_source(file: io.BufferedIOBase, long_size: int) -> Source:
    """Tell the formats apart by the first value's type, which is a small integer."""
    start = file.read(4)
    file.seek(0)
    if start.removeprefix(codecs.BOM_UTF8)[:1].isdigit():
        return AsciiSource(file.read().removeprefix(codecs.BOM_UTF8))
    if not start:
        raise ValueError("the file is empty")
    if start.startswith((b"PK", b"\x80")):
        raise ValueError("it looks like a PyTorch file, whatever its name: use torch.load")
    if not any(start[1:]):
        return BinarySource(file, "<", long_size)
    if not any(start[:3]):
        return BinarySource(file, ">", long_size)
    raise ValueError(f"it is not a Torch7 file: it starts with {start!r}")
