"""Matrix products, THBlas and THVector against NumPy. test_blas_choice.py runs these again with
each source of BLAS."""

import numpy as np
import pytest
from support.math_calls import pointer

SIZES = [(1, 1, 1), (3, 1, 4), (1, 5, 6), (6, 5, 1), (5, 7, 3), (70, 33, 130)]
SCALES = [(0, 1), (1, 1), (2, 3), (2, 0)]


def whole(case, shape):
    """Whole numbers, whose products are exact in any order."""
    return np.round(case.values(shape))


def products(m, k, n):
    return [
        ("addmm", (m, n), (m, k), (k, n), np.matmul),
        ("addmv", (m,), (m, k), (k,), np.matmul),
        ("addr", (m, n), (m,), (n,), np.outer),
        ("baddbmm", (3, m, n), (3, m, k), (3, k, n), np.matmul),
        ("addbmm", (m, n), (3, m, k), (3, k, n), lambda a, b: (a @ b).sum(0, a.dtype)),
    ]


@pytest.mark.parametrize("size", SIZES)
def test_products(case, size):
    for name, *shapes, multiply in products(*size):
        for beta, alpha in SCALES:
            base, a, b = (whole(case, shape) for shape in shapes)
            tensor = case.tensor(base)
            for result in [case.output(base.shape), tensor]:
                case(name, result, beta, tensor, alpha, case.tensor(a), case.tensor(b))
                case.check(result, beta * base + alpha * multiply(a, b))


def test_a_beta_of_zero_ignores_nan(floats):
    for name, shape, left, right, multiply in products(5, 7, 3):
        a, b = whole(floats, left), whole(floats, right)
        result = floats.tensor(np.full(shape, np.nan, floats.dtype))
        floats(name, result, 0, result, 1, floats.tensor(a), floats.tensor(b))
        floats.check(result, multiply(a, b))


def test_an_infinity_stays_in_its_row(floats):
    a, b, result = np.ones((5, 40), floats.dtype), np.ones((40, 3), floats.dtype), floats.output()
    a[2, 20] = np.inf
    floats("addmm", result, 0, floats.tensor(a[:, :3]), 1, floats.tensor(a), floats.tensor(b))
    floats.check(result, a @ b)


def test_aliased_and_expanded_factors(case):
    square, row = whole(case, (70, 70)), whole(case, (1, 70))
    tensor = case.tensor(square)
    case("addmm", tensor, 1, tensor, 1, tensor, tensor.t())
    case.check(tensor, square + square @ square.T)
    case("addmm", tensor, 0, tensor, 1, case.tensor(row).expand(70, 70), case.tensor(square))
    case.check(tensor, row.repeat(70, 0) @ square)


def test_cross(case):
    for shape, dim in [((3,), 0), ((400, 3), 1), ((2, 3, 3), 2), ((2, 3, 3), -1)]:
        a, b = whole(case, shape), whole(case, shape)
        tensor = case.tensor(a)
        case("cross", tensor, tensor, case.tensor(b), dim)
        case.check(tensor, np.cross(a, b, axis=abs(dim)))


def test_match(case):
    a, b, result = whole(case, (30, 2, 3)), whole(case, (20, 6)), case.output((30, 20))
    case("match", result, case.tensor(a), case.tensor(b), 2)
    case.check(result, 2 * ((a.reshape(30, 1, 6) - b) ** 2).sum(2, case.dtype))


def column_major(case, rows, columns, flag="n"):
    """A matrix as BLAS stores it, with a gap after each column, and its leading dimension."""
    height, width = (rows, columns) if flag == "n" else (columns, rows)
    matrix = whole(case, (width, height + 2)).T[:height]
    return (matrix if flag == "n" else matrix.T), height + 2


@pytest.mark.parametrize("flags", ["nn", "nt", "tn", "tt"])
def test_blas_gemm(case, flags):
    for m, k, n in [*SIZES, (2, 0, 3), (0, 2, 3)]:
        a, lda = column_major(case, m, k, flags[0])
        b, ldb = column_major(case, k, n, flags[1])
        c, ldc = column_major(case, m, n)
        expected = 2 * c + 3 * (a @ b)
        arrays = pointer(a), lda, pointer(b), ldb, 2, pointer(c), ldc
        case("gemm", *map(ord, flags), m, n, k, 3, *arrays, family="Blas")
        case.check(c, expected)


@pytest.mark.parametrize("step", [1, 3])
def test_blas_gemv_and_ger(case, step):
    for m, n, _ in SIZES:
        a, lda = column_major(case, m, n)
        x, y = whole(case, n * step)[::step], whole(case, m * step)[::step]
        for flag, matrix, given, result in [("n", a, x, y), ("t", a.T, y, x)]:
            expected = 2 * result + 3 * (matrix @ given)
            arrays = pointer(a), lda, pointer(given), step, 2, pointer(result), step
            case("gemv", ord(flag), m, n, 3, *arrays, family="Blas")
            case.check(result, expected)
        expected = a + 2 * np.outer(y, x)
        case("ger", m, n, 2, pointer(y), step, pointer(x), step, pointer(a), lda, family="Blas")
        case.check(a, expected)


@pytest.mark.parametrize("n", [0, 1, 5, 1300])
def test_blas_vectors(case, n):
    x, y = whole(case, 2 * n)[::2], whole(case, n)
    old_x, old_y, both = x.copy(), y.copy(), (pointer(x), 2, pointer(y), 1)
    case.check(case("dot", n, *both, family="Blas"), x @ y)
    case("swap", n, *both, family="Blas")
    case.check([x, y], [old_y, old_x])
    case("axpy", n, 3, *both, family="Blas")
    case.check(y, old_x + 3 * old_y)
    case("copy", n, *both, family="Blas")
    case.check(y, old_y)
    for factor in [2, 0]:
        case("scal", n, factor, pointer(x), 2, family="Blas")
        case.check(x, factor * old_y)


@pytest.mark.parametrize("n", [0, 1, 37, 5000])
def test_vectors(case, n):
    x, y = 6 * whole(case, n), np.round(case.values(n, 1, 3))
    for name, arguments, expected in [
        ("fill", [7], np.full(n, 7)),
        ("copy", [x], x),
        ("adds", [x, 3], x + 3),
        ("muls", [x, 2], x * 2),
        ("divs", [x, 3], x // 3),
        ("cadd", [x, y, 2], x + 2 * y),
        ("cmul", [x, y], x * y),
        ("cdiv", [x, y], x // y),
    ]:
        out = np.zeros(n + 1, case.dtype)
        given = [pointer(a) if isinstance(a, np.ndarray) else a for a in arguments]
        case(name, pointer(out), *given, n, family="Vector")
        case.check(out, np.append(expected, 0))
