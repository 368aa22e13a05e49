"""Making tensors, in the modern ways and the legacy ones."""

import numpy as np
import pytest
import torch
from support.random_calls import DTYPES

import th_compat as th


def same(ours, theirs):
    described = [
        (str(t.dtype).split(".")[1], tuple(t.shape), repr(t.tolist())) for t in (ours, theirs)
    ]
    return described[0] == described[1]


@pytest.mark.parametrize(
    "data",
    [
        3,
        True,
        2.5,
        1j,
        [],
        [[], []],
        [True, 2],
        [1, 2.5],
        ((1, 2), [3, 4j]),
        range(3),
        [1e39, float("nan"), -0.0],
        [np.float64(1), 2.0],
        [np.int8(1), True],
        np.float16(2),
        np.arange(6).reshape(2, 3).T,
        [np.arange(2, dtype="i2"), np.arange(2, dtype="f4")],
        [torch.tensor(1), torch.tensor(2.0)],
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:Creating a tensor from a list")
def test_tensor_infers_as_torch_does(data):
    assert same(th.tensor(data), torch.tensor(data))


@pytest.mark.parametrize("name", DTYPES)
def test_tensor_casts_as_torch_does(name):
    data = [0, 1, -1, 0.1, 99.9, True]
    assert same(th.tensor(data, dtype=name), torch.tensor(data, dtype=getattr(torch, name)))


def test_tensor_copies():
    array = np.arange(3)
    made = [th.tensor(array), th.tensor(th.from_numpy(array)), th.tensor(array[::-1])]
    array[:] = 9
    assert [each.tolist() for each in made] == [[0, 1, 2], [0, 1, 2], [2, 1, 0]]
    assert th.tensor(np.array([1, 256], ">i4")).tolist() == [1, 256]
    assert th.tensor([[1, 2]], device="meta").shape == (1, 2)


def endless_list():
    nested = []
    nested.append(nested)
    return nested


@pytest.mark.parametrize(
    ("data", "dtype", "error"),
    [
        ([[1], [1, 2]], None, ValueError),
        ([[1], 2], None, TypeError),
        ([1, [2]], None, TypeError),
        ([1, [2]], th.int8, TypeError),
        (["a"], None, TypeError),
        (None, None, RuntimeError),
        ([1j], th.float32, TypeError),
        ([300], th.uint8, RuntimeError),
        ([1 << 63], None, RuntimeError),
        ([-(1 << 63) - 1], None, RuntimeError),
        ([float("nan")], th.int32, RuntimeError),
        ([10**400], th.float32, OverflowError),
        (endless_list(), None, ValueError),
    ],
)
def test_tensor_refuses(data, dtype, error):
    with pytest.raises(error):
        th.tensor(data, dtype=dtype)


@pytest.mark.parametrize(
    "bounds", [(5,), (2, 2), (5, 0, -2), (0, 1, 0.25), (2.5,), (0, 70_000), (2**62, 2**62 + 3)]
)
def test_arange(bounds):
    assert same(th.arange(*bounds), torch.arange(*bounds))


def test_arange_options():
    assert th.arange(254, 258, dtype=th.uint8).tolist() == [254, 255, 0, 1]
    assert th.arange(end=np.int8(2), dtype=th.bfloat16).tolist() == [0, 1]
    assert th.arange(10**15, device="meta").numel() == 10**15


@pytest.mark.parametrize(
    ("bounds", "dtype", "text"),
    [
        ((0, 5, 0), None, "nonzero"),
        ((5, 0), None, "inconsistent"),
        ((float("inf"),), None, "unsupported range"),
        ((1e30,), None, "too many"),
        ((0, 2, 0.5), th.int32, "zero"),
        ((2,), th.bool, "not implemented"),
    ],
)
def test_arange_refuses(bounds, dtype, text):
    with pytest.raises((RuntimeError, ValueError), match=text):
        th.arange(*bounds, dtype=dtype)


def test_filled_factories():
    assert same(th.zeros(2, 1, dtype=th.int8), torch.zeros(2, 1, dtype=torch.int8))
    assert same(th.ones((2,)), torch.ones((2,)))
    assert all(same(th.full((2,), value), torch.full((2,), value)) for value in (True, 3, 0.5, 1j))
    assert th.empty_like(th.empty(2, 3).t(), dtype=th.int8).stride() == (1, 3)


def test_a_petabyte_can_be_planned_on_meta():
    plan = th.empty(2**24, 2**24, device="meta")
    result = plan.t().contiguous().to(th.float64).fill_(1).copy_(plan)
    assert (result.untyped_storage().nbytes(), result.data_ptr()) == (2**51, 0)
    assert th.transpose_copy(plan, 0, 1, out=th.empty(0, device="meta")).shape == plan.shape


def test_an_allocation_failure_is_both_kinds_of_error():
    for kind in (RuntimeError, MemoryError):
        with pytest.raises(kind, match="not enough memory"):
            th.empty(2**60, dtype=th.uint8)


def test_more_than_64_dimensions_are_refused():
    assert th.empty([1] * 64).dim() == 64
    with pytest.raises(RuntimeError, match="at most 64"):
        th.empty([1] * 65)


@pytest.mark.parametrize("make", [th.empty, lambda size, **o: th.empty_strided(size, [1], **o)])
def test_layout_and_pinning(make):
    assert make([2], device="meta", pin_memory=True, layout=th.strided).is_meta
    for layout in (th.sparse_coo, torch.sparse_csr):
        with pytest.raises(NotImplementedError, match=r"^strided meta tensors not supported yet$"):
            make([2], device="meta", layout=layout)
    with pytest.raises(RuntimeError, match="pin_memory"):
        make([2], pin_memory=True)


def test_empty_strided_is_never_sparse():
    with pytest.raises(NotImplementedError, match="strided layout"):
        th.empty_strided([2], [1], layout=th.sparse_coo)


def test_legacy_constructors():
    blank = th.Tensor()
    assert (blank.shape, blank.stride(), blank.storage_offset()) == ((0,), (1,), 0)
    assert th.FloatTensor(2, 3).shape == th.Tensor(th.Size([2, 3])).shape == (2, 3)
    assert same(th.LongTensor([2, 3]), torch.LongTensor([2, 3]))
    assert same(th.HalfTensor(np.arange(2)), torch.tensor([0, 1], dtype=torch.half))
    storage = th.IntStorage([1, 2, 3])
    shared = th.IntTensor(th.IntTensor(storage)).fill_(7)
    assert storage.tolist() == [7, 7, 7]
    assert (shared.new().shape, shared.new(2, 1).dtype, shared.new([5]).item()) == ((0,), th.int, 5)
    assert th.empty(1, device="meta").new(3).is_meta
    with pytest.raises(TypeError, match="expected a tensor of type"):
        th.FloatTensor(shared)
    with pytest.raises(RuntimeError, match="Expected a storage of type"):
        th.FloatTensor(storage)


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_type_names(name, device):
    made = th.empty(1, dtype=name, device=device)
    expected = torch.empty(1, dtype=getattr(torch, name), device=device).type()
    assert made.type() == made.toString() == expected
    legacy = getattr(th, expected.split(".")[-1])
    assert isinstance(made, legacy) == (device == "cpu")
    assert th.zeros(1).type(expected).type() == expected
    assert th.zeros(1).type(legacy).dtype is th.zeros(1).type(made.dtype).dtype is made.dtype
    assert th.zeros(1).type_as(made).type() == expected


def test_unknown_type_name_is_refused():
    with pytest.raises(ValueError, match="invalid type"):
        th.zeros(1).type("torch.QuadTensor")


def test_subclass():
    class Image(th.Tensor):
        pass

    image = Image(2, 3).zero_()
    image.label = "cat"
    assert (type(image), type(image.t()), image.tolist()) == (Image, th.Tensor, [[0] * 3] * 2)
    assert th.t_copy(image, out=Image(0)).shape == (3, 2)
