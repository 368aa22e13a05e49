"""Pickling and deep copying. Saved pickles name the `load_` functions of this module."""

from __future__ import annotations

import pickle
import sys
import weakref
from typing import Any

from th_compat import _dtype
from th_compat._layout import integers
from th_compat._lib import address, ffi, lib
from th_compat._methods import names as naming
from th_compat._storage import TYPED_STORAGES, Storage, UntypedStorage
from th_compat._tensor import Tensor, tensor_from_pointer

FORMAT_VERSION = 1


class _Block:
    """Stands for one C storage, however many Python objects do, so that it is saved once."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage._share_as(UntypedStorage)

    def __reduce__(self) -> tuple[Any, ...]:
        storage = self.storage
        data = None if storage.device.type == "meta" else storage._bytes()
        nbytes = storage.nbytes() if data is None else len(data)
        return load_block, (FORMAT_VERSION, str(storage.device), nbytes, sys.byteorder, data)

    def __deepcopy__(self, memo: object) -> UntypedStorage:
        return self.storage.clone()


# A pickler's memo keeps each block alive until it has finished.
_blocks: weakref.WeakValueDictionary[int, _Block] = weakref.WeakValueDictionary()


def _block_of(storage: Storage) -> _Block:
    return _blocks.setdefault(address(storage._ptr), _Block(storage))


def reduce_storage(storage: Storage) -> tuple[Any, ...]:
    dtype = None if isinstance(storage, UntypedStorage) else storage._element._name
    return load_storage, (FORMAT_VERSION, _block_of(storage), dtype)


def reduce_tensor(tensor: Tensor) -> tuple[Any, ...]:
    if tensor.is_sparse:
        parts = tensor._indices(), tensor._values(), tuple(tensor.shape), tensor.is_coalesced()  # type: ignore[attr-defined]
        return load_sparse, (FORMAT_VERSION, *parts)
    view = tensor.detach()  # which no other thread can change
    view.data_ptr()  # refuses a tensor that does not fit its storage, as loading it would
    geometry = view.storage_offset(), tuple(view.shape), view.stride()
    names = view.names if view.has_names() else None
    block = _block_of(view.untyped_storage())
    return load_tensor, (FORMAT_VERSION, block, view.dtype._name, *geometry, names)


def _loader(build: Any) -> Any:
    """Check the version before anything else, and report every fault as an UnpicklingError."""

    def load(version: object = None, *fields: object) -> Any:
        if type(version) is not int or version != FORMAT_VERSION:
            raise pickle.UnpicklingError(
                f"this pickle has th_compat's format version {version!r}, and this release reads "
                f"version {FORMAT_VERSION}: it is damaged, or needs a newer th_compat"
            )
        try:
            return build(*fields)
        except MemoryError:
            raise
        except (TypeError, ValueError, RuntimeError, IndexError) as error:
            raise pickle.UnpicklingError(f"cannot load this th_compat pickle: {error}") from error

    load.__name__ = load.__qualname__ = build.__name__
    return load


def _checked_block(block: object) -> UntypedStorage:
    if not isinstance(block, UntypedStorage):
        raise TypeError(f"expected a storage, not {type(block).__name__}")
    return block


@_loader
def load_block(device: str, nbytes: int, byte_order: str, data: bytes | None) -> UntypedStorage:
    (size,) = integers((nbytes,), "the storage's size")
    if device == "meta" and data is None:
        return UntypedStorage(size, device=device)
    if not isinstance(data, bytes) or len(data) != size:
        found = f"{len(data)} bytes" if isinstance(data, bytes) else type(data).__name__
        raise ValueError(f"a storage of {size} bytes comes with {found}")
    if byte_order != sys.byteorder:
        raise ValueError(f"its byte order is {byte_order!r}, and this machine's {sys.byteorder!r}")
    storage = UntypedStorage(size)
    ffi.memmove(lib.thx_storage_data(storage._ptr), data, size)
    return storage if device == "cpu" else UntypedStorage(size, device=device).copy_(storage)


@_loader
def load_storage(block: UntypedStorage, dtype: str | None) -> Storage:
    kind = UntypedStorage if dtype is None else TYPED_STORAGES[_dtype.as_dtype(dtype)]
    return _checked_block(block)._share_as(kind)


@_loader
def load_tensor(
    block: UntypedStorage, dtype: str, offset: int, size: Any, stride: Any, names: Any
) -> Tensor:
    sizes, strides = integers(size), integers(stride, "stride")
    if len(sizes) != len(strides) or min(strides, default=0) < 0:
        raise ValueError(f"the strides {strides} do not suit the sizes {sizes}")
    named = naming.checked(names, len(sizes))
    code, storage = _dtype.as_dtype(str(dtype))._code, _checked_block(block)._ptr
    pointer = lib.thx_tensor_on_storage(code, storage, offset, len(sizes), sizes, strides)
    return tensor_from_pointer(pointer, named)


@_loader
def load_sparse(indices: Tensor, values: Tensor, size: Any, is_coalesced: bool) -> Tensor:
    from th_compat._ops.sparse import sparse_coo_tensor

    return sparse_coo_tensor(indices, values, size, is_coalesced=is_coalesced)
