"""Random streams. NumPy's RandomState is the same Mersenne Twister, seeded in the same way."""

import ctypes
import math

import numpy as np
import pytest
from support.math_calls import Case, library, long_storage

import th_compat

SEED = 2017
SHAPE = (30, 50)


@pytest.fixture
def generator():
    made = library().THGenerator_new()
    library().THRandom_manualSeed(made, SEED)
    yield made
    library().THGenerator_free(made)


def bits(count=1500):
    return np.frombuffer(np.random.RandomState(SEED).bytes(4 * count), "<u4").astype("int64")


def units(count=1500):
    return bits(count) / 2**32


def normals():
    angle, radius = 2 * np.pi * units()[::2], np.sqrt(-2 * np.log(1 - units()[1::2]))
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()


FLOATING = {
    "uniform": ((-2, 3), lambda: units() * 5 - 2),
    "normal": ((1, 2), lambda: 1 + 2 * normals()),
    "logNormal": ((1, 0.5), lambda: np.exp(1 + 0.5 * normals())),
    "exponential": ((4,), lambda: -np.log(1 - units()) / 4),
    "cauchy": ((1, 2), lambda: 1 + 2 * np.tan(np.pi * (units() - 0.5))),
}
INTEGRAL = {
    "geometric": ((0.7,), lambda: (np.log(1 - units()) / np.log(0.7)).astype(int) + 1),
    "bernoulli": ((0.3,), lambda: units() <= 0.3),
}
BOUNDED = {
    "clampedRandom": ((5, 100), lambda: 5 + bits() % 95),
    "cappedRandom": ((100,), lambda: bits() % 100),
}


def check_fill(case, generator, name, parameters, reference):
    tensor = case.tensor(case.values(SHAPE))
    case(name, tensor, generator, *parameters)
    case.check(tensor, reference().reshape(SHAPE))


@pytest.mark.parametrize("name", [*FLOATING, *INTEGRAL, "random"])
def test_single_numbers(generator, name):
    parameters, reference = (FLOATING | INTEGRAL | {"random": ((), bits)})[name]
    draw = getattr(library(), f"THRandom_{name}")
    Case("Double").check([draw(generator, *parameters) for _ in range(1500)], reference())


@pytest.mark.parametrize("name", FLOATING)
def test_floating_fills(floats, generator, name):
    check_fill(floats, generator, name, *FLOATING[name])


@pytest.mark.parametrize("name", INTEGRAL | BOUNDED)
def test_integral_fills(case, generator, name):
    check_fill(case, generator, name, *(INTEGRAL | BOUNDED)[name])


def test_random_stays_within_the_type(case, generator):
    exact = 2 ** (np.finfo(case.dtype).nmant + 1) if case.is_floating else np.iinfo(case.dtype).max
    check_fill(case, generator, "random", (), lambda: bits() % (min(exact, 2**32) + 1))


def test_wide_integers_use_two_words(generator):
    first, second, third, fourth = map(int, bits(4))
    assert library().THRandom_random64(generator) == first << 32 | second
    tensor = th_compat.tensor([0])
    Case("Long")("cappedRandom", tensor, generator, 2**62)
    assert tensor.item() == (third << 32 | fourth) % 2**62


@pytest.mark.parametrize(("name", "reference"), [("rand", units), ("randn", normals)])
def test_sized_fills(floats, generator, name, reference):
    result = floats.output(SHAPE)
    with long_storage(SHAPE) as size:
        floats(name, result, generator, size)
    floats.check(result, reference().reshape(SHAPE))


@pytest.mark.parametrize("name", ["Float", "Double"])
def test_bernoulli_with_a_chance_for_each_element(case, generator, name):
    chances = Case(name).values(SHAPE, 0, 1)
    given = (case.tensor(chances),)
    check_fill(
        case, generator, f"bernoulli_{name}Tensor", given, lambda: units() <= chances.ravel()
    )


def test_bernoulli_in_place(floats, generator):
    chances = floats.values(1500, 0, 1)
    tensor = floats.tensor(chances)
    floats("bernoulli_Tensor", tensor, generator, tensor)
    floats.check(tensor, units() <= chances)


@pytest.mark.parametrize("name", ["means", "stddevs", "means_stddevs"])
def test_normal_with_tensor_parameters(floats, generator, name):
    mean = floats.values(SHAPE) if "means" in name else 2
    spread = floats.values(SHAPE, 1, 2) if "stddevs" in name else 3
    given = [floats.tensor(p) if np.ndim(p) else p for p in [mean, spread]]
    result = floats.output(SHAPE)
    floats(f"normal_{name}", result, generator, *given)
    floats.check(result, mean + spread * normals().reshape(SHAPE))


def test_randperm(case, generator):
    expected, result = list(range(100)), case.output((100,))
    for place, word in enumerate(bits(99)):
        other = place + word % (100 - place)
        expected[place], expected[other] = expected[other], expected[place]
    case("randperm", result, generator, 100)
    case.check(result, expected)


@pytest.mark.parametrize("replacement", [0, 1])
@pytest.mark.parametrize("shape", [(40,), (3, 40)])
def test_multinomial(floats, generator, replacement, shape):
    weights, result = floats.values(shape, -1, 3).clip(0), floats.output(dtype="int64")
    floats("multinomial", result, generator, floats.tensor(weights), 20, replacement)
    expected, draws = [], iter(units())
    for row in np.atleast_2d(weights).astype("float64"):
        for _ in range(20):
            expected.append(np.searchsorted(row.cumsum() / row.sum(), next(draws)))
            row[expected[-1]] *= replacement
    floats.check(result, np.reshape(expected, (*shape[:-1], 20)))


def test_the_alias_method_keeps_the_distribution(floats, generator):
    weights = np.array([5, 0, 1, 2, 8, 0.5], floats.dtype)
    aliases, chances = floats.output(dtype="int64"), floats.output()
    floats("multinomialAliasSetup", floats.tensor(weights), aliases, chances)
    table, kept = np.array(aliases), np.array(chances)
    floats.check((kept + np.bincount(table, 1 - kept, 6)) / 6, weights / weights.sum())
    samples, slots = floats.tensor(np.zeros(750, "int64")), (units()[::2] * 6).astype(int)
    floats("multinomialAliasDraw", samples, generator, aliases, chances)
    floats.check(samples, np.where(units()[1::2] < kept[slots], slots, table[slots]))


def test_state_is_saved_copied_and_reset(generator):
    lib, state = library(), th_compat.empty(0, dtype=th_compat.uint8)
    lib.THRandom_normal(generator, 0, 1)  # leaves the second of a pair waiting
    lib.THByteTensor_getRNGState(generator, state)
    other = lib.THGenerator_new()
    lib.THGenerator_copy(other, generator)
    assert lib.THRandom_seed(generator) == lib.THRandom_initialSeed(generator) != SEED
    lib.THByteTensor_setRNGState(generator, state)
    for each in [generator, other]:
        assert lib.THGenerator_isValid(each)
        assert [lib.THRandom_normal(each, 0, 1) for _ in range(4)] == pytest.approx(normals()[1:5])
    lib.THGenerator_free(other)
    lib.THRandom_manualSeed(generator, SEED)
    assert lib.THRandom_normal(generator, 0, 1) == pytest.approx(normals()[0])


def test_logarithms():
    lib = library()
    zero = ctypes.c_double.in_dll(ctypes.CDLL(th_compat.library_path()), "THLogZero").value
    for a, b in [(3, 1), (1, 3), (2, 2), (0, -50), (5, zero), (-math.inf, -math.inf)]:
        assert lib.THLogAdd(a, b) == pytest.approx(np.logaddexp(a, b))
    assert lib.THLogSub(math.log(5), math.log(3)) == pytest.approx(math.log(2))
    assert (lib.THLogSub(1, 1), lib.THLogSub(1, zero)) == (zero, 1)
    assert [lib.THExpMinusApprox(x) for x in [2, 13]] == [math.exp(-2), 0]
