"""Element-by-element functions against NumPy and torch."""

import operator

import numpy as np
import pytest
import torch
from support.math_calls import SHAPES, Case

import th_compat


def through_torch(function):
    return lambda x: function(torch.from_numpy(x.astype("float64"))).numpy()


def run(case, name, reference, shape, *arguments, dtype=None):
    """Arrays become tensors. The result is a tensor of its own, and then each argument in turn."""
    dtype = dtype or case.dtype
    expected = np.asarray(reference(*arguments)).astype(dtype)
    arrays = [i for i, a in enumerate(arguments) if isinstance(a, np.ndarray)]
    for aliased in [None, *(arrays if dtype == case.dtype else [])]:
        given = [case.tensor(a) if i in arrays else a for i, a in enumerate(arguments)]
        result = case.output(shape, dtype) if aliased is None else given[aliased]
        case(name, result, *given)
        case.check(result, expected)


def run_pair(case, by_value, by_tensor, reference, left, right, dtype=None):
    for shape in SHAPES:
        run(case, by_value, reference, shape, left(shape), right((1,))[0], dtype=dtype)
        run(case, by_tensor, reference, shape, left(shape), right(shape), dtype=dtype)


@pytest.mark.parametrize(
    ("name", "pattern", "reference"),
    [
        ("neg", "t", np.negative),
        ("abs", "t", np.abs),
        ("sign", "t", lambda a: (a > 0).astype(int) - (a < 0)),
        ("add", "tv", np.add),
        ("sub", "tv", np.subtract),
        ("mul", "tv", np.multiply),
        ("cmul", "tt", np.multiply),
        ("cadd", "tvt", lambda a, v, b: a + v * b),
        ("csub", "tvt", lambda a, v, b: a - v * b),
        ("add_scaled", "tvv", lambda a, v, w: a + v * w),
        ("sub_scaled", "tvv", lambda a, v, w: a - v * w),
        ("addcmul", "tvtt", lambda a, v, b, c: a + v * b * c),
        ("cmax", "tt", lambda a, b: np.where(a > b, a, b)),
        ("cmin", "tt", lambda a, b: np.where(a < b, a, b)),
        ("cmaxValue", "tv", lambda a, b: np.where(a > b, a, b)),
        ("cminValue", "tv", lambda a, b: np.where(a < b, a, b)),
        ("clamp", "tvv", lambda a, lo, hi: np.where(a < lo, lo, np.where(a > hi, hi, a))),
    ],
)
def test_arithmetic_wraps_and_keeps_special_values(case, name, pattern, reference):
    for shape in SHAPES:
        arguments = [case.extremes(shape) if c == "t" else case.extremes((1,))[0] for c in pattern]
        run(case, name, reference, shape, *arguments)


@pytest.mark.parametrize("name", ["lt", "le", "gt", "ge", "eq", "ne"])
def test_comparisons(case, name):
    sides = getattr(operator, name), case.extremes, case.extremes
    run_pair(case, f"{name}Value", f"{name}Tensor", *sides, dtype=np.dtype("uint8"))
    run_pair(case, f"{name}ValueT", f"{name}TensorT", *sides)


def quotient(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def divisors(case):
    def make(shape):
        values = case.values(shape)
        return np.where((values == 0) | (values == -1), 3, values).astype(case.dtype)

    return make


@pytest.mark.parametrize(
    ("name", "reference"), [("div", quotient), ("fmod", np.fmod), ("remainder", np.mod)]
)
def test_division(case, name, reference):
    dividends = case.values if case.is_floating else case.extremes
    run_pair(case, name, f"c{name}", reference, dividends, divisors(case))


def test_addcdiv(case):
    for shape in SHAPES:
        arguments = case.values(shape), case.dtype.type(3), case.values(shape)
        arguments += (divisors(case)(shape),)
        run(case, "addcdiv", lambda a, v, b, c: a + quotient(v * b, c), shape, *arguments)


@pytest.mark.parametrize("name", ["Char", "Short", "Int", "Long"])
def test_minus_one_as_a_divisor(name):
    case = Case(name)
    lowest, minus_one = np.iinfo(case.dtype).min, case.dtype.type(-1)
    run(case, "div", lambda a, _: -a, (2,), np.array([lowest + 1, 5], case.dtype), minus_one)
    for function in ["fmod", "remainder"]:
        run(case, function, lambda a, _: 0 * a, (1,), np.array([lowest], case.dtype), minus_one)
    with pytest.raises(RuntimeError, match="lowest value divided by -1"):
        case("div", case.output(), case.tensor(np.array([1, lowest], case.dtype)), -1)


@pytest.mark.parametrize(("name", "op"), [("and", "and_"), ("or", "or_"), ("xor", "xor")])
def test_bits(integers, name, op):
    sides = getattr(operator, op), integers.extremes, integers.extremes
    run_pair(integers, f"bit{name}", f"cbit{name}", *sides)


@pytest.mark.parametrize("name", ["lshift", "rshift"])
def test_shifts_treat_integers_as_unsigned(integers, name):
    unsigned = f"u{integers.dtype.itemsize}"

    def reference(a, count):
        return getattr(operator, name)(a.astype(unsigned), count.astype(unsigned))

    def counts(shape):
        return integers.values(shape, 0, 8 * integers.dtype.itemsize + 2)

    run_pair(integers, name, f"c{name}", reference, integers.extremes, counts)


def test_shifts_scale_floats(floats):
    sides = floats.values, floats.values
    run_pair(floats, "lshift", "clshift", lambda a, b: a * np.exp2(b), *sides)
    run_pair(floats, "rshift", "crshift", lambda a, b: a / np.exp2(b), *sides)


def test_powers(case):
    def small(shape):
        return case.values(shape, 0, 9)

    run_pair(case, "pow", "cpow", np.power, small if case.is_floating else case.extremes, small)
    run(case, "tpow", np.power, (4, 5), case.dtype.type(3), small((4, 5)))


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 0.5, -0.5, -1, -2])
def test_common_exponents(floats, exponent):
    run(floats, "pow", np.power, (9, 8), floats.values((9, 8)), floats.dtype.type(exponent))


def test_negative_integer_powers_truncate():
    bases, exponents = np.array([[1, -1, -1, 2], [-3, -3, -2, -1]], "int32")
    run(Case("Int"), "cpow", lambda *_: [1, -1, 1, 0], (4,), bases, exponents)


FUNCTIONS = {
    **{n: getattr(np, n) for n in ["sqrt", "ceil", "floor", "trunc", "exp", "expm1", "log"]},
    **{n: getattr(np, n) for n in ["log1p", "log2", "log10", "cos", "sin", "tan"]},
    **{n: getattr(np, n) for n in ["cosh", "sinh", "tanh"]},
    **{f"a{n}": getattr(np, f"arc{n}") for n in ["cos", "sin", "tan"]},
    **{n: through_torch(getattr(torch, n)) for n in ["erf", "erfc", "erfinv", "lgamma"]},
    **{n: through_torch(getattr(torch, n)) for n in ["digamma", "sigmoid", "rsqrt", "frac"]},
    "cinv": np.reciprocal,
    "round": lambda a: np.trunc(a + np.copysign(0.5, a)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_of_floats(floats, name):
    halves = np.array([0.5, 1.5, 2.5, -0.5, 1e-20, 1 - 1e-7], floats.dtype)
    for values in [floats.extremes((6, 50)), floats.values((600,), -1, 1), halves]:
        run(floats, name, FUNCTIONS[name], values.shape, values)


def test_trigamma(floats):
    # torch's own series is good to nine digits only, so the exact values come from identities.
    known = {1: np.pi**2 / 6, 0.5: np.pi**2 / 2, -0.5: np.pi**2 / 2 + 4, 0: np.inf, np.inf: 0}
    known[31] = np.pi**2 / 6 - sum(1 / k**2 for k in range(1, 31))
    values = np.array(list(known), floats.dtype)
    run(floats, "trigamma", lambda _: list(known.values()), values.shape, values)


def test_atan2_and_lerp(floats):
    for shape in SHAPES:
        a, b = floats.values(shape), floats.values(shape)
        run(floats, "atan2", np.arctan2, shape, a, b)
        run(floats, "lerp", lambda a, b, w: a + w * (b - a), shape, a, b, floats.dtype.type(0.3))


def test_only_the_element_counts_must_agree(case):
    a, b, result = case.values((30, 40)), case.values((8, 150)), case.output()
    case("cmul", result, case.tensor(a), case.tensor(b))
    case.check(result, a * b.reshape(a.shape))


def test_an_expanded_input(case):
    row, matrix, result = case.values((1, 40)), case.values((30, 40)), case.output()
    case("cmul", result, case.tensor(row).expand(30, 40), case.tensor(matrix))
    case.check(result, row * matrix)


def test_overlapping_arguments_are_read_first(case):
    line, square = case.values((5000,)), case.values((60, 60))
    tensor = case.tensor(line)
    case("cadd", tensor[1:], tensor[:-1], 1, tensor[1:])
    case.check(tensor[1:], line[:-1] + line[1:])
    tensor = case.tensor(square)
    case("csub", tensor, tensor, 1, tensor.t())
    case.check(tensor, square - square.T)


# Sizes and strides under which several elements share an address.
REPEATING = [
    ((4, 3), (0, 1)),
    ((3, 4), (1, 0)),
    ((1100,), (0,)),
    ((3, 3), (1, 1)),
    ((3, 600), (2, 1)),
    ((2, 4, 3), (1, 0, 2)),
    ((4, 3, 2), (1, 2, 3)),
]
UPDATES = {
    "cadd": (lambda t, x: (t, t, 2, x), lambda old, x: old + 2 * x),
    "csub": (lambda t, x: (t, x, 1, t), lambda old, x: x - old),
    "addcmul": (lambda t, x: (t, t, 2, x, x), lambda old, x: old + 2 * x * x),
    "cmax": (lambda t, x: (t, t, x), max),
    "add": (lambda t, x: (t, t, 3), lambda old, x: old + 3),
}


@pytest.mark.parametrize("name", UPDATES)
@pytest.mark.parametrize(("shape", "strides"), REPEATING)
def test_an_update_accumulates_where_elements_share_an_address(case, name, shape, strides):
    arguments, update = UPDATES[name]
    expected, other = case.values((700,)).round(), case.values(shape).round()
    memory = th_compat.tensor(expected)
    case(name, *arguments(memory.as_strided(shape, strides), case.tensor(other)))
    with np.errstate(over="ignore"):
        for index in np.ndindex(shape):
            place = np.dot(index, strides)
            expected[place] = update(expected[place], other[index])
    assert memory.tolist() == expected.tolist()


def test_the_last_write_to_overlapping_windows_stays(case):
    memory, values = th_compat.tensor(case.values((5,))), case.values((3, 2))
    case("mul", memory.as_strided((3, 2), (1, 2)), case.tensor(values), 1)
    case.check(memory, values[[0, 1, 2, 1, 2], [0, 0, 0, 1, 1]])


def test_a_result_may_grow_the_storage_that_an_input_views(case):
    result = th_compat.tensor(case.values((4,)))
    before, ones = np.array(result), np.ones((50, 4), case.dtype)
    case("cadd", result, result.expand(50, 4), 1, case.tensor(ones))
    case.check(result, before + ones)


@pytest.mark.parametrize("threads", [1, 3])
def test_large_tensors(case, threads):
    previous = th_compat.get_num_threads()
    th_compat.set_num_threads(threads)
    try:
        for _ in range(3):
            a, b = case.values((301, 499)), case.values((301, 499))
            run(case, "cadd", lambda a, v, b: a + v * b, a.shape, a, case.dtype.type(2), b)
    finally:
        th_compat.set_num_threads(previous)


def test_empty_tensors_and_scalars(case):
    dtype = getattr(th_compat, case.dtype.name)
    result = case.tensor(case.values((3,)))
    case("add", result, th_compat.empty(0, dtype=dtype), 1)
    assert result.shape == (0,)
    scalar = th_compat.tensor(4, dtype=dtype)
    case("add", scalar, scalar, 1)
    assert (scalar.shape, scalar.item()) == ((), 5)


def test_unaligned_memory(floats):
    values = floats.values((700,))
    tensor = th_compat.frombuffer(
        memoryview(bytearray(b"\0" + values.tobytes()))[1:],
        dtype=getattr(th_compat, floats.dtype.name),
    )
    floats("mul", tensor, tensor, 2)
    floats.check(tensor, 2 * values)
    floats.check(floats("maxall", tensor), 2 * values.max())
