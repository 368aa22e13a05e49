"""The TH tensor library and torch.utils.ffi, for today's PyTorch and NumPy."""

from __future__ import annotations

import importlib as _importlib
import sys as _sys

from th_compat import _native, _pickle  # noqa: F401
from th_compat._native import empty, empty_strided, get_num_threads, set_num_threads
from th_compat._ops.factories import (
    arange,
    empty_like,
    from_dlpack,
    from_numpy,
    frombuffer,
    full,
    full_like,
    ones,
    ones_like,
    tensor,
    zeros,
    zeros_like,
)
from th_compat._ops.legacy import TENSOR_TYPES
from th_compat._ops.sparse import sparse_coo_tensor
from th_compat._ops.untyped import (
    THTensor_free,
    THTensor_resize,
    THTensor_resizeNd,
    THTensor_setStorage,
    THTensor_stealAndSetStoragePtr,
)
from th_compat._ops.views import VIEW_COPIES, as_function, split, view_as_complex, view_as_real
from th_compat._paths import get_include, library_path
from th_compat._tensor import cuda as _cuda
from th_compat._tensor.device import device
from th_compat._tensor.dtype import (
    bfloat16,
    bool_,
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
from th_compat._tensor.errors import THError
from th_compat._tensor.layout import (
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
from th_compat._tensor.storage import TYPED_STORAGES, TypedStorage, UntypedStorage
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING, annotations

__version__: str = _native.VERSION


def _start_torch_backend() -> None:
    if _sys.modules.get("torch"):
        _importlib.import_module("th_compat._bridge._torch_version").require_recent_torch()
        _importlib.import_module("th_compat._bridge._placement").start_cuda()


_cuda.backend_starters.append(_start_torch_backend)

bool = bool_
short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128

ByteTensor, ByteStorage = TENSOR_TYPES[uint8], TYPED_STORAGES[uint8]
CharTensor, CharStorage = TENSOR_TYPES[int8], TYPED_STORAGES[int8]
ShortTensor, ShortStorage = TENSOR_TYPES[int16], TYPED_STORAGES[int16]
IntTensor, IntStorage = TENSOR_TYPES[int32], TYPED_STORAGES[int32]
LongTensor, LongStorage = TENSOR_TYPES[int64], TYPED_STORAGES[int64]
HalfTensor, HalfStorage = TENSOR_TYPES[float16], TYPED_STORAGES[float16]
BFloat16Tensor, BFloat16Storage = TENSOR_TYPES[bfloat16], TYPED_STORAGES[bfloat16]
FloatTensor, FloatStorage = TENSOR_TYPES[float32], TYPED_STORAGES[float32]
DoubleTensor, DoubleStorage = TENSOR_TYPES[float64], TYPED_STORAGES[float64]
ComplexFloatTensor, ComplexFloatStorage = TENSOR_TYPES[complex64], TYPED_STORAGES[complex64]
ComplexDoubleTensor, ComplexDoubleStorage = TENSOR_TYPES[complex128], TYPED_STORAGES[complex128]
BoolTensor, BoolStorage = TENSOR_TYPES[bool], TYPED_STORAGES[bool]

as_strided = as_function(Tensor.as_strided)
clone = as_function(Tensor.clone)
detach = as_function(Tensor.detach)
diagonal = as_function(Tensor.diagonal)
flatten = as_function(Tensor.flatten)
narrow = as_function(Tensor.narrow)
permute = as_function(Tensor.permute)
reshape = as_function(Tensor.reshape)
select = as_function(Tensor.select)
split_with_sizes = as_function(Tensor.split_with_sizes)
squeeze = as_function(Tensor.squeeze)
t = as_function(Tensor.t)
transpose = as_function(Tensor.transpose)
unbind = as_function(Tensor.unbind)
unsqueeze = as_function(Tensor.unsqueeze)

alias_copy = VIEW_COPIES["alias"]
as_strided_copy = VIEW_COPIES["as_strided"]
detach_copy = VIEW_COPIES["detach"]
diagonal_copy = VIEW_COPIES["diagonal"]
expand_copy = VIEW_COPIES["expand"]
narrow_copy = VIEW_COPIES["narrow"]
permute_copy = VIEW_COPIES["permute"]
select_copy = VIEW_COPIES["select"]
slice_copy = VIEW_COPIES["slice"]
split_copy = VIEW_COPIES["split"]
split_with_sizes_copy = VIEW_COPIES["split_with_sizes"]
squeeze_copy = VIEW_COPIES["squeeze"]
t_copy = VIEW_COPIES["t"]
transpose_copy = VIEW_COPIES["transpose"]
unbind_copy = VIEW_COPIES["unbind"]
unfold_copy = VIEW_COPIES["unfold"]
unsqueeze_copy = VIEW_COPIES["unsqueeze"]
view_copy = VIEW_COPIES["view"]
view_as_complex_copy = VIEW_COPIES["view_as_complex"]
view_as_real_copy = VIEW_COPIES["view_as_real"]

# Imported at first use, to keep `import th_compat` quick: a module, and a name in it or None.
_LAZY = {
    "T7Key": ("_t7", "T7Key"),
    "T7Object": ("_t7", "T7Object"),
    "cdll": ("_cdll", "cdll"),
    "ffi": ("ffi", None),
    "lib": ("raw", "lib"),
    "load_ipython_extension": ("cli._notebook", "load_ipython_extension"),
    "load_t7": ("_t7", "load_t7"),
    "load_t7_model": ("_nn.convert", "load_t7_model"),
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
    "flatten",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "from_numpy",
    "frombuffer",
    "full",
    "full_like",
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
    "ones_like",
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
    "zeros_like",
]
