"""A tensor's state: the C pointer, its lifetime, and the questions that it answers."""

from __future__ import annotations

import functools

from th_compat import _device, _dtype, _layout
from th_compat._layout import Size, format_code
from th_compat._lib import NULL, UNDEFINED_MESSAGE, Pointer, as_ctypes, check, ffi, last_error, lib
from th_compat._methods import names as naming
from th_compat._methods.names import Names
from th_compat._storage import TYPED_STORAGES, TypedStorage, UntypedStorage, storage_from_pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, overload

    from th_compat._tensor import Tensor

_allocate = object.__new__
_tensor_class: type[Tensor]
# Tensors of one shape share the tuples that they cache, which are a quarter of a small one's bytes.
_shared_shape = functools.lru_cache(256)(functools.partial(tuple.__new__, Size))
_shared_strides = functools.lru_cache(256)(tuple)


def set_tensor_class(finished: type[Tensor]) -> None:
    """Name the class of results, which is defined only after the methods that return it."""
    global _tensor_class
    _tensor_class = finished


def tensor_from_pointer(pointer: Pointer, names: Names | None = None) -> Tensor:
    """Take over one reference to a C tensor. NULL raises this thread's C error."""
    if not pointer:
        raise last_error()
    tensor = _allocate(_tensor_class)
    tensor._ptr = pointer
    tensor._names = names
    tensor._shape = tensor._strides = None
    return tensor


def pointer_of(tensor: Any, role: str) -> Pointer:
    """Return the C pointer of an argument that must be a defined, strided tensor."""
    if not isinstance(tensor, State):
        raise TypeError(f"{role} must be a th_compat.Tensor, not {type(tensor).__name__}")
    return tensor._live()


class State:
    __slots__ = ("__weakref__", "_is_foreign", "_names", "_ptr", "_remains", "_shape", "_strides")

    _ptr: Pointer  # NULL once freed, which every C call that can fail refuses
    _names: Names | None
    _shape: Any  # a cache, like _strides: false when it must be read again
    _strides: Any
    _is_foreign: bool  # set only once the pointer has gone to code that we cannot watch
    _remains: object  # see th_compat._untyped.THTensor_free

    is_sparse: ClassVar[bool] = False
    requires_grad: ClassVar[bool] = False
    layout: ClassVar[_layout.layout] = _layout.strided

    # The defaults outlive the module's globals, which are cleared at exit.
    def __del__(self, free: Any = lib.thx_tensor_free, null: Pointer = NULL) -> None:
        pointer = self._ptr
        self._ptr = null  # another finalizer in a cycle may still reach this object
        free(pointer)

    def _live(self) -> Pointer:
        """Return the pointer, for the C queries, which would answer for NULL too."""
        pointer = self._ptr
        if not pointer:
            raise RuntimeError(UNDEFINED_MESSAGE)
        return pointer

    def _foreign_pointer(self) -> Pointer:
        """Return the C tensor, for code that may change it at any later time."""
        self._is_foreign = True
        self._shape = self._strides = None
        return self._live()

    @property
    def _as_parameter_(self) -> Any:
        return as_ctypes(self._foreign_pointer())

    # A resize on another thread clears the cache. If it does so between the read and the store,
    # the cache no longer holds the marker, and the stale value is not kept.

    def _read_shape(self) -> Size:
        marker: list[int] = []
        self._shape = marker
        shape = _shared_shape(lib.thx_glue_sizes(self._live()))
        if not hasattr(self, "_is_foreign") and self._shape is marker:
            self._shape = shape
        return shape

    def _read_strides(self) -> tuple[int, ...]:
        marker: list[int] = []
        self._strides = marker
        strides: tuple[int, ...] = _shared_strides(lib.thx_glue_strides(self._live()))
        if not hasattr(self, "_is_foreign") and self._strides is marker:
            self._strides = strides
        return strides

    def _wrap_dim(self, dim: int | str) -> int:
        """Return the number, from 0, of an existing dimension."""
        wrapped = ffi.new("int64_t *")
        check(lib.thx_glue_wrap_dim(naming.position(self._names, dim), self.dim(), wrapped))
        result: int = wrapped[0]
        return result

    @property
    def shape(self) -> Size:
        """The size of each dimension."""
        return self._shape or self._read_shape()

    if TYPE_CHECKING:

        @overload
        def size(self, dim: None = None) -> Size: ...
        @overload
        def size(self, dim: int | str) -> int: ...

    def size(self, dim: int | str | None = None) -> Size | int:
        """Return the shape, or the size of one dimension."""
        shape = self.shape
        if dim is None:
            return shape
        is_plain = type(dim) is int and -len(shape) <= dim < len(shape)
        size: int = shape[dim if is_plain else self._wrap_dim(dim)]  # type: ignore[index]
        return size

    if TYPE_CHECKING:

        @overload
        def stride(self, dim: None = None) -> tuple[int, ...]: ...
        @overload
        def stride(self, dim: int | str) -> int: ...

    def stride(self, dim: int | str | None = None) -> Any:
        """Return the strides, in elements, or that of one dimension."""
        if dim is None:
            return self._strides or self._read_strides()
        return self.stride()[self._wrap_dim(dim)]

    def dim(self) -> int:
        """Return the number of dimensions."""
        rank: int = lib.thx_tensor_rank(self._live())
        return rank

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self.dim()

    def numel(self) -> int:
        """Return the number of elements."""
        count: int = lib.thx_tensor_numel(self._live())
        return count

    ndimension = dim
    nelement = numel

    def __len__(self) -> int:
        for size in self.shape:
            return size
        raise TypeError("len() of a 0-d tensor")

    @property
    def dtype(self) -> _dtype.dtype:
        """The type of the elements."""
        return _dtype.BY_CODE[lib.thx_tensor_dtype(self._live())]

    def element_size(self) -> int:
        """Return the bytes in one element."""
        return self.dtype.itemsize

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.element_size()

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements, whatever the strides and the storage."""
        return self.numel() * self.element_size()

    def is_floating_point(self) -> bool:
        """Say whether the elements are real and floating."""
        return self.dtype.is_floating_point

    def is_complex(self) -> bool:
        """Say whether the elements are complex."""
        return self.dtype.is_complex

    @property
    def device(self) -> _device.device:
        """Where the elements are."""
        return _device.device_of(lib.thx_tensor_device(self._live()))

    @property
    def is_cpu(self) -> bool:
        """Whether the elements are in host memory."""
        return self.device.type == "cpu"

    @property
    def is_meta(self) -> bool:
        """Whether the tensor has a shape but no data."""
        return self.device.type == "meta"

    @property
    def is_cuda(self) -> bool:
        """Whether the elements are on a cuda device."""
        return self.device.type == "cuda"

    @property
    def names(self) -> Names:
        """The name of each dimension, or None where it has none."""
        rank = self.dim()
        if self._names and len(self._names) != rank:  # C code knows nothing of names
            self._names = None
        return self._names or (None,) * rank

    def has_names(self) -> bool:
        """Say whether any dimension has a name."""
        return any(self.names)

    def is_contiguous(self, memory_format: object = None) -> bool:
        """Say whether the elements are dense and in the order of `memory_format`."""
        code = format_code(memory_format) or lib.THX_FORMAT_CONTIGUOUS
        return bool(lib.thx_tensor_is_contiguous(self._live(), code))

    def storage_offset(self) -> int:
        """Return the first element's position in the storage, in elements."""
        offset: int = lib.thx_tensor_offset(self._live())
        return offset

    def is_set_to(self, tensor: State) -> bool:
        """Say whether `tensor` has the same storage, offset, shape and strides."""
        storage = lib.thx_tensor_storage(pointer_of(tensor, "tensor"))
        mine, theirs = ((t.storage_offset(), t.shape, t.stride()) for t in (self, tensor))
        return bool(storage) and storage == lib.thx_tensor_storage(self._ptr) and mine == theirs

    def data_ptr(self) -> int:
        """Return the first element's address, which is 0 on meta."""
        data = ffi.new("void **")
        check(lib.thx_tensor_data(self._ptr, data))
        return int(ffi.cast("uintptr_t", data[0]))

    def defined(self) -> bool:
        """Say whether the tensor can still be used: it cannot after THTensor_free."""
        return bool(self._ptr)

    def has_storage(self) -> bool:
        """Say whether there is a storage. Undefined, sparse and released tensors have none."""
        return bool(lib.thx_tensor_storage(self._ptr))

    def untyped_storage(self) -> UntypedStorage:
        """Return the memory that the tensor views."""
        return storage_from_pointer(lib.thx_glue_storage(self._live()))

    def storage(self) -> TypedStorage:
        """Return the memory that the tensor views, as elements of its dtype."""
        return TYPED_STORAGES[self.dtype]._adopt(lib.thx_glue_storage(self._live()))
