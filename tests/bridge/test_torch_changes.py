"""What C does to a torch tensor shows on the caller's object."""

import gc
import weakref

import numpy as np
import pytest
import torch

import th_compat
from th_compat._bridge import _torch


def test_an_empty_output_grows_its_own_storage_again_and_again(probe):
    output = torch.ones(1).new()
    storage = output.untyped_storage()
    for rows in (2, 500, 3):
        probe.resize(output, rows, 3, rows)
        assert torch.equal(output, torch.full((rows, 3), float(rows)))
        assert output.data_ptr() == storage.data_ptr()
    assert output.resize_(10_000).shape == (10_000,)


def test_views_follow_a_storage_that_moves(probe):
    base = torch.zeros(4)
    view = base[:2]
    probe.resize(base, 1000, 100, 3)
    assert view.tolist() == [3, 3]


def test_a_view_of_another_dtype_follows_within_the_call(probe):
    floats = torch.zeros(2)
    assert probe.grow_then_read(floats, floats.view(torch.int32), 1_000_000) == 0x3F800000


def test_new_strides_and_offset(probe):
    tensor = torch.arange(8.0).view(4, 2)[1:]
    expected = tensor.t().clone()
    probe.transpose(tensor)
    assert torch.equal(tensor, expected)


def test_set_shares_the_other_arguments_storage(probe):
    tensor, source = torch.zeros(2), torch.arange(6.0)[2:]
    probe.set(tensor, source)
    assert tensor.is_set_to(source)


def test_set_to_nothing(probe):
    tensor = torch.ones(3)
    probe.detach(tensor)
    assert (tensor.shape, tensor.untyped_storage().nbytes()) == ((0,), 0)


def test_memory_made_by_c_is_adopted(probe):
    tensor = torch.zeros(2)
    probe.set_to_new(tensor, 3)
    assert tensor.tolist() == [0, 1, 2]
    with pytest.raises(torch.FatalError, match="not resizable"):
        probe.resize(tensor, 9, 9, 0)


def test_a_change_is_written_back_after_an_error(probe):
    output = torch.empty(0)
    with pytest.raises(torch.FatalError, match="failed after the resize"):
        probe.resize_then_fail(output, 3)
    assert output.tolist() == [[7, 7, 7]]


def test_an_unchanged_tensor_is_left_alone(probe):
    leaf = torch.ones(2, 3, requires_grad=True)
    hidden = leaf.exp()
    probe.resize_and_restore(hidden)
    assert hidden._version == 0
    hidden.sum().backward()
    assert torch.equal(leaf.grad, hidden)


def test_a_tensor_that_requires_grad_keeps_its_shape(probe):
    leaf, other = torch.ones(2, requires_grad=True), torch.empty(0)
    with pytest.raises(torch.FatalError, match=r"argument 1 .* requires grad"):
        probe.resize(leaf, 3, 3, 1)
    assert leaf.shape == (2,)
    probe.add(leaf, leaf, other)
    assert not other.requires_grad


def test_an_inference_tensor_is_resized_outside_its_mode(probe):
    with torch.inference_mode():
        output = torch.empty(0)
    probe.resize(output, 2, 2, 1)
    assert output.shape == (2, 2)


def exported():
    tensor = torch.zeros(4)
    tensor.numpy()
    return tensor


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.zeros(4).share_memory_(),
        lambda: torch.from_numpy(np.zeros(4, np.float32)),
        lambda: torch.from_dlpack(np.zeros(4, np.float32)),
        lambda: torch.frombuffer(bytearray(16), dtype=torch.float32),
        exported,
    ],
)
def test_a_fixed_storage_refuses_to_grow(probe, make):
    tensor = make()
    with pytest.raises(torch.FatalError, match="not resizable"):
        probe.resize(tensor, 100, 10, 1)
    assert tensor.tolist() == [0] * 4
    probe.resize(tensor, 2, 2, 1)
    assert tensor.tolist() == [[1, 1], [1, 1]]


def test_torchs_own_failure_to_grow_is_raised_as_it_was(probe):
    tensor = torch.zeros(4)
    with pytest.raises(RuntimeError, match="allocate") as caught:
        probe.resize(tensor, 2**29, 2**30, 1)
    assert not isinstance(caught.value, th_compat.THError)
    assert tensor.tolist() == [0] * 4


def test_an_interrupt_in_a_callback_does_not_unwind_through_c(probe, monkeypatch):
    def interrupt(owner, nbytes):
        raise KeyboardInterrupt

    monkeypatch.setattr(_torch.LIBRARY, "grow", interrupt)
    with pytest.raises(KeyboardInterrupt):
        probe.resize(torch.empty(1), 2, 2, 1)


def test_a_negative_stride_is_refused(probe):
    tensor = torch.arange(3.0)
    with pytest.raises(torch.FatalError, match="argument 1 cannot take the change"):
        probe.reverse(tensor)
    assert tensor.tolist() == [0, 1, 2]


def test_a_storage_never_shrinks_under_a_tensor(probe):
    tensor = torch.arange(1000.0)
    probe.shrink_storage_of(tensor)
    assert tensor.untyped_storage().nbytes() == 4000
    assert tensor[-1] == 999


@pytest.mark.filterwarnings("ignore:TypedStorage")
def test_storages_are_arguments_too(probe):
    typed, untyped = torch.FloatStorage(1), torch.UntypedStorage(0)
    for count in (5, 2, 0):
        probe.resize_storage(typed, count, 4)
        probe.resize_storage(untyped, count, 4)
        assert (typed.tolist(), untyped.nbytes()) == ([4] * count, 4 * count)
    with pytest.raises(TypeError, match="THIntStorage"):
        probe.resize_storage(torch.IntStorage(1), 1, 0)
    with pytest.raises(torch.FatalError, match="not resizable"):
        probe.resize_storage(exported().untyped_storage(), 1, 0)
    with pytest.raises(torch.FatalError, match="cannot swap"):
        probe.swap_storage(typed)


# ---- Results ----


@pytest.mark.filterwarnings("ignore:TypedStorage")
def test_results_are_torch_objects(probe):
    assert torch.equal(probe.doubled(torch.ones(2, 2)), torch.full((2, 2), 2.0))
    assert torch.equal(probe.make(3), torch.arange(3.0))
    assert probe.make(0).shape == (0,)
    assert probe.nothing() is None
    storage = probe.make_storage(2)
    assert (storage.dtype, storage.tolist()) == (torch.float32, [3, 3])


def test_a_returned_view_is_on_the_callers_storage(probe):
    matrix = torch.zeros(3, 2)
    assert probe.row(matrix, 1).is_set_to(matrix[1])


@pytest.mark.parametrize("retain", [0, 1])
def test_a_returned_argument_is_the_callers_object(probe, retain):
    tensor = torch.ones(2)
    assert probe.identity(tensor, retain) is tensor


# ---- Retained tensors ----


def test_a_retained_tensor_keeps_its_memory_until_it_is_released(probe):
    tensor = torch.ones(1000)
    alive = weakref.ref(tensor.untyped_storage())
    probe.keep(tensor)
    del tensor
    gc.collect()
    assert probe.kept_sum() == probe.kept_sum() == 1000
    probe.release()
    assert alive() is None


def test_a_retained_tensor_follows_memory_that_python_moves(probe):
    tensor = torch.ones(4)
    probe.keep(tensor)
    assert probe.kept_sum() == 4
    tensor.resize_(1_000_000).fill_(2)
    assert probe.kept_sum() == 8
    tensor.share_memory_().fill_(3)
    assert probe.kept_sum() == 12


def test_a_retained_tensor_refuses_memory_that_python_took_away(probe):
    tensor = torch.ones(4)
    probe.keep(tensor)
    tensor.untyped_storage().resize_(0)
    with pytest.raises(torch.FatalError, match="storage"):
        probe.kept_sum()


def test_memory_that_only_c_had_is_followed_again_once_it_comes_back(probe):
    probe.keep(torch.ones(4))
    assert probe.kept_sum() == 4
    probe.kept_view().resize_(1_000_000).fill_(5)
    assert probe.kept_sum() == 20


@pytest.mark.parametrize("name", ["kept_resize", "kept_resize_on_thread"])
def test_c_grows_a_retained_tensor_in_a_later_call(probe, name):
    tensor = torch.ones(2)
    probe.keep(tensor)
    getattr(probe, name)(100_000)
    assert (tensor.tolist(), probe.kept_sum()) == ([2, 2], 200_000)


def test_leaked_tensors_are_counted_and_few_are_looked_at_in_a_call(run_script):
    run_script("""
        import torch, th_compat.ffi, bridge_probe as probe

        class Watched(torch.UntypedStorage):
            def nbytes(self):
                questions.append(self)
                return super().nbytes()

        questions, alive = [], [torch.ones(1) for _ in range(500)]
        for tensor in alive:
            tensor.untyped_storage().__class__ = Watched
            probe.leak(tensor)
        assert th_compat.ffi.count_retained() == 500
        questions.clear()
        probe.nothing()
        assert 0 < len(questions) <= 8
    """)


def test_a_tensor_retained_before_many_leaks_still_follows_its_memory(run_script):
    run_script("""
        import torch, bridge_probe as probe

        kept = torch.ones(4)
        probe.keep(kept)
        uses = [lambda: probe.kept_field() * 4, probe.kept_sum, lambda: probe.kept_first() * 4]
        for value, use in enumerate(uses * 2, 2):
            for _ in range(50):
                probe.leak(torch.ones(1))
            kept.resize_(value * 1_000_000).fill_(value)
            assert use() == 4 * value
    """)


def test_the_data_field_of_an_old_loan_follows_every_kind_of_move(run_script):
    run_script("""
        import torch, bridge_probe as probe

        moves = [
            lambda x: x.share_memory_(),
            lambda x: torch.ones(100_000, out=x.resize_(0)),
            lambda x: x.untyped_storage().resize_(400_000),
        ]
        for value, move in enumerate(moves * 2, 2):
            kept = torch.ones(4)
            probe.keep(kept)
            if value > 4:  # only C has it for a while
                del kept
            for _ in range(50):
                probe.leak(torch.ones(1))
            if value > 4:
                kept = probe.kept_view()
                for _ in range(50):
                    probe.leak(torch.ones(1))
            move(kept)
            kept.fill_(value)
            assert probe.kept_field() == value
    """)
