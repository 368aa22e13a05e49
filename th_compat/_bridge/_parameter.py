"""What one parameter of a C function accepts, and what to say when it gets something else."""

import sys
import warnings
from typing import Any, NoReturn

from th_compat._bridge._errors import th_error
from th_compat._bridge._structs import STRUCTS, Struct, struct_name
from th_compat._lib import lib

_LAYOUTS = {
    "expanded": "has a stride of 0, as the result of expand() and the gradient of sum() do",
    "channels_last": "is in channels-last memory format",
}


def struct_of(ctype: Any) -> Struct | None:
    """Return the TH struct that a cffi type points to. Types of two FFIs agree in name only."""
    if ctype is None or ctype.kind != "pointer":
        return None
    return STRUCTS.get(ctype.item.cname.removeprefix("struct "))


class Parameter:
    """A parameter of type `ctype`. With None, the type is unknown, and anything goes."""

    __slots__ = ("ctype", "label", "on_cuda", "struct", "takes_anything", "tensor_dtype", "warned")

    def __init__(self, label: str, ctype: Any) -> None:
        self.label = label
        self.ctype = ctype
        self.struct = struct = struct_of(ctype)
        self.takes_anything = ctype is None or ctype.cname == "void *"
        # A tensor that matches these two needs no further check.
        self.tensor_dtype = struct.dtype if struct and not struct.is_storage else None
        self.on_cuda = struct.on_cuda if struct else None
        self.warned: set[str] = set()

    def check(self, is_storage: bool, dtype: int, device: int) -> None:
        """Raise TypeError unless this parameter takes such a tensor or storage."""
        if device == lib.THX_DEVICE_META:
            self.refuse("it is on the meta device, so it has no data")
        if self.takes_anything:
            return
        on_cuda, struct = device >= 0, self.struct
        noun = "storage" if is_storage else "tensor"
        if struct is None:
            advice = f"pass a plain value, not a {noun}"
        elif struct.is_storage != is_storage:
            advice = f"pass a {'storage' if struct.is_storage else 'tensor'}, not a {noun}"
        elif struct.on_cuda not in (None, on_cuda):
            got, wanted, method = ("CUDA", "CPU", "cpu") if on_cuda else ("CPU", "CUDA", "cuda")
            advice = f"it is a {got} {noun} where a {wanted} {noun} is needed, so call .{method}()"
        elif struct.dtype not in (None, dtype):
            advice = f"convert it from {_dtype_name(dtype)} to {_dtype_name(struct.dtype)}"
        else:
            return
        given = struct_name(is_storage, dtype, on_cuda)
        declared = self.ctype.cname.removeprefix("struct ")
        raise TypeError(f"{self.label} must be '{declared}', not '{given} *': {advice}")

    def storage_dtype(self) -> int:
        """The type as which an untyped storage is read."""
        dtype = self.struct.dtype if self.struct else None
        return int(lib.THX_DTYPE_Byte) if dtype is None else dtype

    def refuse(self, reason: str) -> NoReturn:
        raise TypeError(f"{self.label} cannot be passed to C: {reason}")

    def refuse_change(self, reason: str) -> NoReturn:
        raise th_error(f"{self.label} cannot take the change that C made: {reason}")

    def warn(self, layout: str) -> None:
        self.warn_once(
            f"{_LAYOUTS[layout]}. C code that ignores strides will misread it: pass "
            "x.contiguous() instead, or numpy.ascontiguousarray(x)"
        )

    def warn_once(self, text: str) -> None:
        if text not in self.warned:
            warnings.warn(f"{self.label} {text}", stacklevel=_depth_of_user())
            self.warned.add(text)


def _dtype_name(code: Any) -> str:
    from th_compat._dtype import BY_CODE

    return BY_CODE[code]._name


def _depth_of_user() -> int:
    depth, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("th_compat."):
        depth, frame = depth + 1, frame.f_back
    return depth
