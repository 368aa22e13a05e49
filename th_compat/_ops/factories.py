"""The functions that make tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence

from th_compat import _native
from th_compat._native import empty, empty_strided, require_tensor
from th_compat._ops.sparse import empty_sparse
from th_compat._tensor import cuda, exchange, numbers
from th_compat._tensor import dtype as dtypes
from th_compat._tensor import names as naming
from th_compat._tensor.device import device_code
from th_compat._tensor.dtype import as_dtype
from th_compat._tensor.layout import Shape, as_layout, check_layout, integers, is_strided
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._tensor.device import DeviceLike
    from th_compat._tensor.dtype import DtypeLike
    from th_compat._tensor.layout import FormatLike


def _check_strided(function: str, layout: object, device: int) -> None:
    check_layout(layout, device)
    if not is_strided(layout):
        raise NotImplementedError(f"{function} needs the strided layout, not {layout}")


def _empty_with_options(
    *size: Any, layout: object = None, pin_memory: object = False, names: Any = None, **plain: Any
) -> Tensor:
    """The forms of `empty` that the C function leaves to Python."""
    check_layout(layout, device_code(plain.get("device")))
    if is_strided(layout):
        result = empty(*size, **plain)
        result._names = naming.checked(names, result.dim())
        return cuda.page_locked(result) if pin_memory else result
    as_layout(layout)
    if plain.pop("memory_format", None) is not None or names is not None:
        raise RuntimeError("a sparse tensor has neither a memory format nor names")
    result = empty_sparse(*size, **plain)
    return cuda.page_locked(result) if pin_memory else result


def _empty_strided_with_options(
    *geometry: Shape, layout: object = None, pin_memory: object = False, **plain: Any
) -> Tensor:
    _check_strided("empty_strided", layout, device_code(plain.get("device")))
    result = empty_strided(*geometry, **plain)
    return cuda.page_locked(result) if pin_memory else result


_native.register(
    empty_with_options=_empty_with_options, empty_strided_with_options=_empty_strided_with_options
)


def empty_like(
    input: Tensor,
    *,
    dtype: DtypeLike | None = None,
    layout: object = None,
    device: DeviceLike | None = None,
    pin_memory: bool | None = False,
    memory_format: FormatLike | None = None,
) -> Tensor:
    """Return an unset tensor shaped as `input`. By default its dimensions lie in the same order."""
    require_tensor(input, "input")
    place = input.device if device is None else device
    _check_strided("empty_like", layout, device_code(place))
    result = _native.empty_like(input, as_dtype(dtype, input.dtype), place, memory_format)
    result._names = input._names
    return cuda.page_locked(result) if pin_memory else result


def full_like(input: Tensor, fill_value: Any, **options: Any) -> Tensor:
    """Return a tensor of one value, shaped as `input`. The options are those of `empty_like`."""
    return empty_like(input, **options).fill_(fill_value)


def zeros_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor of zeros, shaped as `input`. The options are those of `empty_like`."""
    return full_like(input, 0, **options)


def ones_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor of ones, shaped as `input`. The options are those of `empty_like`."""
    return full_like(input, 1, **options)


def full(size: Shape, fill_value: Any, *, dtype: DtypeLike | None = None, **options: Any) -> Tensor:
    """Return a tensor of one value, whose kind sets the default dtype. Options are as `empty`."""
    number = numbers.plain_number(fill_value)
    result = empty(size, dtype=as_dtype(dtype, numbers.default_dtype(number)), **options)
    return result.fill_(number)


def zeros(size: Shape, *more: int, **options: Any) -> Tensor:
    """Return a tensor of zeros. The options are those of `empty`."""
    return empty(size, *more, **options).zero_()


def ones(size: Shape, *more: int, **options: Any) -> Tensor:
    """Return a tensor of ones. The options are those of `empty`."""
    return empty(size, *more, **options).fill_(1)


def tensor(
    data: Any,
    *,
    dtype: DtypeLike | None = None,
    device: DeviceLike | None = None,
    names: Sequence[str | None] | None = None,
) -> Tensor:
    """Return a copy of a number, nested sequences, an array or a tensor."""
    if isinstance(data, Tensor):
        result = data.to(device=device, dtype=dtype, copy=True)
    else:
        element = None if dtype is None else as_dtype(dtype)
        result = numbers.from_nested(data, element, device)
    if names is not None:
        result._names = naming.checked(names, result.dim())
    return result


def _count_steps(start: Any, end: Any, step: Any) -> int:
    if step == 0:
        raise RuntimeError("step must be nonzero")
    if not all(map(math.isfinite, (start, end, step))):
        raise RuntimeError(f"unsupported range: {start} -> {end} in steps of {step}")
    if (end < start) if step > 0 else (end > start):
        raise RuntimeError("upper bound and lower bound inconsistent with step sign")
    exact = all(isinstance(bound, int) for bound in (start, end, step))
    count = -((start - end) // step) if exact else (end - start) / step
    if count >= 1 << 63:
        raise RuntimeError(f"too many elements in the range {start} -> {end}")
    rounded: int = math.ceil(count)
    return rounded


def arange(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    *,
    dtype: DtypeLike | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """Return start, start + step, ... up to but without `end`. One argument is the end."""
    bounds: list[Any] = [0, start, step] if end is None else [start, end, step]
    bounds = [numbers.plain_number(bound) for bound in bounds]
    all_integers = all(isinstance(bound, int) for bound in bounds)
    element = as_dtype(dtype, dtypes.int64 if all_integers else dtypes.float32)
    if element._kind not in (dtypes.INTEGER, dtypes.FLOATING):
        raise NotImplementedError(f"arange is not implemented for {element}")
    count = _count_steps(*bounds)
    kind = int if element._kind == dtypes.INTEGER else float
    first, last, gap = map(kind, bounds)
    if kind is int:
        integers((first, last, gap), "the range")
        if gap == 0:
            raise ValueError(f"a step of {step} is zero in {element}")
    result = empty(count, dtype=element, device=device)
    if not result.is_meta:
        _native.arange(result, first, gap)
    return result


def from_numpy(array: Any, /) -> Tensor:
    """Return a view of a NumPy array. It cannot grow, and is read-only if the array is."""
    return exchange.from_array(array)


def frombuffer(buffer: Any, *, dtype: DtypeLike, count: int = -1, offset: int = 0) -> Tensor:
    """Return a vector that views `count` elements of a buffer, from `offset` bytes in."""
    if dtype is None:
        raise TypeError("frombuffer needs the dtype of the buffer's elements")
    return exchange.from_buffer(buffer, as_dtype(dtype), count, offset)


def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """Return a view of an object that has `__dlpack__`, or of a DLPack capsule.

    It is a copy if `copy` is true, or if `device` is another and `copy` is None.
    """
    place = None if device is None else device_code(device)
    view = exchange.from_dlpack(ext_tensor)
    if copy is False and place not in (None, device_code(view.device)):
        raise ValueError(f"cannot move from {view.device} to {device} without a copy")
    return view.to(device=device, copy=bool(copy)) if copy or place is not None else view
