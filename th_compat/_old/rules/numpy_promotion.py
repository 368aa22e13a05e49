"""The type of a result in NumPy 1. c_src/python/old/promotion.c applies the casts."""

from __future__ import annotations

import ast
from types import ModuleType
from typing import Any

from th_compat import _native
from th_compat._old import journal
from th_compat._old.conditions import Kind, any_argument, argument, at_least, omits
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, Source, each
from th_compat._old.scope import as_program
from th_compat._old.today import np

rule = Rule(__name__)
scalars = rule.change(
    until("1.13", "NumPy 2.0"),
    "Beside an array, a scalar's value chose the type of the result. Beside a NumPy scalar, a "
    "Python number had 64 bits.",
    silent=True,
).by_result()
floats = rule.change(
    until("1.13", "NumPy 2.0 and 2.1"),
    "`np.floor` of integers gave floats, and `np.fft`, `np.linspace` and `np.percentile` doubles.",
    silent=True,
).by_result()

_CATEGORIES = {"i": 1, "u": 1, "f": 2, "c": 2}
_SEARCHING = (
    "floor_divide remainder divmod fmod power bitwise_and bitwise_or bitwise_xor left_shift"
)
_NARROW = "fBibhHILQeF"  # the types that a Python number widened


def _old_type(other: Any, scalar: Any, searches: bool) -> np.dtype[Any]:
    own = np.asarray(scalar).dtype
    if not other.ndim or _CATEGORIES.get(own.kind, 3) > _CATEGORIES[other.dtype.kind]:
        return np.promote_types(other.dtype, own)
    least = np.min_scalar_type(scalar)
    prefers_signed = other.dtype.kind != "u" or (searches and least.itemsize > other.itemsize)
    if least.kind == "u" and prefers_signed and int(scalar) < 1 << 8 * least.itemsize - 1:
        least = np.dtype(f"i{least.itemsize}")
    return np.promote_types(other.dtype, least)


def _choose_cast(other: Any, scalar: Any, searches: bool) -> Function | None:
    old = _old_type(other, scalar, searches)
    return None if old.hasobject or old == np.result_type(other.dtype, scalar) else old.type


@scalars.prepares("numpy")
def promote_by_value(numpy: ModuleType) -> None:
    if numpy.__version__.startswith("1."):
        return
    real, complexes, narrow = (
        tuple(np.dtype(code).type for code in codes) for codes in ("dflBibhHILqQeg", "FDG", _NARROW)
    )
    pairs = {
        ufunc
        for ufunc in vars(numpy).values()
        if isinstance(ufunc, np.ufunc) and ufunc.nin == 2 and not ufunc.signature
    }
    searching = {getattr(numpy, name) for name in _SEARCHING.split()}
    promoting = pairs - searching - {np.ldexp}
    types: tuple[Any, ...] = (float, int, *real, complex, *complexes)
    note = scalars.note if journal.is_kept else None
    _native.adopt_promotion(
        np.ndarray, types, narrow, (*promoting,), (*searching,), _choose_cast, note
    )


@scalars.wraps("numpy.where", when=at_least(3))
def choose(today: Function, condition: object, *choices: object) -> object:
    return today(condition, *_native.promoted(*choices))


def _bounds(values: object, bounds: tuple[object, ...]) -> list[object]:
    return [*(_native.promoted(values, bound)[1] for bound in bounds[:2]), *bounds[2:]]


@scalars.wraps("numpy.clip", when=argument(0, Kind.ARRAY) & any_argument(Kind.NUMBER))
def clip(today: Function, a: object, *bounds: object, **keywords: object) -> object:
    return today(a, *_bounds(a, bounds), **_named_bounds(a, keywords))


def _named_bounds(values: object, keywords: dict[str, object]) -> dict[str, object]:
    return {name: _native.promoted(values, value)[1] for name, value in keywords.items()}


def clip_method(values: object, /, *bounds: object, **keywords: object) -> object:
    method: Function = as_program(getattr, values, "clip")
    return as_program(method, *_bounds(values, bounds), **_named_bounds(values, keywords))


@scalars.rewrites(ast.Call)
def call_clip(node: ast.Call, source: Source) -> ast.expr | None:
    """The method is written in Python, so its ufunc does not see the program."""
    match node.func:
        case ast.Attribute(owner, "clip") if getattr(owner, "id", "") not in ("np", "numpy"):
            return ast.Call(source.helper(clip_method), [owner, *node.args], node.keywords)
    return None


def _as_float(result: Any) -> object:
    if not isinstance(result, np.ndarray | np.generic) or result.dtype.kind not in "biu":
        return result
    floats.note()
    return result.astype(np.promote_types(result.dtype, np.float16))


@floats.prepares("numpy")
def round_to_floats(numpy: ModuleType) -> None:
    _native.adopt_rounding((np.floor, np.ceil, np.trunc), _as_float)


def _as_double(values: Any) -> object:
    code = getattr(getattr(values, "dtype", None), "char", "")
    if code not in ("e", "f", "F"):
        return values
    floats.note()
    return values.astype("D" if code == "F" else "d")


_TRANSFORMS = "fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn"


@floats.wraps(each("numpy.fft", _TRANSFORMS))
def transform(today: Function, a: object, *rest: object, **keywords: object) -> object:
    return today(_as_double(np.asarray(a)), *rest, **keywords)


@floats.wraps("numpy.linspace", when=any_argument(Kind.NUMPY_FLOAT) & omits("dtype", 5))
def spaced(today: Function, *arguments: Any, **keywords: object) -> object:
    return today(*(e if np.ndim(e) else _as_double(e) for e in arguments), **keywords)


@floats.wraps(each("numpy", "percentile quantile"), when=at_least(2) & omits("axis", 2))
def percentile(today: Function, a: object, *rest: object, **keywords: object) -> object:
    is_interpolated = keywords.get("method", "linear") == "linear"
    return today(_as_double(a) if is_interpolated else a, *rest, **keywords)
