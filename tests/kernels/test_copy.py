"""copy_, fill_ and casts, against torch."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import th_compat

INTEGERS = ["uint8", "int8", "int16", "int32", "int64"]
DTYPES = [*INTEGERS, "bool", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
SEEDED = settings(derandomize=True, deadline=None, max_examples=300, database=None)

pytestmark = pytest.mark.filterwarnings("ignore:Casting complex values")


def twin(tensor):
    """The same view of a copy of the same storage, as a th_compat tensor."""
    raw = torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).numpy()
    dtype = getattr(th_compat, str(tensor.dtype).removeprefix("torch."))
    base = th_compat.from_numpy(raw).clone().view(dtype)
    return base.as_strided(tuple(tensor.shape), tensor.stride(), tensor.storage_offset())


def assert_same_storage(ours, theirs):
    """Compares the gaps between the elements too."""
    count = theirs.untyped_storage().nbytes() // theirs.element_size()
    actual = torch.from_dlpack(ours.as_strided((count,), (1,), 0))
    expected = theirs.as_strided((count,), (1,), 0)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def small_values(count, dtype):
    values = np.random.default_rng(count).integers(0, 128, count)
    return torch.from_numpy(values).to(getattr(torch, dtype))


@st.composite
def shapes(draw, limit=20_000):
    shape = []
    for _ in range(draw(st.integers(0, 4))):
        size = draw(st.sampled_from([1, 2, 3, 4, 5, 8, 17, 33, 70, 131]))
        shape.append(min(size, limit // math.prod(shape)))
    return shape


@st.composite
def views(draw, shape):
    """A tensor whose dimensions lie in any order, with gaps and an offset."""
    strides, step = [0] * len(shape), draw(st.sampled_from([1, 1, 1, 2]))
    for dim in draw(st.permutations(range(len(shape)))):
        strides[dim] = step
        step = step * shape[dim] + draw(st.sampled_from([0, 0, 1]))
    offset = draw(st.integers(0, 3))
    dtype = draw(st.one_of(st.sampled_from(["float32", "uint8"]), st.sampled_from(DTYPES)))
    return small_values(offset + step, dtype).as_strided(shape, strides, offset)


@SEEDED
@given(st.data(), shapes())
def test_copy_between_any_layouts(data, shape):
    tail = shape[data.draw(st.sampled_from([0, 0, 0, 1, 2])) :]
    source = data.draw(views([data.draw(st.sampled_from([n, n, n, 1])) for n in tail]))
    target = data.draw(views(shape))
    assert_same_storage(twin(target).copy_(twin(source)), target.copy_(source))


@SEEDED
@given(shapes().flatmap(views), st.integers(0, 127))
def test_fill_of_any_layout(target, value):
    assert_same_storage(twin(target).fill_(value), target.fill_(value))


def edge_values(dtype):
    random = np.random.default_rng(0)
    if dtype in INTEGERS:
        values = random.integers(-(2**63), 2**63, 2000) >> random.integers(0, 64, 2000)
        return torch.from_numpy(values).to(getattr(torch, dtype))
    edges = [0.0, math.inf, math.nan, 65519.9, 65520, 2**-25, 1 + 2**-11 + 2**-40, 1 + 2**-8]
    scattered = random.uniform(1, 2, 2000) * 2.0 ** random.integers(-30, 66, 2000)
    real = torch.tensor([*edges, *scattered, 1e300, 1e-300], dtype=torch.float64)
    real = torch.cat([real, -real])
    values = torch.complex(real, real.roll(1)) if "complex" in dtype else real
    return values.to(getattr(torch, dtype))


@pytest.mark.parametrize(("source_dtype", "dtype"), list(itertools.product(DTYPES, repeat=2)))
def test_cast_matches_torch_wherever_c_defines_it(source_dtype, dtype):
    source = edge_values(source_dtype)
    if dtype in INTEGERS and source_dtype not in INTEGERS:
        limits, real = np.iinfo(dtype), source.to(torch.float64)
        source = source[(real > limits.min - 1.0) & (real < limits.max + 1.0)]
    assert_same_storage(
        twin(source).to(getattr(th_compat, dtype)), source.to(getattr(torch, dtype))
    )


@st.composite
def windows(draw, shape):
    """Arguments for as_strided, within 64 elements."""
    return shape, [draw(st.integers(0, 4)) for _ in shape], draw(st.integers(0, 4))


def outcome(lib, device, target, source):
    base = lib.arange(64).to(device)
    try:
        base.as_strided(*target).copy_(base.as_strided(*source))
    except RuntimeError as error:
        return base, str(error)
    return base, None


@SEEDED
@given(st.data(), st.lists(st.integers(0, 3), max_size=3))
def test_overlap_is_refused_as_by_torch_or_copied_from_a_snapshot(data, shape):
    target = data.draw(windows(shape))
    source = data.draw(windows([data.draw(st.sampled_from([n, n, n, 1, 2])) for n in shape]))
    base, error = outcome(th_compat, "cpu", target, source)
    assert error == outcome(torch, "cpu", target, source)[1]
    assert error == outcome(th_compat, "meta", target, source)[1]

    allowed = {}  # for each place, the values that may be written to it
    if error is None:
        places, values = torch.broadcast_tensors(
            torch.arange(64).as_strided(*target), torch.arange(64).as_strided(*source)
        )
        for place, value in zip(places.flatten().tolist(), values.flatten().tolist(), strict=True):
            allowed.setdefault(place, set()).add(value)
    for place, value in enumerate(base.tolist()):
        assert value in allowed.get(place, {place})


@pytest.fixture(params=[1, 3])
def threads(request):
    before = th_compat.get_num_threads()
    th_compat.set_num_threads(request.param)
    yield
    th_compat.set_num_threads(before)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((2051, 2053), (0, 1)),
        ((2064, 2053), (1, 0)),
        ((3, 3, 701, 703), (0, 2, 3, 1)),
        ((3, 701, 703, 3), (0, 3, 1, 2)),
    ],
)
def test_copies_large_enough_to_stream(shape, axes, dtype):
    source = small_values(math.prod(shape), "float32").view(shape).permute(axes)
    target = torch.zeros(source.numel() + 2, dtype=getattr(torch, dtype))[1:-1].view(source.shape)
    assert_same_storage(twin(target).copy_(twin(source)), target.copy_(source))


@pytest.mark.parametrize(
    ("setting", "expected"), [("3", 3), ("5,2", 5), ("0", 1), ("many", 1), ("", 1)]
)
def test_default_threads_follow_omp_num_threads_or_the_affinity(setting, expected):
    script = (
        "import os, th_compat; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "print(th_compat.get_num_threads())"
    )
    environment = {**os.environ, "OMP_NUM_THREADS": setting}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=environment)) == expected
