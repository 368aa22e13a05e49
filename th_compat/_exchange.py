"""C tensors to and from NumPy arrays, buffers and DLPack capsules, without copying.

Each `borrow_` function returns a new C tensor, or NULL with the C error set.
"""

from __future__ import annotations

import operator
import sys

from th_compat import _device, _dtype
from th_compat._lib import Pointer, ffi, given, last_error, lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DLPACK_VERSION = (1, 0)
DLPACK_CPU, DLPACK_CUDA = 1, 2


class _NumpyDtypes(dict[int, object]):
    """NumPy's dtype for each of our codes. Filled on demand, since that imports NumPy."""

    def __missing__(self, code: int) -> object:
        import numpy

        dtype = _dtype.BY_CODE[code]
        if dtype is not _dtype.bfloat16:
            return self.setdefault(code, numpy.dtype(dtype._name))
        try:
            import ml_dtypes
        except ImportError:
            raise TypeError(
                "NumPy has no bfloat16: install ml_dtypes, or convert with .float() first"
            ) from None
        return self.setdefault(code, numpy.dtype(ml_dtypes.bfloat16))


class _ElementCodes(dict[object, int]):
    """Our code for each of NumPy's dtypes."""

    def __missing__(self, numpy_dtype: Any) -> int:
        if not numpy_dtype.isnative:
            raise ValueError(f"the byte order of {numpy_dtype} is not this machine's: pass a copy")
        return self.setdefault(numpy_dtype, _dtype.as_dtype(numpy_dtype)._code)


_NUMPY_DTYPES = _NumpyDtypes()
_ELEMENT_CODES = _ElementCodes()
_from_array = lib.thx_glue_from_array
_lend = lib.thx_glue_lend


def native_dtype(foreign: Any) -> _dtype.dtype:
    """Return our dtype for any library's, whatever its byte order."""
    return _dtype.as_dtype(foreign.newbyteorder("=") if hasattr(foreign, "isnative") else foreign)


def borrowable(array: Any) -> Any:
    """Return the array, or a copy if its byte order or its strides are beyond a tensor."""
    fits = all(step >= 0 and step % (array.itemsize or 1) == 0 for step in array.strides)
    if fits and array.dtype.isnative:
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def borrow_array(array: Any) -> Pointer:
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(array, numpy.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(array).__name__})")
    return _from_array(array, _ELEMENT_CODES[array.dtype])


def borrow_buffer(buffer: Any, dtype: _dtype.dtype, count: int, offset: int) -> Pointer:
    count, offset = operator.index(count), operator.index(offset)
    try:
        with memoryview(buffer) as view:
            read_only, nbytes = view.readonly, view.nbytes
            # Writing to these would crash the interpreter. Colons enclose the names of fields.
            if "O" in "".join(view.format.split(":")[::2]):
                raise ValueError("a buffer of Python objects cannot be viewed as numbers")
    except TypeError:
        raise ValueError(f"{type(buffer).__name__} has no buffer protocol") from None
    if not 0 <= offset <= nbytes:
        raise ValueError(f"offset ({offset} bytes) must lie within the buffer ({nbytes} bytes)")
    held = ffi.from_buffer(buffer)  # its owner cannot resize or close it while this lives
    available, leftover = divmod(len(held) - offset, dtype.itemsize)
    if count < 0 and leftover:
        raise ValueError(
            f"buffer length after offset ({nbytes - offset} bytes) "
            f"must be a multiple of element size ({dtype.itemsize})"
        )
    if count > available:
        raise ValueError(f"requested {count} elements, but the buffer has room for {available}")
    count = available if count < 0 else count
    return lib.thx_glue_from_memory(held, held + offset, count, dtype._code, read_only)


def borrow_dlpack(source: Any) -> Pointer:
    if hasattr(source, "is_neg") and source.is_neg():
        raise BufferError("DLPack would lose this tensor's negative bit: call resolve_neg() first")
    capsule = source
    if hasattr(source, "__dlpack__"):
        try:
            capsule = source.__dlpack__(max_version=DLPACK_VERSION)
        except TypeError:  # the producer is older than DLPack 1.0
            capsule = source.__dlpack__()
    return lib.thx_glue_from_dlpack(capsule)


class _Loan:
    """The base of a NumPy view of a tensor, which pins the memory for as long as it lives."""

    __slots__ = ("__array_struct__",)

    __array_struct__: object


def lend_array(tensor: Pointer) -> Any:
    loan = _Loan()
    loan.__array_struct__ = capsule = _lend(tensor, _NUMPY_DTYPES)
    if capsule is not None:
        return sys.modules["numpy"].asarray(loan)
    place = lib.thx_tensor_device(tensor)
    if place == _device.CPU:
        raise last_error()
    raise TypeError(
        f"can't convert {_device.device_of(place)} device type tensor to numpy. "
        "Use Tensor.cpu() to copy the tensor to host memory first."
    )


def lend_capsule(tensor: Pointer, versioned: bool, is_copy: bool) -> object:
    return given(lib.thx_glue_to_dlpack(tensor, versioned, is_copy))
