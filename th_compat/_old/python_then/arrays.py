"""NumPy's removed functions and arguments, and `np.load` of files that hold objects."""

from __future__ import annotations

import contextlib
import os
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from th_compat._old import scope
from th_compat._old.python_then import pickled_strings, strings
from th_compat._old.python_then.pickles import RestrictedUnpickler
from th_compat._old.rule import Function

NINF, PZERO, NZERO = -np.inf, 0.0, -0.0
trapz = getattr(np, "trapezoid", None) or getattr(np, "trapz")  # noqa: B009 (one of them exists)


def asscalar(array: Any) -> Any:
    return array.item()


def msort(values: Any) -> Any:
    return np.sort(values, axis=0)


def itemset(array: Any, *arguments: Any) -> None:
    *index, value = arguments
    place = index[0] if len(index) == 1 else tuple(index)
    if not index and array.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    (array if index and isinstance(place, tuple) else array.flat)[place if index else 0] = value


def asfarray(values: Any, dtype: Any = float) -> Any:
    return np.asarray(values, dtype if np.issubdtype(dtype, np.inexact) else float)


def in1d(values: Any, others: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return np.isin(np.ravel(values), others, assume_unique, invert)


def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    if sep:
        return np.fromstring(string, dtype, count, sep=sep)
    return np.frombuffer(strings.to_bytes(string), dtype, count).copy()


def _unpickle(stream: Any) -> object:
    caller = scope.own_frame()
    if not caller or caller.f_globals[scope.MARK] != 2:
        return RestrictedUnpickler(stream).load()
    return pickled_strings.loaded(RestrictedUnpickler(stream, **pickled_strings.KEYWORDS).load)


def _objects_in(stream: Any) -> Any:
    """Return what a stream holds, if that is pickled. Otherwise rewind, and return None."""
    start = stream.tell()
    magic = stream.read(npy.MAGIC_LEN)
    if magic.startswith(npy.MAGIC_PREFIX) and magic[-2] in (1, 2):
        read_header = npy.read_array_header_1_0 if magic[-2] == 1 else npy.read_array_header_2_0
        if read_header(stream)[2].hasobject:
            return _unpickle(stream)
    stream.seek(start)
    is_pickle = magic[:1] == b"\x80" or magic.startswith(b"cnumpy")  # as `array.dump` writes
    return _unpickle(stream) if is_pickle else None


class _Archive(np.lib.npyio.NpzFile):
    zip: zipfile.ZipFile

    def __getitem__(self, key: str) -> Any:
        if key in self.files and f"{key}.npy" in self.zip.namelist():
            with self.zip.open(f"{key}.npy") as stream:
                if (objects := _objects_in(stream)) is not None:
                    return objects
        return super().__getitem__(key)


def load(today: Function, file: Any, *arguments: object, **keywords: object) -> object:
    file = getattr(file, "buffer", file)
    is_path = isinstance(file, str | bytes | os.PathLike)
    with open(file, "rb") if is_path else contextlib.nullcontext(file) as stream:
        if (objects := _objects_in(stream)) is not None:
            return objects
    result = today(file, *arguments, **keywords)
    if isinstance(result, np.lib.npyio.NpzFile):
        result.__class__ = _Archive
    return result
