"""Storages: the blocks of memory that tensors view."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Iterator

from th_compat import _device, _dtype, _exchange, _numbers
from th_compat._lib import NULL, Pointer, address, as_ctypes, check, ffi, last_error, lib, owned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, TypeVar

    _Self = TypeVar("_Self", bound="Storage")

_REPR_ELEMENTS = 100


class Storage:
    """What the untyped and the typed storages share. They differ only in their unit."""

    __slots__ = ("__weakref__", "_holder", "_ptr")

    _holder: object  # frees the storage; unlike __del__, only when nothing can reach us any more
    _ptr: Pointer
    _element: ClassVar[_dtype.dtype]

    def __new__(cls: type[_Self], source: Any = 0, *, device: object = None) -> _Self:
        code = _device.device_code(device)
        if hasattr(source, "__index__") and not getattr(source, "ndim", 0):
            nbytes = operator.index(source) * cls._element.itemsize
            return cls._adopt(lib.thx_storage_new(cls._element._code, code, nbytes))
        values = _numbers.from_nested(list(source), cls._element, code)
        if lib.thx_tensor_rank(values) != 1:
            raise TypeError("a storage is made from a size or from a flat sequence of numbers")
        return cls._adopt(lib.thx_glue_storage(values))

    @classmethod
    def _adopt(cls: type[_Self], pointer: Pointer) -> _Self:
        if not pointer:
            raise last_error()
        holder = lib.thx_glue_hold_storage(pointer)
        storage = object.__new__(cls)
        storage._ptr, storage._holder = pointer, holder
        return storage

    def _share_as(self, kind: type[_Self]) -> _Self:
        lib.thx_storage_retain(self._ptr)
        return kind._adopt(self._ptr)

    def _foreign_pointer(self) -> Pointer:
        """Return the C storage, for code that may change it at any later time."""
        return self._ptr

    @property
    def _as_parameter_(self) -> Any:
        return as_ctypes(self._ptr)

    def _vector(self) -> Pointer:
        """Return a temporary C tensor over all the elements."""
        return owned(
            lib.thx_tensor_on_storage(self._element._code, self._ptr, 0, 1, [len(self)], NULL)
        )

    def _part(self, index: int | slice) -> Pointer:
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            return owned(lib.thx_tensor_slice(self._vector(), 0, start, stop, step))
        return owned(lib.thx_tensor_select(self._vector(), 0, index))

    @property
    def device(self) -> _device.device:
        """Where the memory is."""
        return _device.device_of(lib.thx_storage_device(self._ptr))

    @property
    def is_cuda(self) -> bool:
        """Whether the memory is on a cuda device."""
        return self.device.type == "cuda"

    def nbytes(self) -> int:
        """Return the size in bytes."""
        nbytes: int = lib.thx_storage_nbytes(self._ptr)
        return nbytes

    def size(self) -> int:
        """Return the number of elements, which are bytes in an untyped storage."""
        return self.nbytes() // self._element.itemsize

    __len__ = size

    def element_size(self) -> int:
        """Return the bytes in one element."""
        return self._element.itemsize

    def data_ptr(self) -> int:
        """Return the memory's address, which is 0 on meta and changes when the storage grows."""
        return address(lib.thx_storage_data(self._ptr))

    def resizable(self) -> bool:
        """Say whether the storage can be resized. Borrowed memory cannot."""
        return bool(lib.thx_storage_is_resizable(self._ptr))

    def resize_(self: _Self, size: int) -> _Self:
        """Set the number of elements, keeping the leading ones."""
        check(lib.thx_storage_resize(self._ptr, operator.index(size) * self._element.itemsize))
        return self

    def fill_(self: _Self, value: Any) -> _Self:
        """Set every element to `value`."""
        _numbers.fill(self._vector(), value)
        return self

    def copy_(self: _Self, source: Storage, non_blocking: bool = False) -> _Self:
        """Copy the elements of a storage of the same size, casting them."""
        if not isinstance(source, Storage):
            raise TypeError(f"copy_ needs a storage, not {type(source).__name__}")
        if len(source) != len(self):
            raise RuntimeError(f"size does not match: {len(self)} and {len(source)} elements")
        check(lib.thx_glue_copy(self._vector(), source._vector()))
        return self

    def clone(self: _Self) -> _Self:
        """Return a resizable copy."""
        copy = owned(lib.thx_glue_duplicate(self._vector(), 0))
        return self._adopt(lib.thx_glue_storage(copy))

    __copy__ = clone

    def tolist(self) -> list[Any]:
        """Return the elements as a list."""
        values: list[Any] = _numbers.to_nested(self._vector())
        return values

    def _bytes(self) -> bytes:
        data = owned(lib.thx_glue_clone(self._vector(), self._element._code, _device.CPU, 0))
        copy = lib.thx_tensor_storage(data)
        return bytes(ffi.buffer(lib.thx_storage_data(copy), lib.thx_storage_nbytes(copy)))

    def __getitem__(self, index: int | slice) -> Any:
        """Return an element, or for a slice a fixed storage that views and pins this one."""
        part = self._part(index)
        if not isinstance(index, slice):
            return _numbers.to_nested(part)
        if index.step not in (None, 1):
            raise RuntimeError(f"a storage can be sliced only with a step of 1, not {index.step}")
        if self.device.type == "meta":
            return type(self)(lib.thx_tensor_numel(part), device="meta")
        view = owned(_exchange.borrow_dlpack(_exchange.lend_capsule(part, True, False)))
        return self._adopt(lib.thx_glue_storage(view))

    def __setitem__(self, index: int | slice, value: Any) -> None:
        _numbers.fill(self._part(index), value)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __eq__(self, other: object) -> bool:
        return bool(self._ptr == other._ptr) if isinstance(other, Storage) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._ptr)

    def __repr__(self) -> str:
        count = len(self)
        leading = self._part(slice(_REPR_ELEMENTS))
        shown = [] if self.device.type == "meta" else _numbers.to_nested(leading)
        lines = [f" {value}" for value in shown] + ["..."] * (len(shown) < count)
        title = f"[th_compat.{type(self).__name__}(device={self.device}) of size {count}]"
        return "\n".join([*lines, title])


class UntypedStorage(Storage):
    """A block of bytes on a device, made from a size or from a sequence of bytes.

    Tensors that share a block give the same object for it.
    """

    __module__ = "th_compat"
    __slots__ = ()

    _element = _dtype.uint8

    @classmethod
    def _adopt(cls, pointer: Pointer) -> UntypedStorage:
        known = _untyped_by_pointer.get(pointer)
        if known is None:
            return _untyped_by_pointer.setdefault(pointer, super()._adopt(pointer))
        lib.thx_storage_free(pointer)
        return known

    def untyped(self) -> UntypedStorage:
        """Return the storage itself."""
        return self

    def __deepcopy__(self, memo: object) -> UntypedStorage:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        from th_compat._pickle import reduce_storage

        return reduce_storage(self)


# One object per C storage is also what keeps views joined through pickle and deepcopy.
_untyped_by_pointer: weakref.WeakValueDictionary[Pointer, UntypedStorage]
_untyped_by_pointer = weakref.WeakValueDictionary()


class TypedStorage(Storage):
    """The base of FloatStorage and its like, which count and index elements of one dtype."""

    __module__ = "th_compat"
    __slots__ = ()

    _element = _dtype.float32

    @property
    def dtype(self) -> _dtype.dtype:
        """The type of the elements."""
        return self._element

    def untyped(self) -> UntypedStorage:
        """Return the same memory as bytes."""
        return self._share_as(UntypedStorage)

    def __reduce__(self) -> tuple[Any, ...]:
        from th_compat._pickle import reduce_typed_storage

        return reduce_typed_storage(self)


def _typed_storage(element: _dtype.dtype) -> type[TypedStorage]:
    members = {
        "__doc__": f"A storage of {element._name} elements, made from a size or a sequence.",
        "__module__": "th_compat",
        "__slots__": (),
        "_element": element,
    }
    return type(f"{element._th_name}Storage", (TypedStorage,), members)


TYPED_STORAGES = {element: _typed_storage(element) for element in _dtype.BY_CODE.values()}


def storage_from_pointer(pointer: Pointer) -> UntypedStorage:
    """Take over one reference to a C storage. NULL raises this thread's C error."""
    return UntypedStorage._adopt(pointer)
