"""Python numbers and nested lists, as tensors."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from th_compat import _native
from th_compat._tensor import dtype as dtypes
from th_compat._tensor import exchange
from th_compat._tensor.exchange import is_array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._native import Tensor
    from th_compat._tensor.device import DeviceLike

_SURELY_FITS = 1 << 20  # elements
_DEFAULT_DTYPES: dict[type, dtypes.dtype] = {
    bool: dtypes.bool_,
    int: dtypes.int64,
    float: dtypes.float32,
    complex: dtypes.complex64,
}


def plain_number(value: Any) -> bool | int | float | complex:
    """Return a number of any library, or its zero-dimensional array, as Python's."""
    if is_array(value) and getattr(value, "ndim", None) == 0:
        value = value.tolist()
    if not isinstance(value, (int, float, complex)):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return value


def default_dtype(number: object) -> dtypes.dtype:
    for kind, dtype in _DEFAULT_DTYPES.items():
        if isinstance(number, kind):
            return dtype
    error = TypeError if isinstance(number, (str, bytes, Sequence)) else RuntimeError
    raise error(f"Could not infer dtype of {type(number).__name__}: expected a number")


def _is_nested(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def _leading_shape(data: Any) -> list[int]:
    """Return the shape that the first item at each depth implies."""
    shape: list[int] = []
    while _is_nested(data):
        if len(shape) == _native.MAX_RANK:  # which also ends a list that holds itself
            raise ValueError(f"too many dimensions: a tensor has at most {_native.MAX_RANK}")
        shape.append(len(data))
        data = data[0] if shape[-1] else None
    return [*shape, *getattr(data, "shape", ())] if is_array(data) else shape


def _flatten(data: object) -> tuple[list[int], list[Any], list[object]]:
    """Return the shape of nested data, its numbers, and the dtypes of the arrays within it."""
    expected = _leading_shape(data)
    # Lists that repeat one row, and ranges, can describe more than fits: fail before listing it.
    if math.prod(expected) > _SURELY_FITS:
        _native.empty(expected, dtype=dtypes.int64)
    shape: list[int] = []
    level: list[Any] = [data]
    array_dtypes: list[object] = []
    while level and not set(map(type, level)) <= _DEFAULT_DTYPES.keys():
        if not set(map(type, level)) <= {list, tuple}:
            array_dtypes += {item.dtype for item in level if is_array(item)}
            level = [item.tolist() if is_array(item) else item for item in level]
            if not _is_nested(level[0]):
                break
        shape.append(len(level[0]))
        level = _next_level(level, shape)
    # An empty array's lists end at its first size of 0.
    return (expected if is_array(data) and not level else shape), level, array_dtypes


def _next_level(rows: list[Any], shape: list[int]) -> list[Any]:
    items: list[Any] = []
    for row in rows:
        if type(row) is not list and not _is_nested(row):
            raise TypeError(f"expected a sequence at dim {len(shape) - 1}, not {row!r}")
        if len(row) != shape[-1]:
            raise ValueError(
                f"expected sequence of length {shape[-1]} at dim {len(shape) - 1} (got {len(row)})"
            )
        items += row
    return items


def _leaf_dtypes(data: Any) -> set[dtypes.dtype]:
    if is_array(data):
        return {exchange.native_dtype(data.dtype)}
    if _is_nested(data):
        return set().union(*map(_leaf_dtypes, data))
    return {default_dtype(data)}


def _infer_dtype(data: object, numbers: list[Any], has_arrays: bool) -> dtypes.dtype:
    samples = dict(zip(map(type, numbers), numbers, strict=True)).values()
    found = _leaf_dtypes(data) if has_arrays else set(map(default_dtype, samples))
    result = dtypes.bool_ if found else dtypes.float32
    for dtype in found:
        result = dtypes.promote(result, dtype)
    return result


def from_nested(data: Any, dtype: dtypes.dtype | None, device: DeviceLike | None) -> Tensor:
    """Return a copy of a number, nested sequences or a NumPy array."""
    device = "cpu" if device is None else device
    numpy = sys.modules.get("numpy")
    is_ndarray = numpy is not None and isinstance(data, numpy.ndarray)
    # With a dtype to convert to, an array of a type that we lack is read number by number.
    if is_ndarray and (dtype is None or dtypes.find_dtype(data.dtype.newbyteorder("="))):
        source = exchange.from_array(exchange.borrowable(data))
        return source._convert(dtype or source.dtype, device)
    shape, numbers, array_dtypes = _flatten(data)
    if dtype is None:
        dtype = _infer_dtype(data, numbers, bool(array_dtypes))
    flat = _native.from_numbers(numbers, dtype).to(device=device)
    return flat.resize_(shape, memory_format="contiguous_format")
