"""The five untyped functions, and the raw binding."""

import ctypes
import weakref

import numpy as np
import pytest

import th_compat as th
from th_compat.raw import adopt, ffi, lib, pointer


def layout(tensor):
    storage = tensor.untyped_storage()
    return tensor.shape, tensor.stride(), tensor.storage_offset(), storage.nbytes()


def references(storage):
    return lib.thx_storage_use_count(pointer(storage))


def test_resize():
    tensor = th.empty(2, 3)
    assert layout(tensor) == ((2, 3), (3, 1), 0, 24)
    th.THTensor_resize(tensor, [2, 3], [1, 4])
    assert layout(tensor) == ((2, 3), (1, 4), 0, 40)
    th.THTensor_resizeNd(tensor, 2, (4, 5, 6))
    assert layout(tensor) == ((4, 5), (5, 1), 0, 80)
    th.THTensor_resizeNd(tensor, 0, None, None)
    assert layout(tensor) == ((), (), 0, 80)


def test_set_storage_borrows():
    tensor, storage = th.empty(2, 3), th.UntypedStorage(40)
    th.THTensor_setStorage(tensor, storage, 3, [4, 5], [5, 1])
    assert (layout(tensor), references(storage)) == (((4, 5), (5, 1), 3, 92), 2)


def test_steal_takes_a_reference_of_its_own():
    tensor, storage = th.empty(2, 3), th.FloatStorage([5])
    th.THTensor_stealAndSetStoragePtr(tensor, storage)
    assert references(storage) == 2
    with pytest.raises(RuntimeError, match="resize"):
        tensor.tolist()
    assert tensor.resize_(2, 3)[0, 0] == 5
    del tensor
    assert references(storage) == 1


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda t, s: th.THTensor_resize(t, [4, 5], [1]), "invalid stride"),
        (lambda t, s: th.THTensor_resize(t, [4, 5], []), "invalid stride"),
        (lambda t, s: th.THTensor_resize(t, [-1]), "negative"),
        (lambda t, s: th.THTensor_resizeNd(t, -1, []), "nDimension must be non-negative"),
        (lambda t, s: th.THTensor_resizeNd(t, 2, None), "NULL"),
        (lambda t, s: th.THTensor_setStorage(t, s, 0, [1]), "devices must match"),
        (lambda t, s: th.THTensor_setStorage(t, None, 0, [1]), "storage"),
        (lambda t, s: th.THTensor_stealAndSetStoragePtr(t, s), "devices must match"),
        (lambda t, s: th.THTensor_stealAndSetStoragePtr(t, None), "storage"),
        (lambda t, s: lib.THTensor_resizeNd(pointer(t), 100, [1] * 100, ffi.NULL), "64"),
        (lambda t, s: lib.THTensor_resizeNd(ffi.NULL, 0, ffi.NULL, ffi.NULL), "NULL"),
    ],
)
def test_failures_raise_and_change_nothing(call, text):
    tensor, storage = th.empty(2, 3), th.UntypedStorage(40, device="meta")
    with pytest.raises(th.THError, match=text):
        call(tensor, storage)
    assert (layout(tensor), references(storage)) == (((2, 3), (3, 1), 0, 24), 1)


def test_python_arguments_are_checked():
    with pytest.raises(ValueError, match="stride has 1 entries"):
        th.THTensor_resizeNd(th.empty(0), 2, [1, 1], [1])
    for call in (
        lambda: th.THTensor_free(3),
        lambda: th.THTensor_setStorage(th.empty(0), b"", 0, [0]),
        lambda: pointer(3),
        lambda: adopt(3),
        lambda: adopt(ffi.new("int *")),
    ):
        with pytest.raises(TypeError):
            call()


def test_free_lets_go_at_once_and_only_once():
    array = np.zeros(3)
    alive, tensor = weakref.ref(array), th.from_numpy(array)
    del array
    assert (tensor.shape, tensor.stride()) == ((3,), (1,))
    th.THTensor_free(None)
    th.THTensor_free(tensor)
    assert (alive(), tensor.defined(), tensor.has_storage()) == (None, False, False)
    assert (tensor.type(), repr(tensor)) == ("UndefinedType", "tensor(<undefined>)")
    for use in (
        *(tensor.size, tensor.stride, tensor.dim, tensor.numel, tensor.t, tensor.clone),
        *(tensor.tolist, tensor.zero_),
        *(tensor.contiguous, tensor.untyped_storage, tensor.numpy, tensor.set_, tensor.data_ptr),
        lambda: tensor.resize_(1),
        lambda: th.zeros(3).copy_(tensor),
        lambda: th.zeros(3).resize_as_(tensor),
        lambda: th.alias_copy(th.empty(0), out=tensor),
        lambda: th.THTensor_free(tensor),
        lambda: pointer(tensor),
    ):
        with pytest.raises(RuntimeError, match="freed"):
            use()


def test_free_drops_one_of_several_references():
    tensor = th.arange(2)
    lib.thx_tensor_retain(pointer(tensor))
    other = adopt(pointer(tensor))
    th.THTensor_free(tensor)
    assert (lib.thx_tensor_use_count(pointer(other)), other.tolist()) == (1, [0, 1])


def test_free_in_the_middle_of_a_call():
    tensor = th.arange(4)

    class Saboteur:
        def __index__(self):
            th.THTensor_free(tensor)
            return 2

    with pytest.raises(RuntimeError, match="freed"):
        tensor.view((Saboteur(), 2))


def test_changes_through_a_raw_pointer_are_seen():
    tensor = th.empty(2)
    raw = pointer(tensor)
    for size in (3, 4):
        th.lib.THTensor_resizeNd(raw, 1, th.ffi.new("int64_t[]", [size]), [size])
        assert (tensor.shape, tensor.stride()) == ((size,), (size,))
    assert adopt(lib.thx_tensor_narrow(raw, ffi.cast("int", 0), 1, 2)).shape == (2,)
    assert adopt(lib.thx_storage_new(0, lib.THX_DEVICE_CPU, 5)).nbytes() == 5
    with pytest.raises(IndexError, match="Dimension out of range"):
        adopt(lib.thx_tensor_narrow(raw, 5, 0, 0))


def test_objects_pass_to_a_bare_ctypes_library():
    library, tensor = ctypes.CDLL(th.library_path()), th.empty(2)
    assert tensor.shape == (2,)
    library.THFloatTensor_resize2d(tensor, ctypes.c_long(3), ctypes.c_long(4))
    assert tensor.shape == (3, 4)
    assert library.thx_storage_nbytes(tensor.storage()) == 48
