"""`out=`, and the operator registry."""

import warnings

import numpy as np
import pytest
import torch

import th_compat as th

aten = th.ops.aten


def state(tensor):
    return tensor.shape, tensor.stride(), tensor.untyped_storage().tolist()


def read_only(count):
    array = np.zeros(count, np.int64)
    array.flags.writeable = False
    return th.from_numpy(array)


@pytest.mark.parametrize(
    ("last", "text"),
    [
        (lambda: th.zeros(2), "dtype"),
        (lambda: th.zeros(2, dtype=th.int64, device="meta"), "device"),
        (lambda: th.from_numpy(np.zeros(1, np.int64)), "not resizable"),
        (lambda: read_only(2), "read-only"),
        (lambda: th.tensor([0]).expand(2), "more than one element"),
    ],
)
@pytest.mark.filterwarnings("ignore:An output")
def test_one_bad_output_leaves_all_as_they_were(last, text):
    outs = [th.tensor([7, 8]), th.tensor([[9]]), last()]
    before = [state(out) for out in outs[:2]]
    with pytest.raises(RuntimeError, match=text):
        th.unbind_copy(th.arange(6).view(3, 2), out=outs)
    assert [state(out) for out in outs[:2]] == before


def test_a_warning_raised_as_an_error_changes_nothing():
    out = th.tensor([5])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match="was resized"):
            th.alias_copy(th.arange(3), out=out)
    assert out.tolist() == [5]


def test_the_warning_points_at_the_caller():
    with pytest.warns(UserWarning) as caught:
        th.alias_copy(th.arange(3), out=th.tensor([5]))
    assert [warning.filename for warning in caught] == [__file__]


def test_outputs_that_overlap_the_input_get_a_snapshot():
    base = th.arange(5)
    th.view_copy(base[:4], (4,), out=base[1:])
    assert base.tolist() == [0, 0, 1, 2, 3]
    rows = th.arange(4).view(2, 2)
    th.unbind_copy(rows, out=[rows[1], rows[0]])
    assert rows.tolist() == [[2, 3], [0, 1]]


def test_a_refused_out_undoes_the_growth_of_a_source():
    storage = th.UntypedStorage(4)
    with pytest.raises(RuntimeError, match="dtype"):
        aten.set(th.empty(0), storage, 0, [8], out=th.empty(0, dtype=th.int8))
    assert storage.nbytes() == 4


@pytest.mark.parametrize("name", ["view", "expand", "permute"])
def test_a_shape_given_as_a_tuple(name):
    source, shape = th.arange(4).view(2, 2), (1, 0) if name == "permute" else (2, 2)
    out = th.zeros(2, 2, dtype=th.int64)
    assert getattr(th, f"{name}_copy")(source, shape, out=out) is out
    assert out.tolist() == getattr(source, name)(shape).tolist()
    with pytest.raises((RuntimeError, IndexError)):
        getattr(th, f"{name}_copy")(source, (3, 3), out=out)


def test_keywords_and_wrong_types():
    source = th.arange(4)
    assert th.slice_copy(input=source, start=1, step=2).tolist() == [1, 3]
    assert th.view_copy(source, dtype=th.int32).shape == (8,)
    for call in (
        lambda: th.alias_copy([1]),
        lambda: th.alias_copy(source, out=[source]),
        lambda: th.unbind_copy(source, out=source),
    ):
        with pytest.raises(TypeError):
            call()


@pytest.mark.parametrize("name", sorted(vars(aten)))
def test_schemas_are_torchs(name):
    ours, theirs = getattr(aten, name), getattr(torch.ops.aten, name)
    shared = set(ours.overloads()) & set(theirs.overloads())
    assert all("source_Tensor_storage_offset" in each for each in set(ours.overloads()) - shared)
    for overload in shared:
        expected = str(getattr(theirs, overload)._schema).replace("SymInt", "int")
        assert getattr(ours, overload).schema == expected
        assert expected in ours.schema
        assert expected in repr(ours)


def test_overloads_check_their_arguments():
    tensor = th.zeros(2, 1)
    assert aten.resize_.default(self=tensor, size=[1, 2]) is tensor
    assert aten.squeeze.dim(tensor, 0).shape == (2,)
    assert aten.empty([2], dtype=th.int8, device="meta").type() == "torch.meta.CharTensor"
    assert aten.fill(tensor, np.float32(2)).tolist() == [[2, 2]]
    assert aten.clone(tensor, out=th.empty(0)).shape == (1, 2)
    for args, kwargs in [((tensor, [0]), {}), ((tensor,), {}), ((tensor, 0), {"dim": 0})]:
        with pytest.raises(RuntimeError, match=r"none of these schemas:\n  aten::squeeze.dim\("):
            aten.squeeze.dim(*args, **kwargs)
