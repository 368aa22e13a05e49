"""NumPy arrays as TH tensors."""

import functools
import sys
from typing import Any

import numpy as np

from th_compat import _native
from th_compat._bridge._library import Call, Lender, Offer, check_fit, private
from th_compat._bridge._parameter import Parameter
from th_compat._tensor.dtype import find_dtype
from th_compat._tensor.errors import Refusal
from th_compat._tensor.tensor import Tensor

_USE_TENSOR = "pass a th_compat.Tensor, or an empty array that owns its data"
_our_dtype = functools.cache(find_dtype)


def read_array(array: Any, parameter: Parameter, call: Call) -> Any:
    masked = sys.modules.get("numpy.ma")
    if masked and isinstance(array, masked.MaskedArray):
        parameter.refuse("C would ignore the mask. Pass array.filled(...) or array.data")
    if parameter.takes_number and array.size == 1:
        return array.item()
    dtype = _our_dtype(array.dtype)
    if dtype is None:
        parameter.refuse(f"TH has no type for the dtype {array.dtype}")
    parameter.check(False, dtype._code, _native.DEVICE_CPU)
    place = dtype._code, _native.DEVICE_CPU, 0, array.shape
    if array.size == 0:
        return Offer(LIBRARY, array, None, 0, *place, (1,) * array.ndim)
    flags, itemsize = array.flags, array.itemsize
    if not flags.writeable:
        parameter.refuse(
            "the array is read-only, and C might write to it. Pass a copy, or "
            "th_compat.from_numpy(array) if you know that it does not"
        )
    if not flags.aligned or not (flags.c_contiguous or _has_th_strides(array)):
        parameter.refuse("the array is unaligned or has negative strides. Pass array.copy()")
    strides = [abs(stride) // itemsize for stride in array.strides]
    if not flags.c_contiguous:
        parameter.warn_of_layout(array.shape, strides)
    return Offer(LIBRARY, array, _Memory(array), id(array), *place, strides)


def _has_th_strides(array: Any) -> bool:
    steps = zip(array.shape, array.strides, strict=True)
    return all(stride >= 0 and stride % array.itemsize == 0 for size, stride in steps if size > 1)


class _Memory:
    """The bytes of an array, from its first element to the end of its last."""

    __slots__ = ("array",)

    def __init__(self, array: Any) -> None:
        self.array = array

    def data_ptr(self) -> int:
        return int(self.array.ctypes.data)

    def nbytes(self) -> int:
        array = self.array
        if array.flags.c_contiguous:
            return int(array.nbytes)
        steps = zip(array.shape, array.strides, strict=True)
        return int(array.itemsize + sum((size - 1) * stride for size, stride in steps))


def _array_behind(tensor: Tensor) -> Any:
    memory = _native.memory_of(tensor)
    return memory.array if isinstance(memory, _Memory) else None


class _Window:
    """Shows part of the memory of `owner` to NumPy, which keeps this object alive."""

    def __init__(self, owner: Any, view: Tensor) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": f"V{owner.itemsize}",
            "data": (owner.ctypes.data + view.storage_offset() * owner.itemsize, False),
            "shape": tuple(view.shape),
            "strides": tuple([stride * owner.itemsize for stride in view.stride()]),
        }


class _NumPy(Lender):
    def grow(self, memory: Any, nbytes: int) -> None:
        if nbytes > memory.nbytes():
            raise Refusal(f"a NumPy array cannot grow, as its views would dangle: {_USE_TENSOR}")

    def write_back(self, subject: Any, parameter: Parameter, changed: Tensor) -> None:
        check_fit(changed, parameter)
        count, shape = changed.numel(), tuple(changed.shape)
        is_reshape = (
            count == subject.size
            and subject.flags.c_contiguous
            and changed.is_contiguous()
            and (not count or (not changed.storage_offset() and _array_behind(changed) is subject))
        )
        if is_reshape:
            subject.resize(shape, refcheck=False)
        elif subject.size == 0 and subject.flags.owndata and subject.flags.writeable:
            values = self.new_tensor(changed)
            subject.resize(shape, refcheck=False)  # no view of it has an element to lose
            subject[...] = values
        else:
            parameter.refuse_change(
                f"a NumPy array of shape {subject.shape} cannot become another view, here of "
                f"shape {shape}: {_USE_TENSOR}"
            )

    def new_tensor(self, returned: Tensor) -> Any:
        owner = _array_behind(returned)
        if owner is not None and _our_dtype(owner.dtype) is returned.dtype:
            return np.asarray(_Window(owner, returned)).view(owner.dtype)
        tensor = private(returned)
        return tensor.numpy() if tensor.is_cpu else tensor


LIBRARY = _NumPy()
