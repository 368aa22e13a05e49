"""The TH tensor library and torch.utils.ffi, for today's PyTorch and NumPy."""

from __future__ import annotations

import importlib as _importlib

from th_compat._device import device
from th_compat._dtype import (
    bfloat16,
    complex64,
    complex128,
    dtype,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
)
from th_compat._dtype import bool_ as _bool
from th_compat._layout import (
    Size,
    channels_last,
    channels_last_3d,
    contiguous_format,
    layout,
    memory_format,
    preserve_format,
    sparse_coo,
    strided,
)
from th_compat._lib import THError, get_num_threads, set_num_threads
from th_compat._ops.factories import (
    arange,
    empty,
    empty_like,
    empty_strided,
    from_dlpack,
    from_numpy,
    frombuffer,
    full,
    ones,
    tensor,
    zeros,
)
from th_compat._ops.legacy import TENSOR_TYPES as _TENSORS
from th_compat._ops.sparse import sparse_coo_tensor
from th_compat._ops.views import VIEW_COPIES as _COPIES
from th_compat._ops.views import as_function as _as_function
from th_compat._ops.views import split, view_as_complex, view_as_real
from th_compat._paths import get_include, library_path
from th_compat._storage import TYPED_STORAGES as _STORAGES
from th_compat._storage import TypedStorage, UntypedStorage
from th_compat._tensor import Tensor
from th_compat._untyped import (
    THTensor_free,
    THTensor_resize,
    THTensor_resizeNd,
    THTensor_setStorage,
    THTensor_stealAndSetStoragePtr,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING, annotations

bool = _bool
short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128

ByteTensor, ByteStorage = _TENSORS[uint8], _STORAGES[uint8]
CharTensor, CharStorage = _TENSORS[int8], _STORAGES[int8]
ShortTensor, ShortStorage = _TENSORS[int16], _STORAGES[int16]
IntTensor, IntStorage = _TENSORS[int32], _STORAGES[int32]
LongTensor, LongStorage = _TENSORS[int64], _STORAGES[int64]
HalfTensor, HalfStorage = _TENSORS[float16], _STORAGES[float16]
BFloat16Tensor, BFloat16Storage = _TENSORS[bfloat16], _STORAGES[bfloat16]
FloatTensor, FloatStorage = _TENSORS[float32], _STORAGES[float32]
DoubleTensor, DoubleStorage = _TENSORS[float64], _STORAGES[float64]
ComplexFloatTensor, ComplexFloatStorage = _TENSORS[complex64], _STORAGES[complex64]
ComplexDoubleTensor, ComplexDoubleStorage = _TENSORS[complex128], _STORAGES[complex128]
BoolTensor, BoolStorage = _TENSORS[bool], _STORAGES[bool]

as_strided = _as_function(Tensor.as_strided)
clone = _as_function(Tensor.clone)
detach = _as_function(Tensor.detach)
diagonal = _as_function(Tensor.diagonal)
narrow = _as_function(Tensor.narrow)
permute = _as_function(Tensor.permute)
reshape = _as_function(Tensor.reshape)
select = _as_function(Tensor.select)
split_with_sizes = _as_function(Tensor.split_with_sizes)
squeeze = _as_function(Tensor.squeeze)
t = _as_function(Tensor.t)
transpose = _as_function(Tensor.transpose)
unbind = _as_function(Tensor.unbind)
unsqueeze = _as_function(Tensor.unsqueeze)

alias_copy = _COPIES["alias"]
as_strided_copy = _COPIES["as_strided"]
detach_copy = _COPIES["detach"]
diagonal_copy = _COPIES["diagonal"]
expand_copy = _COPIES["expand"]
narrow_copy = _COPIES["narrow"]
permute_copy = _COPIES["permute"]
select_copy = _COPIES["select"]
slice_copy = _COPIES["slice"]
split_copy = _COPIES["split"]
split_with_sizes_copy = _COPIES["split_with_sizes"]
squeeze_copy = _COPIES["squeeze"]
t_copy = _COPIES["t"]
transpose_copy = _COPIES["transpose"]
unbind_copy = _COPIES["unbind"]
unfold_copy = _COPIES["unfold"]
unsqueeze_copy = _COPIES["unsqueeze"]
view_copy = _COPIES["view"]
view_as_complex_copy = _COPIES["view_as_complex"]
view_as_real_copy = _COPIES["view_as_real"]

# Imported at first use, to keep `import th_compat` quick: a module, and a name in it or None.
_LAZY = {
    "cdll": ("_cdll", "cdll"),
    "ffi": ("ffi", None),
    "lib": ("raw", "lib"),
    "ops": ("ops", None),
    "raw": ("raw", None),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'th_compat' has no attribute {name!r}")
    module, member = _LAZY[name]
    found = _importlib.import_module(f"th_compat.{module}")
    globals()[name] = found if member is None else getattr(found, member)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


# Without bool, int and float, which a star import would put in place of Python's.
__all__ = [
    "BFloat16Storage",
    "BFloat16Tensor",
    "BoolStorage",
    "BoolTensor",
    "ByteStorage",
    "ByteTensor",
    "CharStorage",
    "CharTensor",
    "ComplexDoubleStorage",
    "ComplexDoubleTensor",
    "ComplexFloatStorage",
    "ComplexFloatTensor",
    "DoubleStorage",
    "DoubleTensor",
    "FloatStorage",
    "FloatTensor",
    "HalfStorage",
    "HalfTensor",
    "IntStorage",
    "IntTensor",
    "LongStorage",
    "LongTensor",
    "ShortStorage",
    "ShortTensor",
    "Size",
    "THError",
    "THTensor_free",
    "THTensor_resize",
    "THTensor_resizeNd",
    "THTensor_setStorage",
    "THTensor_stealAndSetStoragePtr",
    "Tensor",
    "TypedStorage",
    "UntypedStorage",
    "alias_copy",
    "arange",
    "as_strided",
    "as_strided_copy",
    "bfloat16",
    "cdouble",
    "cfloat",
    "channels_last",
    "channels_last_3d",
    "clone",
    "complex64",
    "complex128",
    "contiguous_format",
    "detach",
    "detach_copy",
    "device",
    "diagonal",
    "diagonal_copy",
    "double",
    "dtype",
    "empty",
    "empty_like",
    "empty_strided",
    "expand_copy",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "from_numpy",
    "frombuffer",
    "full",
    "get_include",
    "get_num_threads",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "layout",
    "library_path",
    "long",
    "memory_format",
    "narrow",
    "narrow_copy",
    "ones",
    "permute",
    "permute_copy",
    "preserve_format",
    "reshape",
    "select",
    "select_copy",
    "set_num_threads",
    "short",
    "slice_copy",
    "sparse_coo",
    "sparse_coo_tensor",
    "split",
    "split_copy",
    "split_with_sizes",
    "split_with_sizes_copy",
    "squeeze",
    "squeeze_copy",
    "strided",
    "t",
    "t_copy",
    "tensor",
    "transpose",
    "transpose_copy",
    "uint8",
    "unbind",
    "unbind_copy",
    "unfold_copy",
    "unsqueeze",
    "unsqueeze_copy",
    "view_as_complex",
    "view_as_complex_copy",
    "view_as_real",
    "view_as_real_copy",
    "view_copy",
    "zeros",
]
