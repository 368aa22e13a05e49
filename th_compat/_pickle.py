"""Pickling and deep copying. Saved pickles name the `load_` functions of this module."""

from __future__ import annotations

import sys

from th_compat._ops.sparse import sparse_coo_tensor
from th_compat._tensor import dtype as dtypes
from th_compat._tensor import exchange
from th_compat._tensor import names as naming
from th_compat._tensor.layout import integers
from th_compat._tensor.storage import TYPED_STORAGES, TypedStorage, UntypedStorage
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT_VERSION = 1


def reduce_storage(storage: UntypedStorage) -> tuple[Any, ...]:
    data = None
    if storage.device.type != "meta":
        import ctypes

        copy = storage._vector().to("cpu", copy=True)  # which no other thread can change
        data = bytes((ctypes.c_char * copy.numel()).from_address(copy.data_ptr()))
    nbytes = storage.nbytes() if data is None else len(data)
    return load_storage, (FORMAT_VERSION, str(storage.device), nbytes, sys.byteorder, data)


def reduce_typed_storage(storage: TypedStorage) -> tuple[Any, ...]:
    return load_typed_storage, (FORMAT_VERSION, storage.untyped(), storage.dtype._name)


def reduce_tensor(tensor: Tensor) -> tuple[Any, ...]:
    if tensor.is_sparse:
        parts = tensor._indices(), tensor._values(), tuple(tensor.shape), tensor.is_coalesced()  # type: ignore[attr-defined]
        return load_sparse, (FORMAT_VERSION, *parts)
    view = tensor.detach()  # which no other thread can change
    if type(tensor) is not Tensor:
        state = getattr(tensor, "__dict__", None) or None
        return load_subclass, (FORMAT_VERSION, type(tensor), view), state
    view.data_ptr()  # refuses a tensor that does not fit its storage, as loading it would
    geometry = view.storage_offset(), tuple(view.shape), view.stride()
    names = view.names if view.has_names() else None
    return load_tensor, (FORMAT_VERSION, view.untyped_storage(), view.dtype._name, *geometry, names)


def _loader(build: Any) -> Any:
    """Check the version before anything else, and report every fault as an UnpicklingError."""

    def load(version: object = None, *fields: object) -> Any:
        import pickle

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


def _checked(storage: object) -> UntypedStorage:
    if not isinstance(storage, UntypedStorage):
        raise TypeError(f"expected a storage, not {type(storage).__name__}")
    return storage


@_loader
def load_storage(device: str, nbytes: int, byte_order: str, data: bytes | None) -> UntypedStorage:
    (size,) = integers((nbytes,), "the storage's size")
    if device == "meta" and data is None:
        return UntypedStorage(size, device=device)
    if not isinstance(data, bytes) or len(data) != size:
        found = f"{len(data)} bytes" if isinstance(data, bytes) else type(data).__name__
        raise ValueError(f"a storage of {size} bytes comes with {found}")
    if byte_order != sys.byteorder:
        raise ValueError(f"its byte order is {byte_order!r}, and this machine's {sys.byteorder!r}")
    storage = UntypedStorage(size, device=device)
    storage._vector().copy_(exchange.from_buffer(data, dtypes.uint8, size, 0))
    return storage


@_loader
def load_typed_storage(storage: UntypedStorage, dtype: str) -> TypedStorage:
    return TYPED_STORAGES[dtypes.as_dtype(str(dtype))]._of(_checked(storage))


@_loader
def load_tensor(
    storage: UntypedStorage, dtype: str, offset: int, size: Any, stride: Any, names: Any
) -> Tensor:
    sizes, strides = integers(size), integers(stride, "stride")
    if len(sizes) != len(strides) or min(strides, default=0) < 0:
        raise ValueError(f"the strides {strides} do not suit the sizes {sizes}")
    named = naming.checked(names, len(sizes))
    tensor = _checked(storage)._view(str(dtype), offset, sizes, strides)
    tensor._names = named
    return tensor


@_loader
def load_subclass(kind: type[Tensor], plain: Tensor) -> Tensor:
    if not isinstance(plain, Tensor):
        raise TypeError(f"expected a tensor, not {type(plain).__name__}")
    return Tensor.__new__(kind, plain)


@_loader
def load_sparse(indices: Tensor, values: Tensor, size: Any, is_coalesced: bool) -> Tensor:
    return sparse_coo_tensor(indices, values, size, is_coalesced=is_coalesced)


# Set here, so that the whole format stands in one file and the classes need not import it.
Tensor.__reduce__ = reduce_tensor  # type: ignore[method-assign,assignment]
UntypedStorage.__reduce__ = reduce_storage  # type: ignore[method-assign,assignment]
TypedStorage.__reduce__ = reduce_typed_storage  # type: ignore[method-assign,assignment]
