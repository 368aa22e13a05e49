"""Builds old_project/ under `th-compat exec`, then uses it in this process, which is plain."""

import itertools
import json
import os
import subprocess
import sys

import pytest
import torch


@pytest.fixture(scope="module")
def build(build_project):
    return build_project("old_project", "old_ops")


@pytest.fixture
def ops(build):
    return build[0]


def test_exec_says_what_it_changed(build):
    assert "th-compat exec: C++ extension: raised -std=c++11 to C++" in build[1]


def test_the_module_needs_nothing_of_th_compat(ops):
    dynamic = subprocess.check_output(["readelf", "-d", ops.__file__], text=True)
    assert "libc10.so" in dynamic
    assert "libTH" not in dynamic
    assert "th_compat/lib" not in dynamic


def test_a_state_that_is_only_declared_can_be_read(ops):
    assert ops.has_state()


@pytest.mark.parametrize("dtype", [torch.half, torch.double, torch.uint8, torch.long])
def test_dispatch_on_a_type(ops, dtype):
    result = ops.twice(torch.tensor([1, 3], dtype=dtype))
    assert (result.tolist(), result.dtype) == ([2, 6], dtype)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (torch.ones(4)[::2], "x must be contiguous"),
        (torch.ones(2, 2), r"invalid argument 1: expected a vector, got 2 dimensions at .*ops.cpp"),
        (torch.ones(0), "x is empty"),
        (torch.ones(13), r"ops.cpp:\d+: 13 != 13. That is unlucky"),
        (torch.ones(100), r"Assertion `x.numel\(\) < 100' failed"),
    ],
)
def test_checks_raise(ops, x, message):
    with pytest.raises(RuntimeError, match=message):
        ops.twice(x)


def test_old_factories(ops):
    made = ops.factories(torch.tensor([1.0, 2.0]).double())
    assert [each.tolist() for each in made] == [
        *([0, 0], [1, 1], [7], [[1, 0], [0, 1]], [1, 3, 5], [0, 0.5, 1]),
        *([[1, 1]], [], [5, 6], [4]),
    ]
    assert [each.dtype for each in made] == [torch.double, torch.long, *[torch.double] * 8]


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bool])
def test_masks(ops, dtype):
    results = ops.masked(torch.tensor([1.0, 2, 3]), torch.tensor([0, 1, 1], dtype=dtype))
    expected = [[2, 3], [2, 3], [1, 9, 9], [1, 1, 1], [1, -1, -2], [1, -1, -2]]
    assert [each.tolist() for each in results] == expected


def test_other_masks_are_still_refused(ops):
    with pytest.raises(RuntimeError, match=r"(?i)bool"):
        ops.masked(torch.ones(3), torch.ones(3))


CHANGED = """
import json, torch, old_ops
results = old_ops.changed(torch.tensor([7, -7]), torch.tensor([[1.0, 2], [3, 4]]).t())
values, strides = results[:9], [x.stride() for x in results[9:]]
print(json.dumps([f"{x.tolist()} {x.dtype}" for x in values] + strides))
"""
TODAY = [
    *["[3.5, -3.5] torch.float32"] * 2,
    "[2.799999952316284, -2.799999952316284] torch.float32",
    "[10.5, -10.5] torch.float32",
    "[[0.5, 1.5], [1.0, 2.0]] torch.float32",
    *("[True, False] torch.bool", "[False, False] torch.bool"),
    *("[2, -7] torch.int64", "[3] torch.int64"),
    *[[1, 2]] * 4,
]
# By the last release that gave them, and their place. The same operators gave them in Python.
THEN = {
    "1.5": {0: "[3, -3] torch.int64", 1: "[3, -3] torch.int64", 8: "[3.0] torch.float32"},
    "1.4": {9: [2, 1], 10: [2, 1], 11: [2, 1]},
    "1.2": {2: "[3, -3] torch.int64", 3: "[7, -7] torch.int64", 6: "[True, False] torch.bool"},
    "1.1": {5: "[2, 0] torch.uint8", 6: "[1, 0] torch.uint8"},
}


def test_without_a_release_operators_have_todays_meaning(ops):
    results = ops.changed(torch.tensor([7, -7]), torch.ones(2, 2).t())
    assert (results[0].tolist(), results[5].dtype) == ([3.5, -3.5], torch.bool)


def test_operators_have_the_meaning_of_the_programs_release(ops):
    def start(release):
        environment = {**os.environ, "TH_COMPAT_TORCH": release}
        folder, command = os.path.dirname(ops.__file__), [sys.executable, "-c", CHANGED]
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)

    expected = dict(enumerate(TODAY))
    for release, process in [(each, start(each)) for each in ("1.10", *THEN)]:
        expected.update(THEN.get(release, {}))
        assert json.loads(process.communicate()[0]) == list(expected.values()), release


def stored(matrix, trans="n"):
    """Return the matrix in column-major order, with a spare row of 99s, and its ld."""
    columns = matrix if trans == "t" else matrix.T
    return torch.nn.functional.pad(columns, (0, 1), value=99).contiguous(), columns.size(1) + 1


def numbers(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randint(-9, 9, shape, generator=generator).float()


@pytest.mark.parametrize(("transa", "transb"), list(itertools.product("nt", repeat=2)))
@pytest.mark.parametrize(("m", "n", "k"), [(2, 3, 4), (1, 3, 4), (2, 1, 4), (2, 3, 1), (2, 3, 0)])
def test_gemm(ops, transa, transb, m, n, k):
    a, b, c = numbers(m, k), numbers(k, n), numbers(m, n)
    result, ldc = stored(c)
    ops.gemm(transa, transb, m, n, k, 2, *stored(a, transa), *stored(b, transb), 3, result, ldc)
    assert torch.equal(result, stored(2 * a @ b + 3 * c)[0])


def test_gemm_with_beta_0_ignores_what_was_there_and_autocast(ops):
    a, result = torch.tensor([1.001]), torch.tensor([torch.nan])
    with torch.autocast("cpu"):
        ops.gemm("n", "n", 1, 1, 1, 1, a, 0, a, 0, 0, result, 0)  # as in TH, ld is not needed
    assert torch.equal(result, a * a)


@pytest.mark.parametrize(
    ("trans", "m", "lda", "message"),
    [("n", 2, 1, "lda should be at least"), ("x", 2, 2, "trans must"), ("n", -1, 2, "negative")],
)
def test_gemm_refuses_bad_arguments(ops, trans, m, lda, message):
    a, result = torch.ones(4), torch.zeros(4)
    with pytest.raises(RuntimeError, match=message):
        ops.gemm(trans, "n", m, 2, 2, 1, a, lda, a, 2, 0, result, 2)
    assert not result.any()


@pytest.mark.parametrize("trans", "nt")
def test_gemv(ops, trans):
    a = numbers(2, 3).double()
    applied = a.T if trans == "t" else a
    x, y = numbers(applied.size(1), 2).double(), numbers(applied.size(0), 3).double()
    expected = y.clone()
    expected[:, 0] = 2 * applied @ x[:, 0] + 3 * y[:, 0]
    ops.gemv(trans, 2, 3, 2, *stored(a), x, 2, 3, y, 3)
    assert torch.equal(y, expected)


def test_strided_batches(ops):
    a, b, c = numbers(5, 4, 2), numbers(3, 4), torch.empty(5, 3, 2)
    ops.gemm_strided(a, b, c)
    assert torch.equal(c, b @ a)


def test_vector_routines(ops):
    assert ops.vector_routines() == [3, 6, 3 * 16 + 6 * 32, 3, 6, 7, 6, 12, 7]
