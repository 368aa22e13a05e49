"""Pickling, deep copies, and pickles that are damaged or too new."""

import copy
import pickle
import sys
from pathlib import Path

import pytest
from support.random_calls import DTYPES

import th_compat as th
from th_compat import _pickle

# Written by the first release, with protocol 0. Every later release must read it.
FIXTURE = Path(__file__).parent / "data" / "format_1.pickle"


def sample():
    base = th.arange(6, dtype=th.int16).view(2, 3)
    return {
        "base": base,
        "column": base[:, 1],
        "storage": base.storage(),
        "named": th.tensor([1.5], names=["N"]),
        "meta": th.empty_strided((2, 3), (1, 2), device="meta"),
        "sparse": th.sparse_coo_tensor([[0, 2]], [1j, 2j], [3]),
        "values": (th.bfloat16, th.device("cuda:1"), th.Size([2]), th.channels_last, th.strided),
    }


COPIERS = {
    "fixture": lambda _: pickle.loads(FIXTURE.read_bytes()),
    "deepcopy": copy.deepcopy,
    **{
        f"protocol {protocol}": lambda value, p=protocol: pickle.loads(pickle.dumps(value, p))
        for protocol in (0, 2, pickle.HIGHEST_PROTOCOL)
    },
}


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_copies_are_equal_joined_and_independent(copier):
    original = sample()
    copied = copier(original)
    assert repr(copied) == repr(original)
    assert (copied["meta"].stride(), copied["column"].storage_offset()) == ((1, 2), 1)
    copied["column"].fill_(9)
    assert copied["storage"].tolist() == copied["base"].view(6).tolist() == [0, 9, 2, 3, 9, 5]
    assert original["base"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert copied["base"].resize_(100).shape == (100,)


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 2), (2,)])
def test_every_dtype(name, shape):
    tensor = th.ones(shape, dtype=name)
    assert repr(pickle.loads(pickle.dumps(tensor))) == repr(tensor)


def test_a_tensor_that_does_not_fit_is_not_saved():
    tensor = th.arange(4)
    tensor.untyped_storage().resize_(8)
    with pytest.raises(RuntimeError, match="storage"):
        pickle.dumps(tensor)


def test_every_truncation_is_refused():
    data = pickle.dumps(sample())
    for length in range(len(data)):
        with pytest.raises((pickle.UnpicklingError, EOFError)):
            pickle.loads(data[:length])


class Forged:
    def __init__(self, loader, *fields):
        self.reduced = loader, fields

    def __reduce__(self):
        return self.reduced


def storage(device="cpu", nbytes=8, order=sys.byteorder, data=bytes(8)):
    return Forged(_pickle.load_storage, 1, device, nbytes, order, data)


def tensor(**changes):
    fields = {"storage": storage(), "dtype": "int16", "offset": 0, "size": (4,), "stride": (1,)}
    return Forged(_pickle.load_tensor, 1, *(fields | {"names": None} | changes).values())


def test_the_forgeries_start_from_a_valid_pickle():
    assert pickle.loads(pickle.dumps(tensor())).tolist() == [0] * 4


@pytest.mark.parametrize(
    ("forged", "text"),
    [
        (Forged(_pickle.load_tensor, 2, "any", "fields"), "newer th_compat"),
        (Forged(_pickle.load_storage), "version None"),
        (Forged(_pickle.load_storage, 1, "cpu"), "missing"),
        (storage(nbytes=9), "9 bytes comes with 8"),
        (storage(data=None), "comes with NoneType"),
        (storage(device="meta", nbytes=-1, data=None), "negative"),
        (storage(device="tpu"), "Invalid device"),
        (storage(order="middle"), "byte order"),
        (tensor(size=(5,)), "out of bounds"),
        (tensor(offset=1), "out of bounds"),
        (tensor(offset=-1), "offset"),
        (tensor(offset=1 << 70), "64 bits"),
        (tensor(stride=(1 << 62,)), "overflow"),
        (tensor(stride=(-1,), offset=3), "do not suit"),
        (tensor(stride=()), "do not suit"),
        (tensor(size=(-1,)), "negative"),
        (tensor(size=(1,) * 65), "64"),
        (tensor(dtype="int64"), "out of bounds"),
        (tensor(dtype=None), "dtype"),
        (tensor(names=("A", "B")), "names"),
        (tensor(storage=bytes(8)), "expected a storage"),
        (Forged(_pickle.load_typed_storage, 1, storage(), "int128"), "dtype"),
        (Forged(_pickle.load_sparse, 1, th.tensor([[5]]), th.ones(1), (2,), False), "index 5"),
    ],
)
def test_inconsistent_and_newer_pickles_are_refused(forged, text):
    data = pickle.dumps(forged)
    with pytest.raises(pickle.UnpicklingError, match=text):
        pickle.loads(data)


class Labelled(th.Tensor):
    def __init__(self, *args):
        self.label = "new"


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_a_subclass_keeps_its_class_and_attributes(duplicate):
    original = Labelled(th.arange(3))
    original.label = "changed"
    result = duplicate(original)
    assert (type(result), result.label, result.tolist()) == (Labelled, "changed", [0, 1, 2])
    assert result.is_set_to(original) == (duplicate is copy.copy)
