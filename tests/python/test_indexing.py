"""Basic indexing and assignment, beside torch."""

import itertools

import numpy as np
import pytest
import torch

import th_compat as th

ITEMS = [0, -1, 2, -4, np.int8(1), None, ..., slice(None), slice(1, None, 2), slice(-9, 2**70)]
KEYS = [
    key
    for count in range(4)
    for key in itertools.product(ITEMS, repeat=count)
    if sum(item is ... for item in key) < 2
]


def outcome(tensor, key):
    try:
        view = tensor[key]
    except IndexError as error:
        return str(error) if tensor.dim() else IndexError
    return tuple(view.shape), view.stride(), view.storage_offset()


@pytest.mark.filterwarnings("ignore:Truncating")
@pytest.mark.parametrize("shape", [(), (3,), (2, 0), (2, 3, 4)])
def test_every_short_key_gives_the_view_or_the_message_of_torch(shape):
    ours, theirs = th.empty(shape), torch.empty(shape)
    for key in KEYS:
        assert outcome(ours, key) == outcome(theirs, key), key


@pytest.mark.parametrize("item", [2**70, -(2**70), True, 1.0, th.tensor(1, dtype=th.uint8)])
def test_huge_indices_and_masks_are_refused(item):
    with pytest.raises(IndexError):
        th.empty(2, 3)[:, item]


def test_integers_drop_their_names():
    image = th.empty(2, 3, 4, names=("C", "H", "W"))
    assert (image[0].names, image[..., 0].names) == (("H", "W"), ("C", "H"))
    assert (image[:, 1, :2].names, image[0, 0, 0].names) == (("C", "W"), ())
    with pytest.raises(RuntimeError, match="named tensors"):
        image[None]


def test_an_index_that_shrinks_the_tensor_cannot_reach_outside_it():
    tensor = th.zeros(4, 4)

    class Shrinker:
        def __index__(self):
            tensor.resize_(1).untyped_storage().resize_(4)
            return 3

    with pytest.raises(RuntimeError, match="needs 64 bytes"):
        tensor[3, Shrinker()].tolist()


def test_a_row_can_be_assigned_to_every_row():
    grid = th.arange(6).view(3, 2)
    grid[:] = grid[1]
    assert grid.tolist() == [[2, 3]] * 3


def test_membership_and_deletion():
    grid = th.arange(6).view(3, 2)
    assert (4 in grid, 6 in grid, "4" in grid) == (True, False, False)
    with pytest.raises(TypeError, match="deleting"):
        del grid[0]
