"""Python 2's files, which read and wrote bytes in every mode, and left line ends as they were."""

from __future__ import annotations

import codecs
import functools
import io
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from th_compat._old.python_then import strings
from th_compat._old.python_then.strings import is_for_python_2

if TYPE_CHECKING:
    _Binary: Any
else:
    _Binary = object


class _File(_Binary):  # type: ignore[misc]
    """Python 2 code reads a `str`. A library reads bytes, or text if the mode and the data are."""

    softspace = 0
    _is_text = False  # by its mode
    _is_flushed = False  # after each write
    _has_any_newline = False

    def _start(self) -> bytes:
        return bytes(self.peek())

    @functools.cached_property
    def _for_library(self) -> Any:
        if not self._is_text or strings.is_binary(self._start()):
            return bytes
        return codecs.getincrementaldecoder("utf-8")(strings.ESCAPES).decode

    def _reader(self, is_old: bool) -> Any:
        convert = self._as_str if is_old else self._for_library
        if not self._has_any_newline:
            return convert
        return lambda data: convert(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))

    _as_str = staticmethod(strings.from_bytes)

    def read(self, size: int | None = -1) -> Any:
        is_old = is_for_python_2()
        if sys._getframe(1).f_globals.get("__name__") == "codecs":
            self._for_library = bytes
        convert, data = self._reader(is_old), super().read(size)
        is_part = size is not None and size >= 0
        if is_old and ((is_part and not self._is_text) or strings.is_binary(data)):
            return strings.Data(data)
        return convert(data)

    def readline(self, size: int | None = -1) -> Any:
        return self._reader(is_for_python_2())(super().readline(size))

    def _lines(self, is_old: bool) -> Iterator[Any]:
        lines: Iterator[bytes] = iter(super().readline, b"")
        if self._has_any_newline:
            lines = (part for line in lines for part in line.splitlines(keepends=True))
        return map(self._reader(is_old), lines)

    def __iter__(self) -> Iterator[Any]:
        return self._lines(is_for_python_2())

    def __next__(self) -> Any:
        return next(self._lines(is_for_python_2()))

    def readlines(self, hint: Any = -1, /) -> list[Any]:
        lines = []
        for line in self._lines(is_for_python_2()):
            lines.append(line)
            if hint and hint > 0 and (hint := hint - len(line)) <= 0:
                break
        return lines

    xreadlines = __iter__

    def write(self, data: Any) -> Any:
        count = super().write(strings.to_bytes(data))
        if self._is_flushed:
            self.flush()
        return count

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    @property
    def buffer(self) -> _File:
        """What a rule asks for where it needs bytes."""
        self._for_library = bytes
        return self


class _Reader(_File, io.BufferedReader): ...


class _Writer(_File, io.BufferedWriter): ...


class _Random(_File, io.BufferedRandom): ...


def open_file(name: Any, mode: str = "r", buffering: int = -1) -> object:
    plain = next((each for each in mode if each in "rwax"), "r") + "+" * ("+" in mode)
    kind = _Random if "+" in mode else _Reader if plain == "r" else _Writer
    file = kind(io.FileIO(name, plain))
    file._is_text, file._has_any_newline = "b" not in mode, "U" in mode
    file._is_flushed = buffering in (0, 1)
    return file


def adopt(stream: Any) -> object:
    """The same for a library's binary file, such as gzip's."""
    kind: type = type(stream)
    stream.__class__ = _with_strings(kind)
    return stream


@functools.cache
def _with_strings(kind: type) -> type:
    return type(kind.__name__, (_File, kind), {})


class StringIO(_File, io.BytesIO):
    """It served for pictures as well as for text."""

    _is_text = True
    _holds_unicode = False

    def __init__(self, buf: Any = b"") -> None:
        super().__init__()
        self.write(buf)
        self.seek(0)

    def _start(self) -> bytes:
        return io.BytesIO.getvalue(self)

    def _as_str(self, data: bytes) -> str:
        return strings.as_unicode(data) if self._holds_unicode else strings.from_bytes(data)

    def write(self, data: Any) -> Any:
        if isinstance(data, str) and not data.isascii() and not strings.has_high_bytes(data):
            self._holds_unicode = True
        return super().write(data)

    def getvalue(self) -> Any:
        data = self._start()
        return strings.Data(data) if strings.is_binary(data) else self._as_str(data)
