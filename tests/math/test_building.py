"""Constants, sequences, diagonals and concatenation against NumPy."""

import ctypes

import numpy as np
import pytest
from support.math_calls import SHAPES, Case, long_storage

import th_compat


@pytest.mark.parametrize("name", ["zeros", "ones"])
def test_constants(case, name):
    for shape in SHAPES:
        listed, like = case.output(shape), case.output(shape)
        with long_storage(shape) as size:
            case(name, listed, size)
        case(f"{name}Like", like, case.tensor(case.values(shape)))
        for result in [listed, like]:
            case.check(result, getattr(np, name)(shape))


def test_sizes_end_at_the_first_that_is_not_positive(case):
    result = case.output()
    with long_storage([3, 0, 2]) as size:
        case("ones", result, size)
    case.check(result, [1, 1, 1])


def test_reshape(case):
    array = case.values((6, 4))
    tensor = case.tensor(array)
    with long_storage([2, 12]) as size:
        case("reshape", tensor, tensor, size)
    case.check(tensor, array.reshape(2, 12))


@pytest.mark.parametrize("bounds", [(0, 10, 2), (0, 11, 2), (100, 3, -7), (5, 5, 1), (0, 1500, 1)])
def test_ranges(case, bounds):
    start, stop, step = bounds
    result = case.output()
    case("arange", result, *bounds)
    case.check(np.array(result).ravel(), np.arange(*bounds).astype(case.dtype))
    case("range", result, *bounds)
    expected = np.arange(start, stop + np.sign(step), step).astype(case.dtype)
    case.check(np.array(result).ravel(), expected)


def test_ranges_of_large_integers_are_exact():
    case, bounds = Case("Long"), (-(2**63), 2**63 - 1, 2**62 + 1)
    result = case.output()
    case("arange", result, *bounds)
    assert result.tolist() == list(range(*bounds))


def test_fractional_steps(floats):
    result = floats.output()
    floats("arange", result, 0, 1, 0.1)
    floats.check(result, np.arange(0, 1, 0.1))
    for name in ["linspace", "logspace"]:
        for bounds in [(-1, 2, 700), (3, 3, 1)]:
            floats(name, result, *bounds)
            floats.check(result, getattr(np, name)(*bounds))


def test_a_sequence_keeps_a_shape_of_the_right_size(case):
    result = case.tensor(case.values((2, 3)))
    case("range", result, 1, 6, 1)
    case.check(result, [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize("k", [-9, -2, 0, 1, 4, 700])
def test_diagonals_and_triangles(case, k):
    for shape in [(1, 1), (4, 6), (6, 4), (3, 600)]:
        array = case.values(shape)
        for name in ["diag", "tril", "triu"]:
            tensor, expected = case.tensor(array), getattr(np, name)(array, k)
            for result in [case.output(expected.shape), tensor]:
                case(name, result, tensor, k)
                case.check(result, expected)
    vector = case.values((3,))
    tensor = case.tensor(vector)
    case("diag", tensor, tensor, k)
    case.check(tensor, np.diag(vector, k))


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 5), (5, 3), (4, 0)])
def test_eye(case, rows, columns):
    expected = np.eye(rows, columns or rows)
    result = case.output(expected.shape)
    case("eye", result, rows, columns)
    case.check(result, expected)


def test_cat(case):
    for shape in SHAPES:
        for dim in [-2, -1, *range(len(shape) + 1)]:
            a, b = case.values(shape), case.values(shape)
            join = np.stack if dim == len(shape) else np.concatenate
            first = case.tensor(a)
            for result in [case.output(), first]:
                case("cat", result, first, case.tensor(b), dim)
                case.check(result, join([a, b], max(dim, -1)))


def test_cat_array_skips_empty_tensors(case):
    arrays = [case.values((3, width)) for width in [2, 1, 4, 3]]
    empty = th_compat.empty(0, dtype=getattr(th_compat, case.dtype.name))
    tensors, result = [empty, *map(case.tensor, arrays), empty], case.output()
    pointers = (ctypes.c_void_p * 6)(*[t._as_parameter_ for t in tensors])
    case("catArray", result, pointers, 6, 1)
    case.check(result, np.concatenate(arrays, 1))
    case("catArray", result, pointers, 1, 1)
    assert result.numel() == 0
