"""The methods of a tensor whose dimensions have names. The C methods hand such tensors over.

Each function here takes the names, and an object without names for the same C tensor.
"""

from __future__ import annotations

from th_compat import _native
from th_compat._tensor import names as naming
from th_compat._tensor.layout import integers
from th_compat._tensor.names import Names, position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._native import Tensor


def _with(result: Tensor, names: Names | None) -> Tensor:
    result._names = names and naming.compact(names)
    return result


def _size(names: Names, plain: Tensor, dim: Any = None) -> Any:
    return plain.size(position(names, dim))


def _stride(names: Names, plain: Tensor, dim: Any = None) -> Any:
    return plain.stride(position(names, dim))


def _narrow(names: Names, plain: Tensor, dim: Any, start: int, length: int) -> Tensor:
    return _with(plain.narrow(position(names, dim), start, length), names)


def _select(names: Names, plain: Tensor, dim: Any, index: int) -> Tensor:
    dim = position(names, dim)
    return _with(plain.select(dim, index), naming.without(names, [dim]))


def _transpose(names: Names, plain: Tensor, dim0: Any, dim1: Any) -> Tensor:
    dims = position(names, dim0), position(names, dim1)
    return _with(plain.transpose(*dims), naming.swapped(names, *dims))


def _expand(names: Names, plain: Tensor, *size: Any, **options: Any) -> Tensor:
    result = plain.expand(*size, **options)
    return _with(result, naming.padded(names, result.dim()))


def _squeeze(names: Names, plain: Tensor, dim: Any = None, *more: int) -> Tensor:
    dim = (dim, *more) if more else position(names, dim)
    result = plain.squeeze(dim)
    asked = range(plain.dim()) if dim is None else integers(dim)
    return _with(result, naming.without(names, (d for d in asked if plain.shape[d] == 1)))


def _diagonal(names: Names, plain: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    result = plain.diagonal(offset, dim1, dim2)
    kept = naming.without(names, (dim1, dim2))
    return _with(result, kept and (*kept, None))


def _index(names: Names, plain: Tensor, key: Any) -> Tensor:
    return _with(plain[key], naming.indexed(names, key if isinstance(key, tuple) else (key,)))


_VIEWS: dict[str, Any] = {
    "size": _size,
    "stride": _stride,
    "narrow": _narrow,
    "select": _select,
    "transpose": _transpose,
    "expand": _expand,
    "squeeze": _squeeze,
    "diagonal": _diagonal,
    "__getitem__": _index,
    "detach": lambda names, plain: _with(plain.detach(), names),
    "_range": lambda names, plain, *bounds: _with(plain._range(*bounds), names),
    "as_strided": lambda names, plain, *args, **kwargs: plain.as_strided(*args, **kwargs),
}

# ---- In place. Each returns the tensor's new names. ----


def _copy(self: Tensor, plain: Tensor, other: Tensor) -> Names | None:
    names = naming.broadcast(self.names, other.names)
    plain.copy_(_native.same_tensor(other))
    return names


def _resize(
    self: Tensor, plain: Tensor, size: Any, *more: int, memory_format: Any = None
) -> Names | None:
    shape = integers((size, *more) if more else size)
    naming.check_resize(self.names, self.shape, shape, memory_format)
    return self._names


def _resize_as(
    self: Tensor, plain: Tensor, the_template: Tensor, *, memory_format: Any = None
) -> Names | None:
    if self._names:
        naming.check_resize(self._names, self.shape, the_template.shape, None)
        naming.check_output(self._names, the_template._names)
    plain.resize_as_(_native.same_tensor(the_template), memory_format=memory_format)
    return the_template._names


_IN_PLACE: dict[str, Any] = {"copy_": _copy, "resize_": _resize, "resize_as_": _resize_as}


def _call(method: str, self: Tensor, /, *args: Any, **kwargs: Any) -> Any:
    if self._names and not self.has_names():  # C has changed the rank, and the names are gone
        return getattr(self, method)(*args, **kwargs)
    plain = _native.same_tensor(self)
    if method in _VIEWS:
        return _VIEWS[method](self._names, plain, *args, **kwargs)
    if method not in _IN_PLACE:
        raise naming.unsupported(method.lstrip("_"))
    self._names = _IN_PLACE[method](self, plain, *args, **kwargs)
    return self


_native.register(call_named=_call)
