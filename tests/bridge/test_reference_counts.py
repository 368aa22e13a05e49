"""No extra free or retain of an argument, or of its storage, does any harm."""

import gc
import weakref

import numpy as np
import pytest
import torch

import th_compat
from th_compat.raw import lib, pointer

MAKERS = [torch.ones, th_compat.ones, lambda count: np.ones(count, np.float32)]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("changes", [(-1, 0), (-5, 0), (0, -1), (0, -5), (-2, -2)])
def test_extra_frees(probe, make, changes):
    tensor = make(4)
    view = tensor[1:]
    for _ in range(20):
        probe.miscount(tensor, *changes)
    del tensor
    gc.collect()
    assert view.tolist() == [5, 5, 5]


def test_our_objects_keep_exact_counts(probe):
    tensor = th_compat.ones(4)
    storage = tensor.storage()
    probe.miscount(tensor, -3, -3)
    probe.free_storage(storage)
    probe.borrow_storage(tensor)
    assert lib.thx_tensor_use_count(pointer(tensor)) == 1
    assert lib.thx_storage_use_count(pointer(storage)) == 2
    probe.miscount(tensor, 2, 2)
    probe.miscount(tensor, -3, -3)
    assert lib.thx_tensor_use_count(pointer(tensor)) == 1
    assert lib.thx_storage_use_count(pointer(storage)) == 2


def test_a_freed_argument_is_let_go_like_any_other(probe):
    tensor = torch.ones(4)
    alive = weakref.ref(tensor.untyped_storage())
    probe.miscount(tensor, -1, -1)
    del tensor
    assert alive() is None


def test_extra_retains_only_leak(run_script):
    run_script("""
        import torch, th_compat.ffi, bridge_probe as probe

        tensor = torch.ones(4)
        for changes in [(1, 0), (0, 1), (1, -2), (-2, 1)] * 3:
            probe.miscount(tensor, *changes)
            assert tensor.resize_(2 * len(tensor))[:4].tolist() == [5] * 4
        assert th_compat.ffi.count_retained() == 1
    """)
