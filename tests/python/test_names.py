"""Named dimensions."""

import pytest

import th_compat as th


def image():
    return th.zeros(1, 3, 3, names=("N", None, "W"))


@pytest.mark.parametrize(
    ("operation", "names"),
    [
        (lambda t: t.clone().detach().double().fill_(1), ("N", None, "W")),
        (lambda t: t.narrow("W", 0, 1), ("N", None, "W")),
        (lambda t: t.split(2, "W")[1], ("N", None, "W")),
        (lambda t: t.transpose("N", -1).contiguous(), ("W", None, "N")),
        (lambda t: t.select("N", 0).t(), ("W", None)),
        (lambda t: t.unbind("W")[0], ("N", None)),
        (lambda t: t[0, :, 1], (None,)),
        (lambda t: t.squeeze(), (None, "W")),
        (lambda t: t.squeeze("W"), ("N", None, "W")),
        (lambda t: t.expand(2, 1, 3, 3), (None, "N", None, "W")),
        (lambda t: t.diagonal(0, 1, 2), ("N", None)),
        (lambda t: t.rename(W="X"), ("N", None, "X")),
        (lambda t: t.rename("A", "B", "C"), ("A", "B", "C")),
        (lambda t: t.rename(None).view(9), (None,)),
        (lambda t: th.empty_like(t), ("N", None, "W")),
        (lambda t: th.empty(0).resize_as_(t), ("N", None, "W")),
        (lambda t: th.empty(1, 3, 3).copy_(t), ("N", None, "W")),
        (lambda t: t.copy_(th.zeros(3, 3, names=("H", None))), ("N", "H", "W")),
        (lambda t: th.alias_copy(t, out=th.empty(0)), ("N", None, "W")),
        (lambda t: th.ops.aten.copy(t, th.ones(3)), ("N", None, "W")),
        (lambda t: th.tensor([1], names=["A"]), ("A",)),
    ],
)
def test_names_propagate(operation, names):
    assert operation(image()).names == names


@pytest.mark.parametrize(
    ("operation", "text"),
    [
        (lambda t: t.view(9), "not supported with named"),
        (lambda t: t.permute(0, 1, 2), "not supported with named"),
        (lambda t: th.view_as_complex(t), "not supported with named"),
        (lambda t: t.set_(), "not supported with named"),
        (lambda t: th.empty(0).set_(t), "not supported with named"),
        (lambda t: t.size("C"), "Name 'C' not found"),
        (lambda t: t.resize_(9), "Cannot resize named"),
        (lambda t: th.alias_copy(th.ones(2), out=t), "Cannot resize named"),
        (lambda t: th.alias_copy(th.ones(1, 3, 3, names=["A", None, None]), out=t), "mismatch"),
        (lambda t: t.copy_(th.ones(3, names=["X"])), "broadcast dims"),
        (lambda t: t.copy_(th.ones(3, 3, names=["W", None])), "broadcast dims"),
        (lambda t: t.rename("A", "A", None), "duplicate"),
        (lambda t: t.rename("A"), "Number of names"),
        (lambda t: t.rename("A", "", None), "Invalid name"),
        (lambda t: t.rename("A", N="B"), "not both"),
    ],
)
def test_refusals_change_nothing(operation, text):
    tensor = image()
    before = repr(tensor)
    with pytest.raises(RuntimeError, match=text):
        operation(tensor)
    assert repr(tensor) == before
    assert "names=('N', None, 'W')" in before


def test_names_must_be_a_list_of_strings():
    for names in ("NC", [1, 2]):
        with pytest.raises(TypeError, match="names"):
            th.empty(1, 1, names=names)


def test_c_code_that_changes_the_rank_drops_the_names():
    tensor = image()
    th.THTensor_resize(tensor, [9])
    assert tensor.resize_(2).names == (None,)
    tensor = image()
    assert th.lib.thx_tensor_resize(th.raw.pointer(tensor), 1, [9], 0) == 0
    assert tensor.names == tensor.expand(9).names == (None,)
    assert tensor.resize_(3, 3, 1).view(9).shape == (9,)


def test_a_refused_list_of_outputs_takes_no_names():
    first, read_only = th.empty(2), th.frombuffer(bytes(8), dtype=th.float32)
    with pytest.raises(RuntimeError, match="read-only"):
        th.unbind_copy(th.zeros(2, 2, names=(None, "W")), out=[first, read_only])
    assert first.names == (None,)


def test_the_constructor_keeps_the_names_of_a_tensor():
    assert th.Tensor(th.empty(2, names=("N",))).names == ("N",)


def test_names_do_not_return_with_the_old_rank():
    tensor = th.empty(2, 3, names=("H", "W"))
    th.THTensor_resize(tensor, [9])
    th.THTensor_resize(tensor, [3, 3])
    assert tensor.names == (None, None)
