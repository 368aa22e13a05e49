"""The methods that read, write and copy elements."""

from __future__ import annotations

from th_compat import _device, _dtype, _numbers
from th_compat._layout import format_code
from th_compat._lib import check, last_error, lib
from th_compat._methods import names as naming
from th_compat._methods.state import State, pointer_of, tensor_from_pointer
from th_compat._methods.views import Views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from th_compat._tensor import Tensor

    _Self = TypeVar("_Self", bound="Data")


_CONTIGUOUS = lib.THX_FORMAT_CONTIGUOUS
_PRESERVE = lib.THX_FORMAT_PRESERVE
_copy = lib.thx_glue_copy
_fill = lib.thx_glue_fill


class Data(Views):
    __slots__ = ()

    def copy_(self: _Self, other: Any, non_blocking: bool = False) -> _Self:
        """Copy the elements of `other`, broadcasting them to this shape and casting them."""
        try:
            names = other._names or self._names
        except AttributeError:
            if isinstance(other, (int, float, complex)):
                return self.fill_(other)
            pointer_of(other, "the source of copy_")
            raise
        if names:
            names = naming.broadcast(self.names, other.names)
        if _copy(self._ptr, other._ptr):
            raise last_error()
        if names:
            self._names = names
        return self

    def fill_(self: _Self, value: Any) -> _Self:
        """Set every element to a number, which must fit the dtype, or to a scalar tensor."""
        status = _fill(self._ptr, value)
        if not status:
            return self
        if status != lib.THX_GLUE_NOT_A_NUMBER:
            raise last_error()
        if not isinstance(value, Data):
            _numbers.fill(self._ptr, value)
        elif value.dim():
            raise RuntimeError(
                "fill_ only supports 0-dimension value tensor but got tensor with "
                f"{value.dim()} dimensions."
            )
        elif self.is_meta:
            self.zero_()
        else:
            check(_fill(self._ptr, value.to(self.dtype).tolist()))
        return self

    def zero_(self: _Self) -> _Self:
        """Set every element to zero."""
        return self.fill_(0)

    def __setitem__(self, key: Any, value: Any) -> None:
        target = self[key]
        if isinstance(value, (int, float, complex)):
            target.fill_(value)
            return
        if not isinstance(value, Data):
            made = _numbers.from_nested(value, self.dtype, _device.CPU)
            value = tensor_from_pointer(lib.thx_tensor_alias(made))
        while value.dim() > target.dim() and value.size(0) == 1:
            value = value.select(0, 0)
        if value.dim():
            # Expanded first, as in PyTorch, which then does not refuse `t[:] = t[0]` as an overlap.
            target.copy_(value if value.shape == target.shape else value.expand(target.shape))
        else:
            target.fill_(value)

    def __delitem__(self, key: Any) -> None:
        raise TypeError("Tensor does not support deleting items")

    def clone(self, *, memory_format: object = None) -> Tensor:
        """Return a copy on a new storage. By default its dimensions lie in the same order."""
        pointer = lib.thx_glue_duplicate(self._ptr, format_code(memory_format))
        return tensor_from_pointer(pointer, self._names)

    def contiguous(self: _Self, memory_format: object = None) -> _Self | Tensor:
        """Return the tensor itself if it is contiguous in `memory_format`, and a copy if not."""
        pointer = self._live()
        code = _CONTIGUOUS if memory_format is None else format_code(memory_format)
        if lib.thx_tensor_is_contiguous(pointer, code):
            return self
        if code == _PRESERVE:
            raise RuntimeError("preserve memory format is unsupported by the contiguous operator")
        return tensor_from_pointer(lib.thx_glue_duplicate(pointer, code), self._names)

    def to(
        self: _Self,
        *targets: Any,
        device: object = None,
        dtype: object = None,
        non_blocking: bool = False,
        copy: bool = False,
        memory_format: object = None,
    ) -> _Self | Tensor:
        """Return the tensor with another device, dtype or format, or itself if nothing changes.

        By position, this takes a dtype, a device, a device and a dtype, or a tensor to match.
        """
        device, dtype, flags = _read_targets(targets, device, dtype)
        pointer, format = self._live(), format_code(memory_format)
        now = lib.thx_tensor_dtype(pointer), lib.thx_tensor_device(pointer)
        wanted = (
            now[0] if dtype is None else _dtype.as_dtype(dtype)._code,
            now[1] if device is None else _device.device_code(device),
        )
        kept_formats = lib.THX_FORMAT_NONE, _PRESERVE, lib.thx_tensor_format(pointer)
        if wanted == now and format in kept_formats and not (copy or any(flags[1:])):
            return self
        return tensor_from_pointer(lib.thx_glue_clone(pointer, *wanted, format), self._names)

    def cpu(self: _Self) -> _Self | Tensor:
        """Return the tensor on the cpu, copying it if it is elsewhere."""
        return self.to(device="cpu")

    def tolist(self) -> Any:
        """Return the elements as nested lists, or as a number for a scalar."""
        return _numbers.to_nested(self._ptr)

    def item(self) -> Any:
        """Return the only element as a Python number."""
        if self.numel() != 1:
            raise RuntimeError(
                f"a Tensor with {self.numel()} elements cannot be converted to Scalar"
            )
        if self.is_meta:
            raise RuntimeError("Tensor.item() cannot be called on meta tensors")
        value = self.tolist()
        while isinstance(value, list):
            (value,) = value
        return value

    def __bool__(self) -> bool:
        if self.numel() != 1:
            amount = "more than one value" if self.numel() else "no values"
            raise RuntimeError(f"Boolean value of Tensor with {amount} is ambiguous")
        return bool(self.item())

    def _only_number(self) -> Any:
        if self.numel() != 1:
            raise ValueError("only one element tensors can be converted to Python scalars")
        return self.item()

    def __int__(self) -> int:
        return int(self._only_number())

    def __float__(self) -> float:
        return float(self._only_number())

    def __complex__(self) -> complex:
        return complex(self._only_number())

    def __index__(self) -> int:
        if self.numel() != 1 or self.dtype._kind > _dtype.INTEGER:
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(self.item())


def _read_targets(
    targets: tuple[Any, ...], device: object, dtype: object
) -> tuple[object, object, list[bool]]:
    """Sort the positional arguments of `to` into a device, a dtype, and non_blocking and copy."""
    flags: list[bool] = []
    for target in targets:
        is_dtype = _dtype.find_dtype(target) or _dtype.is_foreign_dtype(target)
        if isinstance(target, bool) and len(flags) < 2:
            flags.append(target)
        elif isinstance(target, State) and device is dtype is None:
            device, dtype = target.device, target.dtype
        elif is_dtype and dtype is None:
            dtype = target
        elif not is_dtype and device is None:
            device = target
        elif target is not None:
            raise TypeError("to() takes at most one device and one dtype, or one tensor")
    return device, dtype, flags
