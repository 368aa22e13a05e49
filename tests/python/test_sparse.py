"""Sparse COO tensors."""

import copy
import pickle

import pytest
import torch
from support.random_calls import DTYPES

import th_compat as th

pytestmark = pytest.mark.filterwarnings("ignore:Sparse invariant")

INDICES, VALUES = [[1, 0, 1], [2, 0, 2]], [[1, 2], [3, 4], [5, 0]]


@pytest.mark.parametrize("name", DTYPES)
def test_duplicates_add_up_as_in_torch(name):
    ours = th.sparse_coo_tensor(INDICES, VALUES, dtype=name)
    theirs = torch.sparse_coo_tensor(INDICES, VALUES, dtype=getattr(torch, name))
    assert (ours.shape, ours.type(), ours.numel()) == (theirs.shape, theirs.type(), theirs.numel())
    assert ours.to_dense().tolist() == theirs.to_dense().tolist()
    assert ours.coalesce().indices().tolist() == theirs.coalesce().indices().tolist()
    assert ours.coalesce().coalesce().values().tolist() == theirs.coalesce().values().tolist()


def test_unusual_shapes():
    blank = th.empty(2, 3, layout=th.sparse_coo)
    assert (blank.sparse_dim(), blank._nnz(), blank.to_dense().tolist()) == (2, 0, [[0] * 3] * 2)
    no_dims = th.sparse_coo_tensor(th.empty(0, 2, dtype=th.int64), [1, 2])
    assert no_dims.to_dense().tolist() == no_dims.coalesce().values().item() == 3
    assert th.sparse_coo_tensor([[1]], 5).to_dense().tolist() == [0, 5]
    dense = th.zeros(2)
    assert (dense.to_dense() is dense, dense.sparse_dim(), dense.dense_dim()) == (True, 0, 1)


def test_there_is_no_storage():
    sparse = th.sparse_coo_tensor(INDICES, VALUES)
    assert (sparse.has_storage(), sparse.is_contiguous(), sparse.size(-1)) == (False, False, 2)
    for use in (
        sparse.untyped_storage,
        sparse.tolist,
        lambda: sparse[0],
        sparse.numpy,
        lambda: sparse.resize_(2),
        lambda: sparse.resize_as_(th.zeros(2)),
        lambda: sparse.to("meta"),
        lambda: th.zeros(2).copy_(sparse),
        lambda: th.raw.pointer(sparse),
        lambda: th.THTensor_free(sparse),
    ):
        with pytest.raises(NotImplementedError):
            use()
    assert th.empty(0).resize_as_(sparse, memory_format=th.preserve_format).shape == (2, 3, 2)


def test_copies():
    values = th.tensor(VALUES)
    sparse = th.sparse_coo_tensor(INDICES, values)
    dense = sparse.to_dense().tolist()
    copies = [sparse.clone(), sparse.double(), copy.deepcopy(sparse)]
    copies.append(pickle.loads(pickle.dumps(sparse)))
    values.zero_()
    assert [each.to_dense().tolist() for each in copies] == [dense] * 4
    assert sparse.long().detach()._values().tolist() == [[0, 0]] * 3


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: th.sparse_coo_tensor([0], [1]), "sparse_dim x nnz"),
        (lambda: th.sparse_coo_tensor([[0]], [1, 2]), "same nnz"),
        (lambda: th.sparse_coo_tensor([[2]], [1], [2]), "found index 2"),
        (lambda: th.sparse_coo_tensor([[-1]], [1], [2]), "found index -1"),
        (lambda: th.sparse_coo_tensor([[0]], [1], [2, 2]), "does not suit"),
        (lambda: th.sparse_coo_tensor([[0]], [1], [-1]), "negative"),
        (lambda: th.sparse_coo_tensor([[1, 0]], [1, 2], is_coalesced=True), "not sorted"),
        (lambda: th.sparse_coo_tensor(INDICES, VALUES).values(), "uncoalesced"),
        (lambda: th.sparse_coo_tensor([[0]], [1]).clone(memory_format=th.channels_last), "format"),
        (lambda: th.empty(2, layout=th.sparse_coo, names=["N"]), "names"),
    ],
)
def test_bad_calls(call, text):
    with pytest.raises(RuntimeError, match=text):
        call()


def test_indices_changed_afterwards_are_checked_again():
    indices = th.tensor([[0]])
    sparse = th.sparse_coo_tensor(indices, [1], [2])
    indices.fill_(-1)
    with pytest.raises(RuntimeError, match="found index -1"):
        sparse.to_dense()
