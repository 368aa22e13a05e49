"""Untyped and typed storages."""

import copy

import pytest

import th_compat as th


def test_untyped_storage_is_bytes():
    storage = th.UntypedStorage(b"\x01\x02\x03")
    storage[0], storage[1:] = 9, 4
    assert (list(storage), storage[-1], storage[:2].tolist()) == ([9, 4, 4], 4, [9, 4])
    assert (len(storage), storage.element_size(), storage.resizable()) == (3, 1, True)
    assert storage.resize_(100).tolist()[:3] == [9, 4, 4]
    assert storage.untyped() is storage
    with pytest.raises(IndexError):
        storage[100]


def test_typed_storage_counts_elements():
    tensor = th.tensor([1.0, 2.0, 3.0])
    storage = tensor.storage()
    assert (type(storage), storage.dtype, storage.size()) == (th.FloatStorage, th.float32, 3)
    assert storage.untyped() is tensor.untyped_storage()
    assert {storage} == {tensor.untyped_storage()}
    assert storage.data_ptr() == tensor.data_ptr() == tensor[1:].data_ptr() - 4
    assert storage.copy_(th.LongStorage([4, 5, 6])).resize_(4).nbytes() == 16
    assert tensor.tolist() == [4, 5, 6]
    assert th.DoubleStorage(2).fill_(0.5).tolist() == [0.5, 0.5]


def test_copies_are_independent():
    storage = th.ShortStorage([1, 2])
    copies = [storage.clone(), copy.copy(storage), copy.deepcopy(storage)]
    storage.fill_(0)
    assert [(type(each), each.tolist()) for each in copies] == [(th.ShortStorage, [1, 2])] * 3


def test_repr():
    assert repr(th.IntStorage([1, 2])) == " 1\n 2\n[th_compat.IntStorage(device=cpu) of size 2]"
    ghost = th.UntypedStorage(2**50, device="meta")
    assert repr(ghost) == f"...\n[th_compat.UntypedStorage(device=meta) of size {2**50}]"


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: th.UntypedStorage(-1), RuntimeError),
        (lambda: th.FloatStorage(2**62), ValueError),
        (lambda: th.FloatStorage([[1]]), TypeError),
        (lambda: th.FloatStorage(2).resize_(-1), RuntimeError),
        (lambda: th.FloatStorage(2).copy_(th.FloatStorage(1)), RuntimeError),
        (lambda: th.FloatStorage(2).copy_([1, 2]), TypeError),
        (lambda: th.frombuffer(b"ab", dtype=th.uint8).untyped_storage().fill_(0), RuntimeError),
    ],
)
def test_bad_calls(call, error):
    with pytest.raises(error):
        call()


def test_a_slice_views_and_pins_its_storage():
    storage = th.UntypedStorage([1, 2, 3])
    part = storage[1:].fill_(7)
    assert (storage.tolist(), part.resizable(), len(storage[3:])) == ([1, 7, 7], False, 0)
    with pytest.raises(BufferError):
        storage.resize_(100)
    del part
    assert len(storage.resize_(100)) == 100
    assert len(th.UntypedStorage(9, device="meta")[2:]) == 7
