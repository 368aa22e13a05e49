"""NumPy's removed names and arguments."""

from __future__ import annotations

from collections.abc import Iterable

from th_compat._old.conditions import Kind, argument, holds, omits, passes
from th_compat._old.releases import any_release
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import np

rule = Rule(__name__)
names = rule.change(
    any_release("NumPy 1.24 and 2.0"),
    "`np.float`, `np.int`, `np.Inf`, `np.asscalar`, binary `np.fromstring` and others existed.",
)
ragged = rule.change(
    any_release("NumPy 1.24"), "`np.array` took rows of several lengths."
).by_result()
copies = rule.change(any_release("NumPy 2.0"), "`np.array(x, copy=False)` copied if it had to.")
arguments = rule.change(
    any_release("NumPy 1.18 and later"), "`np.stack` took a generator, and `np.linspace` a float."
)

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
names.alias_modules({"numpy.math": "math"})


@names.attribute("*.tostring")
def tostring(array: object) -> object:
    return getattr(array, "tobytes", NotImplemented)


@ragged.wraps(each("numpy", "array asarray"), when=argument(0, Kind.SEQUENCE) & omits("dtype", 1))
def of_objects(today: Function, values: object, dtype: None = None, **keywords: object) -> object:
    try:
        return today(values, **keywords)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
    ragged.note()
    return today(values, object, **keywords)


@copies.wraps("numpy.array", when=passes("copy") & holds(lambda *_, copy, **__: not copy))
def if_needed(today: Function, *given: object, **keywords: object) -> object:
    return today(*given, **keywords | {"copy": None if _is_numpy_2() else False})


def _is_numpy_2() -> bool:
    return bool(np.lib.NumpyVersion(np.__version__) >= "2.0.0")


@arguments.wraps(each("numpy", "stack hstack vstack"), when=argument(0, Kind.OTHER))
def listed(today: Function, arrays: Iterable[object], *rest: object, **keywords: object) -> object:
    return today(list(arrays), *rest, **keywords)


@arguments.wraps("numpy.linspace", when=argument(2, Kind.FRACTION, "num"))
def whole_count(
    today: Function, start: float, stop: float, num: float, *rest: object, **named: object
) -> object:
    return today(start, stop, int(num), *rest, **named)
