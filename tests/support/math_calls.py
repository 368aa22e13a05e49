"""Calling the typed math functions on arrays, in randomly chosen memory layouts."""

import contextlib
import ctypes
import functools

import numpy as np

import th_compat

INTEGERS = {"Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32", "Long": "int64"}
FLOATS = {"Float": "float32", "Double": "float64"}
TYPES = INTEGERS | FLOATS
# The last shapes span several of the kernels' blocks, along either dimension.
SHAPES = [(1,), (7,), (3, 1), (4, 5), (2, 3, 4), (2, 1, 3, 2, 1, 2), (40, 3), (35, 67), (2, 1100)]

library = functools.cache(th_compat.cdll)


class Case:
    """A seeded source of arguments for the functions of one type."""

    def __init__(self, name, seed=0):
        self.name = name
        self.dtype = np.dtype(TYPES[name])
        self.is_floating = name in FLOATS
        self.rng = np.random.default_rng([seed, list(TYPES).index(name)])

    def __call__(self, function, *arguments, family="Tensor"):
        plain = [a.item() if isinstance(a, np.generic) else a for a in arguments]
        return getattr(library(), f"TH{self.name}{family}_{function}")(*plain)

    def values(self, shape, low=-9, high=9):
        """Small numbers, so that ties are common among integers and nothing overflows."""
        if self.is_floating:
            return self.rng.uniform(low, high, shape).astype(self.dtype)
        low = max(low, np.iinfo(self.dtype).min)
        return self.rng.integers(low, high, shape, endpoint=True).astype(self.dtype)

    def extremes(self, shape):
        """Numbers from the whole range of the type, and its special ones."""
        if self.is_floating:
            special = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan], self.dtype)
            spread = self.values(shape)
        else:
            info = np.iinfo(self.dtype)
            special = np.array([0, 1, info.max, info.min, max(info.min, -1)], self.dtype)
            spread = self.rng.integers(info.min, info.max, shape, self.dtype, endpoint=True)
        return np.where(self.rng.random(shape) < 0.3, self.rng.choice(special, shape), spread)

    def tensor(self, array):
        """A copy of `array`: contiguous, or permuted with gaps and an offset."""
        array = np.asarray(array)
        rank = array.ndim
        order = self.rng.permutation(rank) if self.rng.random() < 0.5 else np.arange(rank)
        steps = self.rng.integers(1, 3, rank) if self.rng.random() < 0.5 else np.ones(rank, int)
        strides, span = [0] * rank, 1
        for dim in order[::-1]:
            strides[dim] = int(span * steps[dim])
            span = strides[dim] * array.shape[dim]
        offset = int(self.rng.integers(3))
        base = th_compat.empty(span + offset, dtype=getattr(th_compat, array.dtype.name))
        tensor = base.as_strided(array.shape, strides, offset)
        np.asarray(tensor)[...] = array
        return tensor

    def output(self, shape=None, dtype=None):
        """A result argument: empty, of another shape, or of the right one with any strides."""
        shapes = [(0,), (2, 3)] + ([shape, shape] if shape is not None else [])
        chosen = shapes[self.rng.integers(len(shapes))]
        dtype = np.dtype(dtype or self.dtype)
        if chosen == shape:
            return self.tensor(np.full(shape, 77, dtype))
        return th_compat.empty(chosen, dtype=getattr(th_compat, dtype.name))

    def check(self, actual, expected):
        """Exact for integers, and to a few roundings for floats."""
        actual, expected = np.array(actual), np.asarray(expected)
        assert actual.shape == expected.shape
        if actual.dtype.kind == "f":
            tolerance = 200 * np.finfo(self.dtype).eps
            np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(actual, expected)


@contextlib.contextmanager
def long_storage(values):
    lib = library()
    storage = lib.THLongStorage_newWithSize(len(values))
    for place, value in enumerate(values):
        lib.THLongStorage_set(storage, place, value)
    yield storage
    lib.THLongStorage_free(storage)


def pointer(array):
    return array.ctypes.data_as(ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))
