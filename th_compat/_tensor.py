"""The Tensor class. Most of its methods are in th_compat._methods."""

from __future__ import annotations

import builtins
from collections.abc import Callable

from th_compat import _device, _dtype, _exchange, _numbers
from th_compat._layout import Size
from th_compat._lib import NULL, lib
from th_compat._methods.export import Export
from th_compat._methods.resize import Resizing
from th_compat._methods.state import set_tensor_class, tensor_from_pointer
from th_compat._printing import describe
from th_compat._storage import Storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

__all__ = ["Tensor", "construct", "tensor_from_pointer"]


def _cast_method(dtype: _dtype.dtype) -> Callable[[Tensor], Tensor]:
    def cast(self: Tensor) -> Tensor:
        return self.to(dtype=dtype)

    cast.__doc__ = f"Return the tensor as {dtype._name}, copying it unless it is that already."
    return cast


class Tensor(Resizing, Export):
    """A strided view of a storage, with the shape and storage API of torch.Tensor.

    `Tensor(2, 3)` and `Tensor([1, 2])` are the legacy ways to make a float32 one; see `empty`,
    `tensor` and `from_numpy` for the others. Arithmetic is NumPy's: `np.asarray(t)` is a view.
    """

    __module__ = "th_compat"
    __slots__ = ()

    def __new__(cls, *args: Any, device: object = None) -> Tensor:
        if len(args) == 1 and isinstance(args[0], Tensor) and device is None:
            made = Tensor.detach(args[0])  # whatever its dtype and device
        else:
            made = construct(args, _dtype.float32, _device.device_code(device))
        tensor = object.__new__(cls)
        tensor._ptr, made._ptr = made._ptr, NULL
        tensor._shape = tensor._strides = None
        tensor._names = made._names
        return tensor

    def new(self, *args: Any, device: object = None) -> Tensor:
        """Return a tensor of this dtype and device, from sizes, data, a storage or a tensor."""
        place = _device.device_code(self.device if device is None else device)
        return construct(args, self.dtype, place)

    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """Return the type's name, such as "torch.FloatTensor", or convert to a type or dtype."""
        if dtype is None:
            return self.toString()
        name = dtype.__name__ if isinstance(dtype, type) else dtype
        if not isinstance(name, str) or not name.endswith("Tensor"):
            return self.to(dtype=dtype)
        for device in ("cpu", "cuda", "meta"):
            for known in _dtype.BY_CODE.values():
                if _type_name(known, device, False) in (name, f"torch.{name}"):
                    return self.to(self.device if device == self.device.type else device, known)
        raise ValueError(f"invalid type: {name!r}")

    def toString(self) -> str:
        """Return the type's name, such as "torch.FloatTensor"."""
        if not self.defined():
            return "UndefinedType"
        return _type_name(self.dtype, self.device.type, self.is_sparse)

    def type_as(self, other: Tensor) -> Tensor:
        """Return the tensor with the dtype and device of `other`."""
        return self.to(other)

    def sparse_dim(self) -> builtins.int:
        """Return the number of dimensions that indices address: 0 unless the tensor is sparse."""
        return 0

    def dense_dim(self) -> builtins.int:
        """Return the number of dimensions that are not sparse."""
        return self.dim() - self.sparse_dim()

    def indices(self) -> Tensor:
        """Return the indices of a coalesced sparse tensor, one column per entry."""
        raise RuntimeError("indices expected sparse coordinate tensor layout but got Strided")

    def values(self) -> Tensor:
        """Return the values of a coalesced sparse tensor, one row per entry."""
        raise RuntimeError("values expected sparse tensor layout but got Strided")

    def to_dense(self) -> Tensor:
        """Return a strided tensor with the same elements: itself, unless it is sparse."""
        return self

    @property
    def grad(self) -> NoReturn:
        """Raises, because there is no autograd."""
        raise RuntimeError("grad is not implemented for Tensor")

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
    ) -> NoReturn:
        """Raise, because there is no autograd."""
        raise RuntimeError("backward is not implemented for Tensor")

    def set_data(self, new_data: Tensor) -> NoReturn:
        """Raise, because there is no autograd. `set_` makes a tensor view other data."""
        raise RuntimeError("set_type is not implemented for Tensor")

    # Python's default, identity, would make `t[0] == 1` quietly false.
    def __eq__(self, other: object) -> Any:
        return self._compare("__eq__", other)

    def __ne__(self, other: object) -> Any:
        return self._compare("__ne__", other)

    def _compare(self, method: str, other: object) -> Any:
        if isinstance(other, Tensor):
            other = other._comparable()
        elif not isinstance(other, (int, float, complex)) and not _numbers.is_array(other):
            return NotImplemented
        result = getattr(self._comparable(), method)(other)
        if result is NotImplemented:
            return result
        return tensor_from_pointer(_exchange.borrow_array(result.__array__())).clone()

    def __contains__(self, element: object) -> builtins.bool:
        matches = self._compare("__eq__", element)
        return matches is not NotImplemented and builtins.bool(matches.numpy().any())

    def _comparable(self) -> Any:
        return (self.float() if self.dtype is _dtype.bfloat16 else self).numpy()

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return describe(self)

    def __format__(self, spec: str) -> str:
        if self.defined() and self.dim() == 0 and not self.is_meta and not self.is_sparse:
            return format(self.item(), spec)
        return super().__format__(spec)

    def __reduce__(self) -> tuple[Any, ...]:
        from th_compat._pickle import reduce_tensor

        return reduce_tensor(self)

    byte = _cast_method(_dtype.uint8)
    char = _cast_method(_dtype.int8)
    short = _cast_method(_dtype.int16)
    int = _cast_method(_dtype.int32)
    long = _cast_method(_dtype.int64)
    half = _cast_method(_dtype.float16)
    bfloat16 = _cast_method(_dtype.bfloat16)
    float = _cast_method(_dtype.float32)
    double = _cast_method(_dtype.float64)
    cfloat = _cast_method(_dtype.complex64)
    cdouble = _cast_method(_dtype.complex128)
    bool = _cast_method(_dtype.bool_)


set_tensor_class(Tensor)


def _type_name(dtype: _dtype.dtype, device_type: str, is_sparse: bool) -> str:
    place = "" if device_type == "cpu" else f"{device_type}."
    return f"torch.{place}{'sparse.' * is_sparse}{dtype._th_name}Tensor"


def construct(args: tuple[Any, ...], dtype: _dtype.dtype, device: int) -> Tensor:
    """Make a tensor as the legacy constructors do: from sizes, data, a storage or a tensor."""
    source = args[0] if len(args) == 1 else None
    if isinstance(source, (Storage, Tensor)):
        if isinstance(source, Tensor) and source.dtype is not dtype:
            raise TypeError(f"expected a tensor of type {dtype}, not {source.dtype}")
        return construct((), dtype, device).set_(source)
    if isinstance(source, Size):
        args = source
    elif isinstance(source, (list, tuple, range)) or getattr(source, "ndim", 0) > 0:
        return tensor_from_pointer(
            lib.thx_tensor_alias(_numbers.from_nested(source, dtype, device))
        )
    elif not args:
        args = (0,)
    return tensor_from_pointer(lib.thx_glue_empty(args, dtype._code, device, 0))
