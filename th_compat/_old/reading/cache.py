"""Keeps what was made from each file, outside the program's folder and its __pycache__."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from typing import Any

from th_compat._old.reading.summary import Summary
from th_compat._paths import cache_path

_OLD = os.path.dirname(os.path.dirname(__file__))
_DIGEST_BYTES = 32


@functools.cache
def _folder() -> str:
    return cache_path(sys.implementation.cache_tag)


@functools.cache
def _version() -> bytes:
    """It changes with the code that fills the cache."""
    folders = [_OLD, *(os.path.join(_OLD, each) for each in ("engine", "reading", "rules"))]
    files = [each for folder in folders for each in os.scandir(folder) if each.is_file()]
    return repr(sorted((each.path, each.stat().st_mtime_ns) for each in files)).encode()


def cached(key: object, data: bytes, make: Callable[[], Any]) -> Any:
    """Return `make()`, from the cache if it was last made under this key from the same data."""
    path = os.path.join(_folder(), hashlib.sha256(ascii(key).encode()).hexdigest()[:32])

    def digest(stored: bytes) -> bytes:  # it covers the entry too, so that damage shows
        return hashlib.sha256(b"%d %b%b%b" % (len(data), data, _version(), stored)).digest()

    with contextlib.suppress(OSError), open(path, "rb") as file:
        expected, stored = file.read(_DIGEST_BYTES), file.read()
        if digest(stored) == expected:
            return marshal.loads(stored)
    value = make()
    stored = marshal.dumps(value)
    with contextlib.suppress(OSError):  # without a cache, a start is only slower
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        draft = f"{path}.{os.urandom(6).hex()}"
        with open(draft, "wb") as output:
            output.write(digest(stored) + stored)
        os.replace(draft, path)
    return value


def summary_of(file: str, data: bytes) -> Summary:
    """Raises SyntaxError."""

    def make() -> tuple[Any, ...]:
        from th_compat._old.reading import clues, syntax

        return tuple(clues.summarise(syntax.parse(data, file)))

    return Summary(*cached(("summary", os.path.abspath(file)), data, make))
