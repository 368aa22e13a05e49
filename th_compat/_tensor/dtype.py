"""The twelve element types."""

from __future__ import annotations

from th_compat import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol, TypeAlias

    class _ForeignDtype(Protocol):
        @property
        def itemsize(self) -> int: ...

    # Ours, NumPy's or torch's, a name such as "float32", or a type such as float.
    DtypeLike: TypeAlias = "dtype | _ForeignDtype | str | type"

BOOLEAN, INTEGER, FLOATING, COMPLEX = range(4)

BY_CODE: dict[int, dtype] = {}
# Every spelling that needs no other library.
_SPELLINGS: dict[object, dtype] = {}


class dtype:
    """An element type, such as `th_compat.float32`."""

    __module__ = "th_compat"
    __slots__ = ("_c_name", "_code", "_itemsize", "_kind", "_name", "_th_name")

    _c_name: str  # as PyTorch's messages spell it
    _code: int
    _itemsize: int
    _kind: int
    _name: str
    _th_name: str

    def __new__(cls) -> dtype:
        raise TypeError("dtypes cannot be created: use th_compat.float32 and its like")

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self._itemsize

    @property
    def is_floating_point(self) -> bool:
        """Whether the type is real and floating."""
        return self._kind == FLOATING

    @property
    def is_complex(self) -> bool:
        """Whether the type is complex."""
        return self._kind == COMPLEX

    @property
    def is_signed(self) -> bool:
        """Whether the type holds negative numbers."""
        return self is not uint8 and self is not bool_

    def __repr__(self) -> str:
        return f"th_compat.{self._name}"

    def __reduce__(self) -> str:
        return self._name


def _define(name: str, th_name: str, kind: int, c_name: str, *spellings: object) -> dtype:
    made = object.__new__(dtype)
    made._name, made._th_name, made._kind, made._c_name = name, th_name, kind, c_name
    made._code, made._itemsize = _native.DTYPES[th_name]
    BY_CODE[made._code] = made
    _SPELLINGS.update(dict.fromkeys((name, *spellings), made))
    return made


uint8: dtype = _define("uint8", "Byte", INTEGER, "unsigned char")
int8: dtype = _define("int8", "Char", INTEGER, "signed char")
int16: dtype = _define("int16", "Short", INTEGER, "short int", "short")
int32: dtype = _define("int32", "Int", INTEGER, "int", "int")
int64: dtype = _define("int64", "Long", INTEGER, "long int", "long", int)
float16: dtype = _define("float16", "Half", FLOATING, "c10::Half", "half")
bfloat16: dtype = _define("bfloat16", "BFloat16", FLOATING, "c10::BFloat16")
float32: dtype = _define("float32", "Float", FLOATING, "float", "float")
float64: dtype = _define("float64", "Double", FLOATING, "double", "double", float)
complex64: dtype = _define("complex64", "ComplexFloat", COMPLEX, "c10::complex<float>", "cfloat")
complex128: dtype = _define(
    "complex128", "ComplexDouble", COMPLEX, "c10::complex<double>", "cdouble", complex
)
bool_: dtype = _define("bool", "Bool", BOOLEAN, "bool", bool)


def find_dtype(spelling: Any) -> dtype | None:
    """Return the dtype that a name, a Python type, or a NumPy or torch dtype stands for."""
    if isinstance(spelling, dtype):
        return spelling
    if isinstance(spelling, type):
        if spelling.__module__ not in ("numpy", "ml_dtypes"):
            return _SPELLINGS.get(spelling)
        import numpy

        spelling = numpy.dtype(spelling)
    # A NumPy dtype of foreign byte order prints as ">i4", and so is not found.
    if isinstance(spelling, str) or is_foreign_dtype(spelling):
        return _SPELLINGS.get(str(spelling).removeprefix("torch.").removeprefix("th_compat."))
    return None


def is_foreign_dtype(value: object) -> bool:
    return any(base.__name__ == "dtype" for base in type(value).__mro__)


def as_dtype(spelling: object, default: dtype = float32) -> dtype:
    if spelling is None:
        return default
    found = find_dtype(spelling)
    if found is None:
        names = ", ".join(known._name for known in BY_CODE.values())
        raise TypeError(f"{spelling!r} is not a supported dtype; these are {names}")
    return found


def promote(first: dtype, second: dtype) -> dtype:
    """Return the type that holds both, by PyTorch's rules."""
    low, high = sorted((first, second), key=lambda each: (each._kind, each.itemsize))
    if low is float64 and high is complex64:
        return complex128
    if low is not high and low._kind == high._kind and low.itemsize == high.itemsize:
        return int16 if low._kind == INTEGER else float32
    return high


_native.register(
    dtype_codes={each: code for code, each in BY_CODE.items()},
    dtype_code=lambda spelling: as_dtype(spelling)._code,
)
