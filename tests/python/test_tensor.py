"""A tensor's elements, indexing, text and lifetime."""

import copy
import gc
import operator
import weakref

import numpy as np
import pytest
import torch

import th_compat as th


def grid(*shape):
    return th.arange(int(np.prod(shape))).view(shape)


@pytest.mark.parametrize(
    "key",
    [
        1,
        -1,
        np.int8(1),
        (..., 0),
        (None, 1, ..., None),
        slice(1, 10**30),
        (0, slice(None, None, 2)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("value", [7, 2.9, np.float32(3), th.tensor(4), th.tensor([[[[5]]]]), [6]])
def test_indexing_and_assignment_match_numpy(key, value):
    tensor, array = grid(2, 3, 4), np.arange(24).reshape(2, 3, 4)
    assert tensor[key].tolist() == array[key].tolist()
    tensor[key], array[key] = value, np.asarray(value).item()
    assert tensor.tolist() == array.tolist()


@pytest.mark.parametrize("key", [True, [0], 1.5, "a", np.array([0]), np.True_, th.tensor([0]), 2])
def test_other_indices_are_refused(key):
    with pytest.raises(IndexError):
        grid(2)[key]


def test_iteration_and_conversion():
    assert [row.tolist() for row in grid(2, 2)] == [[0, 1], [2, 3]]
    one = th.tensor([[3]])
    assert (int(one), float(one), complex(one), bool(one), operator.index(one)) == (3, 3, 3, 1, 3)
    assert (f"{th.tensor(1.5):.2f}", f"{one}") == ("1.50", "tensor([[3]])")
    assert (len(one), one.ndim, one.T.shape, one.is_cuda) == (1, 2, (1, 1), False)
    assert (one.is_floating_point(), one.cfloat().is_complex()) == (False, True)
    assert one.expand_as(grid(2, 2)).tolist() == [[3, 3], [3, 3]]
    assert grid(4).view_as(grid(2, 2)).stride() == (2, 1)


@pytest.mark.parametrize(
    ("convert", "shape", "error"),
    [
        (len, (), TypeError),
        (iter, (), TypeError),
        (bool, (2,), RuntimeError),
        (bool, (0,), RuntimeError),
        (float, (2,), ValueError),
        (operator.index, (), TypeError),
        (th.Tensor.item, (2,), RuntimeError),
    ],
)
def test_conversion_is_refused(convert, shape, error):
    with pytest.raises(error):
        convert(th.zeros(shape))


def test_meta_has_no_values():
    ghost = th.empty(1, device="meta")
    for read in (ghost.item, ghost.tolist, ghost.cpu, lambda: th.zeros(1).fill_(ghost[0])):
        with pytest.raises(RuntimeError, match="meta"):
            read()


def test_equality_is_by_element():
    assert (grid(3) == 1).tolist() == [False, True, False]
    assert (grid(2).bfloat16() != th.zeros(2)).tolist() == [False, True]
    assert grid(3)[1] == 1
    assert grid(2) != None  # noqa: E711
    assert len({grid(1), grid(1)}) == 2


@pytest.mark.parametrize(
    ("dtype", "accepted", "refused"),
    [
        ("uint8", [255, -255, 254.5], [256, -256, -0.5, float("nan")]),
        ("int8", [127, -128, True], [128, -129, float("inf"), 1j]),
        ("int64", [2**63 - 1, -(2**63), 1e18], [2**63, 1e19]),
        ("float16", [65504, float("-inf"), 1 + 0j], [1e5, 100_000]),
        ("float32", [2**63, np.float64(0.1)], [1e39, 1j]),
        ("complex64", [1 + 2j], [1e39j]),
        ("bool", [300, 1j, 0.0], []),
    ],
)
def test_fill_checks_the_range_as_torch_does(dtype, accepted, refused):
    ours, theirs = th.zeros(2, dtype=dtype), torch.zeros(2, dtype=getattr(torch, dtype))
    for value in accepted:
        assert ours.fill_(value).tolist() == theirs.fill_(value).tolist()
    for value in refused:
        for tensor in (ours, theirs, ours.to("meta")):
            with pytest.raises(RuntimeError, match="without overflow"):
                tensor.fill_(value)


def test_arguments_of_the_wrong_type_are_refused():
    tensor = grid(2)
    for call in (tensor.fill_, tensor.copy_, tensor.resize_as_, tensor.set_, th.view_as_real):
        for value in ("1", np.zeros(2), torch.zeros(2)):
            with pytest.raises(TypeError):
                call(value)
    for call in (lambda: tensor.set_(grid(2), 0), lambda: tensor.to(th.int8, th.int8)):
        with pytest.raises(TypeError):
            call()
    assert tensor.tolist() == [0, 1]


def test_losing_imaginary_parts_warns_first():
    target = th.zeros(1)
    with pytest.warns(UserWarning, match="imaginary"):
        assert th.tensor([2 + 1j]).float().tolist() == [2]
    with pytest.warns(UserWarning, match="imaginary"):
        assert target.copy_(th.tensor([2 + 1j])).tolist() == [2]


def test_to():
    tensor = grid(2)
    assert tensor.to() is tensor.to("cpu", th.int64, False) is tensor.to(tensor) is tensor.cpu()
    assert tensor.to(th.int64, False, True) is not tensor
    assert tensor.to(None, th.int8).dtype is th.int8
    assert tensor.copy_(5).tolist() == [5, 5]


@pytest.mark.parametrize(
    "make",
    [
        lambda m: m.tensor(1.5),
        lambda m: m.tensor([[1, -20], [3, 4]], dtype=m.int8),
        lambda m: m.tensor([1e-8, 1, float("nan")]),
        lambda m: m.tensor([1.0, 20.0, float("inf")]),
        lambda m: m.tensor([True, False]),
        lambda m: m.tensor([1 - 2j, 3 + 4j]),
        lambda m: m.arange(40),
        lambda m: m.arange(8).view(2, 2, 2),
        lambda m: m.arange(2000),
        lambda m: m.arange(2000).view(40, 50),
        lambda m: m.empty(0),
        lambda m: m.empty(0, 3, dtype=m.int64),
        lambda m: m.empty(2, 3, device="meta", dtype=m.half),
        lambda m: m.sparse_coo_tensor([[0, 1], [1, 0]], [1.0, 2.0], (2, 2)),
    ],
)
@pytest.mark.filterwarnings("ignore:Sparse invariant")
def test_repr_is_torchs(make):
    assert repr(make(th)) == repr(make(torch)).replace("torch.", "th_compat.")


def test_repr_never_raises_or_hangs():
    tensor = grid(4)
    tensor.untyped_storage().resize_(0)
    assert repr(tensor) == "tensor(..., size=(4,), dtype=th_compat.int64)"
    assert repr(th.zeros(1).expand([2] * 40)).startswith("tensor(..., size=(2, 2")


def test_autograd_calls_raise():
    tensor = th.zeros(1)
    for text, call in [
        ("grad", lambda: tensor.grad),
        ("backward", tensor.backward),
        ("set_type", lambda: tensor.set_data(tensor)),
    ]:
        with pytest.raises(RuntimeError, match=f"^{text} is not implemented for Tensor$"):
            call()


def test_detach_and_copy_are_aliases():
    tensor = grid(2)
    for alias in (tensor.detach(), copy.copy(tensor)):
        assert alias is not tensor
        assert alias.untyped_storage() is tensor.untyped_storage()


def test_maybe_zero_dim():
    tensor = grid(3)[2:]
    assert tensor.maybe_zero_dim(False).shape == (1,)
    assert (tensor.maybe_zero_dim(True).shape, tensor.tolist()) == ((), 2)
    assert grid(1, 1).maybe_zero_dim(True).shape == (1, 1)


def test_release_resources():
    array = np.zeros(3)
    alive, tensor = weakref.ref(array), th.from_numpy(array)
    del array
    tensor.release_resources()
    assert (alive(), tensor.has_storage(), tensor.shape) == (None, False, (3,))
    for use in (tensor.tolist, tensor.untyped_storage, tensor.numpy):
        with pytest.raises(RuntimeError, match="storage"):
            use()
    assert tensor.resize_(2).fill_(1).tolist() == [1, 1]
    ghost = th.empty(0, device="meta")
    ghost.release_resources()
    assert ghost.untyped_storage().device.type == "meta"


def test_a_finalizer_in_a_cycle_cannot_reach_freed_memory():
    outcomes = []

    class Holder:
        def __del__(self):
            outcomes.append(self.storage.tolist())
            try:
                outcomes.append(self.tensor.tolist())
            except RuntimeError:
                outcomes.append([0, 1])

    tensor = th.tensor([0, 1], dtype=th.uint8)
    storage = tensor.untyped_storage()
    holder = Holder()
    holder.tensor, holder.storage, holder.cycle = tensor, storage, holder
    del tensor, storage, holder
    gc.collect()
    assert outcomes == [[0, 1], [0, 1]]


def test_views_as_functions():
    assert th.narrow(grid(4), 0, 1, length=2).tolist() == [1, 2]
    assert th.t(input=grid(1, 2)).shape == (2, 1)
    assert th.clone(th.sparse_coo_tensor([[0]], [1])).is_sparse
    with pytest.raises(TypeError, match="input must be"):
        th.squeeze(np.zeros(1))
