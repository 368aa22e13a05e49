"""The methods that change a tensor's geometry or storage in place."""

from __future__ import annotations

from th_compat._layout import FORMAT_CODES, Shape, format_code, integers
from th_compat._lib import check, last_error, lib
from th_compat._methods import names as naming
from th_compat._methods.state import State, tensor_from_pointer
from th_compat._storage import TYPED_STORAGES, Storage, TypedStorage, UntypedStorage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    _Self = TypeVar("_Self", bound="Resizing")


_known_format = FORMAT_CODES.get
_resize = lib.thx_glue_resize
_resize_as = lib.thx_tensor_resize_as
_set_storage = lib.thx_glue_set_storage


# The caches are cleared in `finally`, because Ctrl-C is raised just as a C call returns.
class Resizing(State):
    __slots__ = ()

    def resize_(self: _Self, size: Shape, *more: int, memory_format: object = None) -> _Self:
        """Change the shape, growing the storage if it is too small. New elements are unset.

        The strides become those of `memory_format`. Without one they become contiguous, unless
        the shape stays the same.
        """
        if more:
            size = (size, *more)
        code = (
            0
            if memory_format is None
            else _known_format(memory_format) or format_code(memory_format)
        )
        if self._names and self.has_names():
            naming.check_resize(self._names, self.shape, integers(size), memory_format)
        try:
            if _resize(self._ptr, size, code):
                raise last_error()
        finally:
            self._shape = self._strides = None
        return self

    def resize_as_(self: _Self, the_template: State, *, memory_format: object = None) -> _Self:
        """Resize to the shape of `the_template`, and take its names.

        With `preserve_format`, the strides are channels-last if those of the template are.
        """
        code = 0 if memory_format is None else format_code(memory_format)
        try:
            template, names = the_template._ptr, the_template._names
        except (AttributeError, NotImplementedError):
            if not isinstance(the_template, State):
                kind = type(the_template).__name__
                raise TypeError(f"the_template must be a th_compat.Tensor, not {kind}") from None
            preserves = code == lib.THX_FORMAT_PRESERVE  # a sparse template has no strides
            return self.resize_(
                the_template.shape,
                memory_format="contiguous_format" if preserves else memory_format,
            )
        if self._names and self.has_names():
            naming.check_resize(self._names, self.shape, the_template.shape, None)
            naming.check_output(self._names, names)
        try:
            if _resize_as(self._ptr, template, code):
                raise last_error()
        finally:
            self._shape = self._strides = None
        self._names = names
        return self

    def set_(
        self: _Self,
        source: Any = None,
        storage_offset: int | None = None,
        size: Shape = None,
        stride: Shape = (),
    ) -> _Self:
        """View `source`, a storage or a tensor, growing it if it is too small.

        Without a geometry, this views the whole storage or the same elements as the tensor.
        Without a source, the tensor becomes empty, on a new storage.
        """
        if self._names and self.has_names():
            raise naming.unsupported("set_")
        if stride is None:
            stride = ()
        self._shape = self._strides = None  # letting go of the old storage can run finalizers
        try:
            if type(source) is not UntypedStorage or storage_offset is None or size is None:
                self._set_other(source, storage_offset, size, stride)
            elif _set_storage(self._ptr, source._ptr, storage_offset, size, stride):
                raise last_error()
        finally:
            self._shape = self._strides = None
        return self

    def _set_other(self, source: object, offset: int | None, size: Shape, stride: Shape) -> None:
        if (offset is None) != (size is None) or (size is None and integers(stride, "stride")):
            raise TypeError("set_ takes storage_offset and size together, and stride with both")
        if isinstance(source, Storage):
            if isinstance(source, TypedStorage) and source.dtype is not self.dtype:
                raise RuntimeError(
                    f"Expected a storage of type {self.dtype} or an UntypedStorage, "
                    f"but got type {source.dtype}"
                )
            if size is None:
                offset, size = 0, source.nbytes() // self.element_size()
            check(_set_storage(self._ptr, source._ptr, offset, size, stride))
        elif isinstance(source, State):
            self._set_tensor(source, offset, size, stride)
        elif source is None and size is None:
            self._set_other(TYPED_STORAGES[self.dtype](device=self.device), None, None, ())
        else:
            raise TypeError(f"set_ needs a storage or a tensor, not {type(source).__name__}")

    def _set_tensor(self, source: State, offset: int | None, size: Shape, stride: Shape) -> None:
        if source.has_names():
            raise naming.unsupported("set_")
        if offset is None:
            check(lib.thx_tensor_set(self._ptr, source._ptr))
            return
        if not source.is_contiguous():
            raise RuntimeError("passed in tensor to be used as storage must be contiguous")
        storage = source.untyped_storage()
        start = source.storage_offset() + integers((offset,), "storage_offset")[0]
        check(_set_storage(self._ptr, storage._ptr, start, size, stride))

    def maybe_zero_dim(self: _Self, condition_when_zero_dim: bool) -> _Self:
        """Turn a tensor of shape [1] into a scalar, in place, if the condition holds."""
        if condition_when_zero_dim and self.shape == (1,):
            scalar = tensor_from_pointer(lib.thx_tensor_select(self._ptr, 0, 0))
            self._names = None
            self.set_(scalar)
        return self

    def release_resources(self) -> None:
        """Let go of the storage and keep the shape. Data access is refused until a resize."""
        lib.thx_glue_drop_storage(self._live())
