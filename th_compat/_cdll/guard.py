"""Makes a ctypes call under the C guard.

ctypes calls a libffi closure with the function's own signature. The closure's body, in
c_src/core/guarded_ffi.c, opens the guard and has libffi pass the arguments on.
"""

from __future__ import annotations

import _ctypes
import contextlib
import ctypes
import functools
import platform
import threading
from collections.abc import Sequence
from ctypes import byref, c_int, c_size_t, c_ushort, c_void_p
from typing import Any

import _cffi_backend

from th_compat._cdll.objects import raised_error
from th_compat._paths import library_path

_DEFAULT_ABI = {"x86_64": 2, "aarch64": 1}  # FFI_DEFAULT_ABI, which only libffi's header gives
_ROOM = 256  # more bytes than an ffi_cif or an ffi_closure takes
_REALS = {"f": "float", "d": "double", "g": "longdouble"}
_REALS |= {code.upper(): f"complex_{name}" for code, name in _REALS.items()}
_BY_CODE = {vars(kind)["_type_"]: kind for kind in ctypes._SimpleCData.__subclasses__()[::-1]}
_Parameter = type(byref(c_int()))  # what byref and from_param return
# libffi keeps the addresses of the cached types, so two threads must not each make their own.
_preparing = threading.Lock()


class _Request(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("ffi_call", "cif", "function")),
        *(("result_size", c_size_t), ("has_failed", c_int)),
    )


class _FfiType(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("align", c_ushort), ("code", c_ushort), ("members", c_void_p))


@functools.cache
def _libffi() -> tuple[ctypes.CDLL, int | None, int]:
    """Return libffi, the address of its ffi_call, and this machine's calling convention."""
    # Some builds of Python hide the libffi inside ctypes. cffi's wheels rename ffi_call in theirs.
    for path in (getattr(_ctypes, "__file__", None), _cffi_backend.__file__, "libffi.so.8"):
        with contextlib.suppress(OSError, AttributeError, KeyError):
            library = ctypes.CDLL(path)
            call = getattr(library, "cffistatic_ffi_call", None) or library.ffi_call
            library.ffi_closure_alloc.restype = c_void_p
            return library, ctypes.cast(call, c_void_p).value, _DEFAULT_ABI[platform.machine()]
    raise NotImplementedError(
        "cdll() needs libffi, on x86-64 or AArch64: use ctypes.CDLL(th_compat.library_path())"
    )


def _members(kind: Any) -> list[Any]:
    """Return the types in a struct, with arrays written out, since libffi has none."""
    kinds = [field[1] for base in kind.__mro__[::-1] for field in vars(base).get("_fields_", ())]
    while any(hasattr(each, "_length_") for each in kinds):
        lists = ([k._type_] * k._length_ if hasattr(k, "_length_") else [k] for k in kinds)
        kinds = [each for listed in lists for each in listed]
    return kinds


@functools.cache
def _ffi_type(kind: Any) -> _FfiType:
    if hasattr(kind, "_fields_"):
        struct, members = 13, _ffi_types(_members(kind))  # FFI_TYPE_STRUCT
        return _FfiType(ctypes.sizeof(kind), ctypes.alignment(kind), struct, members)
    code = getattr(kind, "_type_", None)
    if not isinstance(code, str):
        name = "pointer" if kind else "void"
    else:
        name = _REALS.get(code, f"{'s' if code in 'bchilqu' else 'u'}int{8 * ctypes.sizeof(kind)}")
    return _FfiType.in_dll(_libffi()[0], f"ffi_type_{name}")


def _ffi_types(kinds: Sequence[Any]) -> c_void_p:
    addresses = [ctypes.addressof(_ffi_type(kind)) for kind in kinds]
    return ctypes.cast((c_void_p * (len(kinds) + 1))(*addresses), c_void_p)


def _cif(result: Any, kinds: Sequence[Any], fixed: int) -> Any:
    libffi, _, abi = _libffi()
    cif: Any = (c_void_p * (_ROOM // 8))()
    cif.types = _ffi_types(kinds)  # the cif points into these
    rest = len(kinds), byref(_ffi_type(result)), cif.types
    prepare = libffi.ffi_prep_cif_var if fixed < len(kinds) else libffi.ffi_prep_cif
    if prepare(cif, abi, *((fixed, *rest) if fixed < len(kinds) else rest)):
        raise TypeError("libffi refuses these types: after `...`, pass c_int or c_double at least")
    return cif


@functools.cache
def _closure(restype: Any, kinds: tuple[Any, ...], fixed: int) -> tuple[Any, _Request]:
    """Return a ctypes function for one signature, and the request that its calls start from."""
    libffi, ffi_call, _ = _libffi()
    result = restype if restype is None or hasattr(restype, "_b_base_") else c_int  # a callable
    with _preparing:
        inner, outer = _cif(result, kinds, fixed), _cif(result, (c_void_p, *kinds), len(kinds) + 1)
    code, body = c_void_p(), ctypes.CDLL(library_path()).thx_private_guarded_ffi
    closure = c_void_p(libffi.ffi_closure_alloc(c_size_t(_ROOM), byref(code)))
    if not closure or libffi.ffi_prep_closure_loc(closure, outer, body, None, code):
        raise MemoryError("libffi could not make a closure")
    function = type(body)(code.value or 0)
    function.restype, function.cifs = restype, (inner, outer)  # type: ignore[attr-defined]
    size = ctypes.sizeof(result) if result else 0
    return function, _Request(ffi_call, ctypes.addressof(inner), None, size)


def _passed_as(value: Any) -> Any:
    """Return the type as which ctypes passes a value."""
    if isinstance(value, _Parameter):
        return _BY_CODE[repr(value)[9]]  # as in <cparam 'd' (1.5)>; nothing else tells its type
    if isinstance(value, (ctypes._SimpleCData, ctypes.Structure, ctypes.Union)):
        return type(value)
    if value is None or isinstance(value, (int, bytes, str)) or hasattr(value, "_b_base_"):
        return c_int if isinstance(value, int) else c_void_p
    raise ctypes.ArgumentError(f"a {type(value).__name__} can be passed only with `argtypes` set")


def call(address: int, restype: Any, args: Sequence[Any], fixed: int) -> Any:
    """Call the function at `address`. Arguments after the first `fixed` are those of a `...`."""
    values = list(args)
    for position in range(len(values)):
        while hasattr(values[position], "_as_parameter_"):
            values[position] = values[position]._as_parameter_
    closure, template = _closure(restype, tuple(map(_passed_as, values)), fixed)
    request = _Request.from_buffer_copy(template)
    request.function = address
    try:
        return closure(byref(request), *values)
    finally:
        if request.has_failed:
            raise raised_error() from None
