"""The addresses that calls return, and what dir() and help() show."""

import copy
import ctypes
import gc
import json
import pydoc

import pytest

import th_compat as th
from th_compat._prototypes import prototypes

lib = th.cdll()


def test_an_adopted_result_is_freed_with_its_object():
    t = th.tensor([[1.0, 2.0], [3.0, 4.0]])
    storage = t.untyped_storage()
    before = lib.thx_storage_use_count(storage)
    address = lib.THFloatTensor_newSelect(t, 0, 1)
    row = address.adopt()
    assert type(row) is th.Tensor and row.tolist() == [3, 4] and address.adopt() is row
    assert (lib.thx_tensor_use_count(row), lib.thx_storage_use_count(storage)) == (1, before + 1)
    del row
    assert lib.THFloatTensor_sumall(address) == 7
    del address
    assert lib.thx_storage_use_count(storage) == before


def test_a_result_is_still_an_integer_that_nothing_frees_but_the_script():
    t = th.zeros(2)
    address = lib.THFloatTensor_newContiguous(t)
    number = int(address)
    assert address == number == ctypes.c_void_p(address).value == json.loads(json.dumps(address))
    assert (str(address), hash(address)) == (str(number), hash(number))
    assert type(copy.copy(address)) is int
    del address
    gc.collect()
    assert lib.thx_tensor_use_count(t) == 2
    lib.THFloatTensor_free(number)
    assert lib.thx_tensor_use_count(t) == 1


def test_storages_are_adopted_with_their_type():
    sizes = lib.THFloatTensor_newSizeOf(th.empty(2, 3)).adopt()
    assert type(sizes) is th.LongStorage and sizes.tolist() == [2, 3]
    assert lib.thx_storage_use_count(sizes) == 1
    untyped = lib.thx_storage_new(th.lib.THX_DTYPE_Float, th.lib.THX_DEVICE_CPU, 8).adopt()
    assert type(untyped) is th.UntypedStorage and len(untyped) == 8


def test_a_borrowed_result_outlives_a_temporary_owner():
    address = lib.THFloatTensor_storage(th.tensor([1.0, 2.0]))
    storage = address.adopt()
    del address
    assert storage.tolist() == [1, 2] and lib.thx_storage_use_count(storage) == 1


def test_each_query_for_a_storage_or_tensor_is_marked_as_it_behaves():
    """A missing THX_BORROWED would let adopt() take a reference that was never given."""
    checked = 0
    for name, (result, parameters, _) in prototypes().items():
        spellings = [spelling for _, spelling in parameters]
        if spellings in (["THFloatTensor*"], ["THTensor*"]) and result.endswith(("Tensor*", "ge*")):
            t = th.zeros(2)
            held = t.untyped_storage()
            counts = lib.thx_tensor_use_count(t), lib.thx_storage_use_count(held)
            if address := lib[name](t):
                address.adopt()
                checked += 1
            del address
            assert (lib.thx_tensor_use_count(t), lib.thx_storage_use_count(held)) == counts, name
    assert checked >= 8


def test_a_reference_cannot_be_both_adopted_and_given_up():
    freed, stolen = lib.THFloatTensor_new(), lib.THFloatStorage_newWithSize(2)
    lib.THFloatTensor_free(freed)
    lib.THTensor_stealAndSetStoragePtr(th.empty(2), stolen)
    for address in freed, stolen:
        with pytest.raises(RuntimeError, match="has been freed"):
            address.adopt()
    address = lib.THFloatTensor_new()
    adopted = address.adopt()
    lib.THFloatTensor_free(address)
    with pytest.raises(RuntimeError, match="freed"):
        adopted.tolist()


def test_an_address_that_still_has_a_reference_can_be_adopted():
    address = lib.THFloatStorage_newWithSize1(5)
    lib.THFloatStorage_retain(address)
    lib.THFloatStorage_free(address)
    assert lib.thx_tensor_steal_storage(th.empty(1, device="meta"), address) != 0
    assert address.adopt().tolist() == [5]


def test_the_address_of_a_storage_is_not_a_tensor():
    with pytest.raises(TypeError, match="not the address of a storage"):
        lib.THFloatTensor_zero(lib.THFloatTensor_storage(th.zeros(1)))


def test_an_unpin_cannot_drop_the_reference_that_python_holds():
    storage = th.FloatStorage([1])
    assert lib.thx_storage_pin(storage) == 0
    lib.thx_storage_unpin(storage)
    with pytest.raises(TypeError, match="Python owns"):
        lib.thx_storage_unpin(storage)
    assert len(storage.resize_(3)) == 3


def test_only_text_is_returned_as_bytes():
    assert lib.thx_dtype_name(th.lib.THX_DTYPE_Float) == b"Float"
    assert lib.THCharTensor_data(th.tensor([0, -3], dtype=th.int8))[:2] == [0, -3]


def test_dir_and_help_show_the_functions():
    assert prototypes().keys() <= set(dir(lib))
    prototype = "THFloatTensor* THFloatTensor_newSelect(THFloatTensor* source, int dim, long index)"
    assert prototype in pydoc.render_doc(lib) and prototype in repr(lib.THFloatTensor_newSelect)
    assert "call .adopt()" in pydoc.render_doc(lib.THFloatTensor_newSelect)
    assert "do not free" in pydoc.render_doc(lib.THFloatTensor_storage)
    assert "Drops a reference to `self`" in pydoc.render_doc(lib.THCudaTensor_free)
