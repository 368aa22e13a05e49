"""Dtypes, devices, shapes and formats, in each of their spellings."""

import copy
import pickle

import numpy as np
import pytest
import torch
from support.random_calls import DTYPES

import th_compat as th
from th_compat._tensor.dtype import promote


@pytest.mark.parametrize("name", DTYPES)
def test_dtype_has_the_properties_of_torchs(name):
    ours, theirs = getattr(th, name), getattr(torch, name)
    for field in ("itemsize", "is_floating_point", "is_complex", "is_signed"):
        assert getattr(ours, field) == getattr(theirs, field)
    for spelling in (ours, theirs, name, str(theirs), str(ours)):
        assert th.empty(0, dtype=spelling).dtype is ours
    for other in DTYPES:
        expected = str(torch.promote_types(theirs, getattr(torch, other))).split(".")[1]
        assert promote(ours, getattr(th, other)) is getattr(th, expected)


@pytest.mark.parametrize(
    ("spelling", "dtype"),
    [
        (float, th.double),
        (int, th.long),
        (bool, th.bool),
        (complex, th.cdouble),
        (np.float16, th.half),
        (np.dtype("i2"), th.short),
        (np.bool_, th.bool),
        ("float", th.float),
    ],
)
def test_dtype_spellings(spelling, dtype):
    assert th.empty(1, dtype=spelling).dtype is dtype
    assert th.zeros(1).to(spelling).dtype is dtype


@pytest.mark.parametrize("spelling", [np.uint16, np.dtype(">f4"), "real", str, 5, torch.complex32])
def test_unknown_dtype_is_refused(spelling):
    with pytest.raises(TypeError, match="not a supported dtype"):
        th.empty(1, dtype=spelling)


@pytest.mark.parametrize("spelling", ["meta", "meta:0", th.device("meta"), torch.device("meta")])
def test_device_spellings(spelling):
    assert th.empty(1, device=spelling).device == th.device("meta")


def test_device_fields():
    gpu = th.device("cuda", 1)
    assert (gpu.type, gpu.index, str(gpu)) == ("cuda", 1, "cuda:1")
    assert repr(gpu) == repr(torch.device("cuda:1"))
    assert {gpu} == {th.device(1), th.device("cuda:1"), th.device(gpu)}
    assert th.device("cpu") != "cpu"


@pytest.mark.parametrize("args", [("gpu",), ("cuda:x",), ("cuda:0", 1), ("cuda", -1), (1 << 40,)])
def test_bad_device_is_refused(args):
    with pytest.raises(RuntimeError, match="device"):
        th.device(*args)


def test_wrong_kinds_of_value_are_refused():
    for options in ({"device": 1.5}, {"device": []}, {"memory_format": "C"}, {"layout": "dense"}):
        with pytest.raises(TypeError):
            th.empty(1, **options)
    for kind in (th.dtype, th.memory_format, th.layout):
        with pytest.raises(TypeError, match="cannot be created"):
            kind()


def test_torchs_formats_and_layouts_are_understood():
    made = th.empty(2, 3, 4, 5, memory_format=torch.channels_last, layout=torch.strided)
    assert made.stride() == (60, 1, 15, 3)
    assert made.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    "args",
    [
        (2, 3),
        ([2, 3],),
        (th.Size([2, 3]),),
        (torch.Size([2, 3]),),
        (range(2, 4),),
        (np.array([2, 3]),),
        (np.int8(2), np.array(3)),
        (th.tensor(2), 3),
    ],
)
def test_shape_spellings(args):
    assert th.empty(*args).shape == th.empty(0).resize_(*args).shape == (2, 3)
    assert th.empty(6).view(*args).shape == th.empty(6).reshape(*args).shape == (2, 3)
    assert th.empty(1).expand(*args).shape == (2, 3)


@pytest.mark.parametrize("size", [2.0, "2", None, True, (2, np.float32(1)), [[2]], 1 << 64, {2}])
def test_a_shape_that_is_not_integers_is_refused(size):
    with pytest.raises(TypeError):
        th.empty(size)


def test_integer_arguments_are_never_truncated():
    vector = th.arange(4)
    for start in (1.0, np.float32(1.5), True, "1"):
        with pytest.raises(TypeError):
            vector.narrow(0, start, 1)
    with pytest.raises(ValueError, match="64 bits"):
        vector.narrow(0, 1 << 64, 1)


def test_size():
    shape = th.empty(2, 3, 4).shape
    assert (shape.numel(), shape[1:].numel(), (shape + (5,)).numel()) == (24, 12, 120)  # noqa: RUF005
    assert repr(shape[-1:]) == "th_compat.Size([4])"
    assert [type(size) for size in th.Size(np.array([1, 2]))] == [int, int]


@pytest.mark.parametrize("value", [th.bool, th.half, th.channels_last, th.sparse_coo])
def test_constants_keep_their_identity(value):
    assert pickle.loads(pickle.dumps(value)) is copy.deepcopy(value) is value


def test_devices_and_sizes_pickle():
    values = [th.device("cuda:1"), th.Size([1, 2])]
    assert repr(pickle.loads(pickle.dumps(values))) == repr(values)
