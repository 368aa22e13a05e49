"""NumPy's removed functions and arguments, and `np.load` of files that hold objects."""

from __future__ import annotations

import contextlib
import os
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib import format as npy

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.stand_ins.pickles import RestrictedUnpickler

NINF = -np.inf
trapz = getattr(np, "trapezoid", None) or getattr(np, "trapz")  # noqa: B009 (one of them exists)


def asscalar(array: Any) -> Any:
    return array.item()


def asfarray(values: Any, dtype: Any = float) -> Any:
    return np.asarray(values, dtype if np.issubdtype(dtype, np.inexact) else float)


def in1d(values: Any, others: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return np.isin(np.ravel(values), others, assume_unique, invert)


def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    if sep:
        return np.fromstring(string, dtype, count, sep=sep)
    data = string.encode("latin-1") if isinstance(string, str) else string
    return np.frombuffer(data, dtype, count).copy()


def _allowing_ragged(convert: Any, values: Any, dtype: Any, *rest: Any, **keywords: Any) -> Any:
    """Rows of several lengths gave an array of objects."""
    try:
        return convert(values, dtype, *rest, **keywords)
    except ValueError as error:
        if dtype is not None or "inhomogeneous" not in str(error):
            raise
    note(rules.NUMPY_NAMES)
    return convert(values, object, *rest, **keywords)


def array(object: Any, dtype: Any = None, **keywords: Any) -> Any:
    if not keywords.get("copy", True):  # which asked to avoid a copy, and now forbids one
        keywords["copy"] = None if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else False
    return _allowing_ragged(np.array, object, dtype, **keywords)


def asarray(a: Any, dtype: Any = None, *rest: Any, **keywords: Any) -> Any:
    return _allowing_ragged(np.asarray, a, dtype, *rest, **keywords)


def _listed(arrays: Any) -> Any:
    """A generator or a dictionary's values would do."""
    return arrays if isinstance(arrays, Sequence | np.ndarray) else list(arrays)


def stack(arrays: Any, *rest: Any, **keywords: Any) -> Any:
    return np.stack(_listed(arrays), *rest, **keywords)


def hstack(tup: Any, **keywords: Any) -> Any:
    return np.hstack(_listed(tup), **keywords)


def vstack(tup: Any, **keywords: Any) -> Any:
    return np.vstack(_listed(tup), **keywords)


def linspace(start: Any, stop: Any, num: Any = 50, *rest: Any, **keywords: Any) -> Any:
    """The count could be a float."""
    return np.linspace(start, stop, int(num), *rest, **keywords)


def _objects_in(stream: Any) -> Any:
    """Return the array in a .npy stream if it holds objects. Otherwise rewind, and return None."""
    start = stream.tell()
    magic = stream.read(npy.MAGIC_LEN)
    if magic.startswith(npy.MAGIC_PREFIX) and magic[-2] in (1, 2):
        read_header = npy.read_array_header_1_0 if magic[-2] == 1 else npy.read_array_header_2_0
        if read_header(stream)[2].hasobject:
            note(rules.CHECKPOINTS)
            return RestrictedUnpickler(stream).load()
    stream.seek(start)
    return None


class _Archive(np.lib.npyio.NpzFile):
    zip: zipfile.ZipFile

    def __getitem__(self, key: str) -> Any:
        if key in self.files and f"{key}.npy" in self.zip.namelist():
            with self.zip.open(f"{key}.npy") as stream:
                if (objects := _objects_in(stream)) is not None:
                    return objects
        return super().__getitem__(key)


def load(file: Any, *arguments: Any, **keywords: Any) -> Any:
    if len(arguments) > 1 or "allow_pickle" in keywords:
        return np.load(file, *arguments, **keywords)
    file = getattr(file, "buffer", file)
    is_path = isinstance(file, str | bytes | os.PathLike)
    with open(file, "rb") if is_path else contextlib.nullcontext(file) as stream:
        if (objects := _objects_in(stream)) is not None:
            return objects
    result = np.load(file, *arguments, **keywords)
    if isinstance(result, np.lib.npyio.NpzFile):
        result.__class__ = _Archive
    return result
