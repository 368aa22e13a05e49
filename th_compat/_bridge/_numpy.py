"""NumPy arrays as TH tensors."""

from typing import Any

import numpy as np

from th_compat import _dtype
from th_compat._bridge import _own
from th_compat._bridge._errors import Refusal
from th_compat._bridge._kind import Description, Lender, View, lender_of
from th_compat._bridge._parameter import Parameter
from th_compat._lib import Pointer, lib

_USE_TENSOR = "pass a th_compat.Tensor, or an empty array that owns its data"
_CODES: dict[Any, int] = {}


def describe(array: Any, parameter: Parameter) -> Description:
    if parameter.struct is None and not parameter.takes_anything and array.ndim == 0:
        return None  # a number
    dtype = _CODES.get(array.dtype)
    if dtype is None:
        dtype = _learn_code(array.dtype, parameter)
    if dtype != parameter.tensor_dtype or parameter.on_cuda:
        parameter.check(False, dtype, lib.THX_DEVICE_CPU)
    if array.size == 0:
        strides = (1,) * array.ndim
        return KIND, None, 0, 0, 0, dtype, lib.THX_DEVICE_CPU, 0, array.shape, strides
    flags, itemsize = array.flags, array.itemsize
    if not flags.writeable:
        parameter.refuse(
            "the array is read-only, and C might write to it. Pass a copy, or "
            "th_compat.from_numpy(array) if you know that it does not"
        )
    if not flags.aligned or not (flags.c_contiguous or _has_th_strides(array)):
        parameter.refuse("the array is unaligned or has negative strides. Pass array.copy()")
    strides = tuple([abs(stride) // itemsize for stride in array.strides])
    data, nbytes = KIND.locate(array)
    return KIND, array, id(array), data, nbytes, dtype, lib.THX_DEVICE_CPU, 0, array.shape, strides


def _has_th_strides(array: Any) -> bool:
    steps = zip(array.shape, array.strides, strict=True)
    return all(stride >= 0 and stride % array.itemsize == 0 for size, stride in steps if size > 1)


def _span(array: Any) -> int:
    """The bytes from the first element to the end of the last."""
    if array.flags.c_contiguous:
        return int(array.nbytes)
    steps = zip(array.shape, array.strides, strict=True)
    return int(array.itemsize + sum((size - 1) * stride for size, stride in steps))


def describe_masked(array: Any, parameter: Parameter) -> Description:
    parameter.refuse("C would ignore the mask. Pass array.filled(...) or array.data")


def _learn_code(dtype: Any, parameter: Parameter) -> int:
    found = _dtype.find_dtype(dtype)
    if found is None:
        parameter.refuse(f"TH has no type for the dtype {dtype}")
    return _CODES.setdefault(dtype, found._code)


class _Window:
    """Shows part of the memory of `owner` to NumPy, which keeps this object alive."""

    def __init__(self, owner: Any, view: View) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": f"V{owner.itemsize}",
            "data": (owner.ctypes.data + view.offset * owner.itemsize, False),
            "shape": view.sizes,
            "strides": tuple([stride * owner.itemsize for stride in view.strides]),
        }


class _NumPy(Lender):
    def locate(self, owner: Any) -> tuple[int, int]:
        return owner.ctypes.data, _span(owner)

    def grow(self, owner: Any, nbytes: int) -> None:
        if nbytes > _span(owner):
            raise Refusal(f"a NumPy array cannot grow, as its views would dangle: {_USE_TENSOR}")

    def write_back(self, argument: Any, parameter: Parameter, tensor: int) -> None:
        view = View.left_in(parameter, tensor)
        count = lib.thx_tensor_numel(view.pointer)
        is_reshape = (
            count == argument.size
            and argument.flags.c_contiguous
            and lib.thx_tensor_is_contiguous(view.pointer, lib.THX_FORMAT_CONTIGUOUS)
            and (count == 0 or (view.offset == 0 and lender_of(view.storage) is argument))
        )
        if is_reshape:
            argument.resize(view.sizes, refcheck=False)
        elif argument.size == 0 and argument.flags.owndata and argument.flags.writeable:
            values = self.new_tensor(view)
            argument.resize(view.sizes, refcheck=False)  # no view of it has an element to lose
            argument[...] = values
        else:
            parameter.refuse_change(
                f"a NumPy array of shape {argument.shape} cannot become another view, here of "
                f"shape {view.sizes}: {_USE_TENSOR}"
            )

    def new_tensor(self, view: View) -> Any:
        owner = lender_of(view.storage)
        if isinstance(owner, np.ndarray) and _CODES[owner.dtype] == view.dtype:
            return np.asarray(_Window(owner, view)).view(owner.dtype)
        tensor = _own.KIND.new_tensor(view)
        return tensor.numpy() if view.device == lib.THX_DEVICE_CPU else tensor

    def new_storage(self, storage: Pointer) -> Any:
        return _own.KIND.new_storage(storage)


KIND = _NumPy()
