"""NumPy's removed names and arguments."""

from __future__ import annotations

import functools
from collections.abc import Generator, Iterable
from typing import Any

from th_compat._old.conditions import Kind, argument, at_least, holds, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.scope import as_program
from th_compat._old.today import body, np

rule = Rule(__name__)
names = rule.change(
    any_release("NumPy 1.24 and 2.0"),
    "`np.float`, `np.int`, `np.Inf`, `np.asscalar`, binary `np.fromstring` and others existed.",
)
copies = rule.change(any_release("NumPy 2.0"), "`np.array(x, copy=False)` copied if it had to.")
arguments = rule.change(
    any_release("NumPy 1.18 and later"),
    "`np.stack` and `np.sum` took a generator, `np.linspace` a float, `np.cross` plane vectors, "
    "and others took `normed`, `interpolation` and `newshape`.",
)
shapes = rule.change(
    until("1.13", "NumPy 2.0"),
    "The inverse of `np.unique` was flat, and `np.linalg.solve` took a stack of vectors.",
    silent=True,
).by_result()

names.alias("numpy", "builtins", "float int object str complex unicode=str")
names.alias(
    "numpy",
    "numpy",
    "bool8=bool_ float_=float64 complex_=complex128 int0=intp string_=bytes_ unicode_=str_ Inf=inf "
    "Infinity=inf infty=inf PINF=inf NaN=nan NAN=nan product=prod cumproduct=cumprod alltrue=all "
    "sometrue=any round_=round row_stack=vstack rank=ndim mat=asmatrix",
)
names.alias("numpy.lib", "numpy", "pad")
names.alias("numpy", ".python_then.arrays", "asscalar asfarray fromstring in1d trapz NINF")
names.alias("numpy", ".python_then.arrays", "PZERO NZERO msort")
names.alias("numpy", "builtins", "alen=len")
names.alias_modules({"numpy.math": "math"})


@names.attribute("*.tostring")
def tostring(array: object) -> object:
    return getattr(array, "tobytes", NotImplemented)


@names.attribute("*.ptp()")
def ptp(array: object) -> object:
    return functools.partial(np.ptp, array) if _is_array(array) else NotImplemented


@names.attribute("*.itemset()")
def itemset(array: object) -> object:
    put = body("python_then.arrays").itemset
    return functools.partial(put, array) if _is_array(array) else NotImplemented


@names.attribute("*.newbyteorder()")
def newbyteorder(array: Any) -> object:
    if not _is_array(array):
        return NotImplemented
    return lambda order="S": array.view(array.dtype.newbyteorder(order))


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic)


@copies.wraps("numpy.array", when=passes("copy") & holds(lambda *_, copy, **__: not copy))
def if_needed(today: Function, *given: object, **keywords: object) -> object:
    return today(*given, **keywords | {"copy": None if _is_numpy_2() else False})


def _is_numpy_2() -> bool:
    return bool(np.lib.NumpyVersion(np.__version__) >= "2.0.0")


@arguments.wraps(
    each("numpy", "stack hstack vstack dstack column_stack"), when=argument(0, Kind.OTHER)
)
def listed(today: Function, arrays: Iterable[object], *rest: object, **keywords: object) -> object:
    return today(list(arrays), *rest, **keywords)


@arguments.wraps("numpy.linspace", when=argument(2, Kind.FRACTION, "num"))
def whole_count(
    today: Function, start: float, stop: float, num: float, *rest: object, **named: object
) -> object:
    return today(start, stop, int(num), *rest, **named)


@arguments.wraps(
    "numpy.sum", when=argument(0, Kind.OTHER) & holds(lambda a, *_, **__: isinstance(a, Generator))
)
def of_generator(today: Function, a: Iterable[int], *rest: object, **keywords: object) -> object:
    return as_program(sum, a)


def _renaming(old: str, new: str) -> Function:
    def renamed(today: Function, *given: object, **keywords: object) -> object:
        value = keywords.pop(old)
        if old == "newshape":  # NumPy 1 has no other name for it
            return today(*given, value, **keywords)
        return today(*given, **{new: value, **keywords})

    return renamed


for _functions, _old, _new in (
    ("histogram histogram2d histogramdd", "normed", "density"),
    ("percentile nanpercentile quantile nanquantile", "interpolation", "method"),
    ("reshape", "newshape", "shape"),
):
    arguments.wraps(each("numpy", _functions), when=passes(_old))(_renaming(_old, _new))


def _has_plane_vector(a: Any, b: Any, *rest: object, **axes: object) -> bool:
    return not rest and not axes and (2,) in (np.shape(a)[-1:], np.shape(b)[-1:])


@arguments.wraps("numpy.cross", when=holds(_has_plane_vector))
def cross(today: Any, a: Any, b: Any) -> object:
    pair = np.asarray(a), np.asarray(b)
    in_space = (np.insert(e, 2, 0, axis=-1) if e.shape[-1] == 2 else e for e in pair)
    product = today(*in_space)
    return product[..., 2] if pair[0].shape[-1] == pair[1].shape[-1] else product


@shapes.wraps("numpy.unique", when=passes("return_inverse", position=2))
def unique(
    today: Any,
    ar: object,
    return_index: bool = False,
    return_inverse: bool = False,
    *rest: object,
    **named: object,
) -> object:
    result = today(ar, return_index, return_inverse, *rest, **named)
    if not return_inverse or result[place := 1 + bool(return_index)].ndim == 1:
        return result
    shapes.note()
    return (*result[:place], result[place].ravel(), *result[place + 1 :])


@shapes.wraps("numpy.linalg.solve", when=at_least(2))
def solve(today: Any, a: Any, b: Any) -> object:
    if np.ndim(b) < 2 or np.ndim(b) != np.ndim(a) - 1:
        return today(a, b)
    shapes.note()
    return today(a, np.asarray(b)[..., None])[..., 0]
