"""The functions that make tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence

from th_compat import _dtype, _exchange, _numbers
from th_compat._device import DEVICE_CODES, META, device_code
from th_compat._dtype import as_dtype
from th_compat._layout import Shape, as_layout, format_code, integers, is_strided
from th_compat._lib import check, lib
from th_compat._methods import names as naming
from th_compat._methods.state import pointer_of
from th_compat._tensor import Tensor, tensor_from_pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_empty = lib.thx_glue_empty
_empty_strided = lib.thx_glue_empty_strided
_known_device = DEVICE_CODES.get
_FLOAT32 = _dtype.float32._code


def check_options(layout: object, device: int, pin_memory: object) -> None:
    """Refuse a layout or a pinning that `device` does not have."""
    if device == META and not is_strided(layout):
        raise NotImplementedError("strided meta tensors not supported yet")  # sic
    if pin_memory and device != META:
        raise RuntimeError(
            "pin_memory=True needs an accelerator backend that can pin cpu memory, "
            "and none is registered"
        )


def _check_strided(function: str, layout: object, device: int, pin_memory: object) -> None:
    check_options(layout, device, pin_memory)
    if not is_strided(layout):
        raise NotImplementedError(f"{function} needs the strided layout, not {layout}")


def empty(
    size: Shape,
    *more: int,
    dtype: object = None,
    layout: object = None,
    device: object = None,
    pin_memory: bool | None = False,
    memory_format: object = None,
    names: Sequence[str | None] | None = None,
) -> Tensor:
    """Return a tensor whose elements are unset. On meta it has no data at all."""
    if more:
        size = (size, *more)
    element = _FLOAT32 if dtype is None else as_dtype(dtype)._code
    place = _known_device(device) or device_code(device)
    if layout is None and memory_format is None and names is None and not pin_memory:
        return tensor_from_pointer(_empty(size, element, place, 0))
    check_options(layout, place, pin_memory)
    format = format_code(memory_format)
    if is_strided(layout):
        named = None if names is None else naming.checked(names, len(integers(size)))
        return tensor_from_pointer(_empty(size, element, place, format), named)
    from th_compat._ops.sparse import empty_sparse

    as_layout(layout)
    if format or names is not None:
        raise RuntimeError("a sparse tensor has neither a memory format nor names")
    return empty_sparse(size, dtype, device)


def empty_strided(
    size: Shape,
    stride: Shape,
    *,
    dtype: object = None,
    layout: object = None,
    device: object = None,
    pin_memory: bool | None = False,
) -> Tensor:
    """Return a tensor with the given strides, on a storage that just fits. Elements are unset."""
    element = _FLOAT32 if dtype is None else as_dtype(dtype)._code
    place = _known_device(device) or device_code(device)
    if layout is not None or pin_memory:
        _check_strided("empty_strided", layout, place, pin_memory)
    return tensor_from_pointer(_empty_strided(size, stride, element, place))


def empty_like(
    input: Tensor,
    *,
    dtype: object = None,
    layout: object = None,
    device: object = None,
    pin_memory: bool | None = False,
    memory_format: object = None,
) -> Tensor:
    """Return an unset tensor shaped as `input`. By default its dimensions lie in the same order."""
    source = pointer_of(input, "input")
    element = as_dtype(dtype, input.dtype)._code
    place = device_code(input.device if device is None else device)
    _check_strided("empty_like", layout, place, pin_memory)
    pointer = lib.thx_tensor_empty_like(source, element, place, format_code(memory_format))
    return tensor_from_pointer(pointer, input._names)


def full(size: Shape, fill_value: Any, *, dtype: object = None, **options: Any) -> Tensor:
    """Return a tensor of one value, whose kind sets the default dtype. Options are as `empty`."""
    number = _numbers.plain_number(fill_value)
    result = empty(size, dtype=as_dtype(dtype, _numbers.default_dtype(number)), **options)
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
    dtype: object = None,
    device: object = None,
    names: Sequence[str | None] | None = None,
) -> Tensor:
    """Return a copy of a number, nested sequences, an array or a tensor."""
    if isinstance(data, Tensor):
        result = data.to(device=device, dtype=dtype, copy=True)
    else:
        element = None if dtype is None else as_dtype(dtype)
        made = _numbers.from_nested(data, element, device_code(device))
        result = tensor_from_pointer(lib.thx_tensor_alias(made))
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
    start: Any = 0, end: Any = None, step: Any = 1, *, dtype: object = None, device: object = None
) -> Tensor:
    """Return start, start + step, ... up to but without `end`. One argument is the end."""
    bounds: list[Any] = [0, start, step] if end is None else [start, end, step]
    bounds = [_numbers.plain_number(bound) for bound in bounds]
    all_integers = all(isinstance(bound, int) for bound in bounds)
    element = as_dtype(dtype, _dtype.int64 if all_integers else _dtype.float32)
    if element._kind not in (_dtype.INTEGER, _dtype.FLOATING):
        raise NotImplementedError(f"arange is not implemented for {element}")
    count = _count_steps(*bounds)
    kind = int if element._kind == _dtype.INTEGER else float
    first, last, gap = map(kind, bounds)
    if kind is int:
        integers((first, last, gap), "the range")
        if gap == 0:
            raise ValueError(f"a step of {step} is zero in {element}")
    result = empty(count, dtype=element, device=device)
    if not result.is_meta:
        check(lib.thx_glue_arange(result._ptr, first, gap))
    return result


def from_numpy(array: Any, /) -> Tensor:
    """Return a view of a NumPy array. It cannot grow, and is read-only if the array is."""
    return tensor_from_pointer(_exchange.borrow_array(array))


def frombuffer(buffer: Any, *, dtype: object, count: int = -1, offset: int = 0) -> Tensor:
    """Return a vector that views `count` elements of a buffer, from `offset` bytes in."""
    if dtype is None:
        raise TypeError("frombuffer needs the dtype of the buffer's elements")
    return tensor_from_pointer(_exchange.borrow_buffer(buffer, as_dtype(dtype), count, offset))


def from_dlpack(ext_tensor: Any, *, device: object = None, copy: bool | None = None) -> Tensor:
    """Return a view of an object that has `__dlpack__`, or of a DLPack capsule.

    It is a copy if `copy` is true, or if `device` is another and `copy` is None.
    """
    place = None if device is None else device_code(device)
    view = tensor_from_pointer(_exchange.borrow_dlpack(ext_tensor))
    if copy is False and place not in (None, device_code(view.device)):
        raise ValueError(f"cannot move from {view.device} to {device} without a copy")
    return view.to(device=device, copy=bool(copy)) if copy or place is not None else view
