"""Python 2's `str`, which held bytes.

It is a `str` here too, with one character for each byte. A byte above 127 is the lone surrogate
that Python gives it in a file's name. So `len`, `lower`, `split` and `sorted` act as they did, and
writing gives the same bytes back. `unicode` is ordinary text.
"""

from __future__ import annotations

import binascii
import codecs
import re
import sys
from typing import Any

from th_compat._old.scope import MARK, own_frame

ESCAPES = "surrogateescape"
_ESCAPED = re.compile("[\udc80-\udcff]")
_HANDING_ON = ("csv", "tqdm", "collections", "heapq", "progressbar")
_CONTROL = re.compile(b"[\\0-\\6\\x0e-\\x19]")
_SNIFFED = 8000  # such a byte among the first so many shows that they are not text

# After `sys.setdefaultencoding`, Python 2 mixed the two types freely. Both are text from then on.
encoding = "ascii"


def to_bytes(text: str | bytes) -> bytes:
    return text.encode("utf-8", ESCAPES) if isinstance(text, str) else text


def from_bytes(data: bytes) -> str:
    return str(data, encoding, ESCAPES)


def as_str(text: str) -> str:
    return text if text.isascii() else from_bytes(to_bytes(text))


def as_unicode(text: str | bytes) -> str:
    return str(to_bytes(text), "utf-8", ESCAPES)


def has_high_bytes(value: object) -> bool:
    return isinstance(value, str) and not value.isascii() and bool(_ESCAPED.search(value))


def is_binary(data: bytes) -> bool:
    return bool(_CONTROL.search(data, 0, _SNIFFED))


def by_content(data: bytes) -> str | Data:
    return Data(data) if is_binary(data) else from_bytes(data)


def is_for_python_2() -> bool:
    """Whether the caller's caller is a file of Python 2, or hands what it gets on to one."""
    frame = sys._getframe(2)
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    if MARK not in frame.f_globals and package not in _HANDING_ON:
        return False
    own = own_frame(frame)
    return own is not None and own.f_globals[MARK] == 2


class Data(bytes):
    """A `str` that a library is likely to get next. That sees bytes, and Python 2 code a `str`."""

    def __eq__(self, other: object) -> bool:
        return super().__eq__(to_bytes(other) if isinstance(other, str) else other)

    def __ne__(self, other: object) -> bool:
        return super().__ne__(to_bytes(other) if isinstance(other, str) else other)

    def __hash__(self) -> int:
        return hash(from_bytes(self))

    def __str__(self) -> str:
        return from_bytes(self)

    def __repr__(self) -> str:
        return super().__repr__()[1:]

    def __format__(self, form: str) -> str:
        return format(str(self), form)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return bytes, (bytes(self),)

    def __add__(self, other: Any) -> Data:
        return Data(super().__add__(to_bytes(other)))

    def __radd__(self, other: Any) -> object:
        return other + str(self) if isinstance(other, str) else NotImplemented

    def __mod__(self, values: Any) -> Data:
        return Data(to_bytes(str(self) % values))

    def __contains__(self, part: Any) -> bool:
        return super().__contains__(to_bytes(part))

    def __iter__(self) -> Any:
        return iter(str(self)) if is_for_python_2() else super().__iter__()

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if not is_for_python_2():
            return part
        return from_bytes(bytes([part])) if isinstance(part, int) else Data(part)


def _as_text_method(name: str) -> Any:
    def method(self: Data, *arguments: Any, **keywords: object) -> object:
        if not is_for_python_2():
            return getattr(bytes, name)(self, *arguments, **keywords)
        return getattr(str(self), name)(*map(texts, arguments), **keywords)

    return method


for _name in {*dir(str)} & {*dir(bytes)} - {"maketrans", "translate"}:
    if _name[0] != "_":
        setattr(Data, _name, _as_text_method(_name))


def texts(value: Any) -> Any:
    """The value, or the items of a list or tuple, with a `str` in the place of bytes."""
    if type(value) in (list, tuple):
        return type(value)(from_bytes(e) if isinstance(e, bytes) else e for e in value)
    return from_bytes(value) if isinstance(value, bytes) else value


def of_strings(value: Any) -> Any:
    """The same for an array whose elements are bytes."""
    if type(value).__name__ != "ndarray" or value.dtype.kind != "S":
        return value
    return sys.modules["numpy"].char.decode(value, encoding, ESCAPES)


def _plain(codec: str) -> str:
    return codec.lower().replace("-", "_").removesuffix("_codec")


_OF_BYTES = ("hex", "base64", "zlib", "zip", "bz2")


def _or_default(codec: str, errors: str) -> str:
    """Where ASCII would only raise, UTF-8 is taken."""
    return codec or ("utf-8" if errors == "strict" else encoding)


def decode(text: str | bytes, encoding: str = "", errors: str = "strict") -> str | Data:
    data, encoding = to_bytes(text), _or_default(encoding, errors)
    if _plain(encoding) == "string_escape":
        return from_bytes(codecs.decode(data, "unicode_escape").encode("latin-1"))
    if _plain(encoding) in _OF_BYTES:
        decoded: Any = codecs.decode(data, encoding)
        return by_content(decoded)
    return data.decode(encoding, errors)


def encode(text: str | bytes, encoding: str = "", errors: str = "strict") -> str | Data:
    encoding = _or_default(encoding, errors)
    if _plain(encoding) == "string_escape":
        return repr(to_bytes(text) + b'"')[2:-2]
    if _plain(encoding) == "hex":
        return binascii.hexlify(to_bytes(text)).decode()
    if _plain(encoding) in _OF_BYTES:
        encoded: Any = codecs.encode(to_bytes(text), encoding)  # type: ignore[call-overload]
        return by_content(encoded)
    return from_bytes(as_unicode(text).encode(encoding, errors))


def join(words: Any, sep: str = " ") -> str:
    return sep.join(words)


def maketrans(old: str, new: str) -> str:
    return bytes.maketrans(to_bytes(old), to_bytes(new)).decode("ascii", ESCAPES)


def translate(text: str | bytes, table: str | None, deleted: str = "") -> str:
    return from_bytes(
        to_bytes(text).translate(to_bytes(table) if table else None, to_bytes(deleted))
    )
