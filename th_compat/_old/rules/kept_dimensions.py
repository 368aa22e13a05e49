"""The shapes of reductions."""

from __future__ import annotations

from th_compat._old.conditions import Kind, argument, at_least, omits, passes
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, new
from th_compat._old.today import Tensor

rule = Rule(__name__)
kept = rule.change(until("0.1"), "A reduction along a dimension kept it, with size 1.", silent=True)
last = rule.change(until("0.3"), "`keepdim` without a dimension meant the last one.")
norms = rule.change(until("1.6"), "`norm` ignored `keepdim` if it had no dimension.", silent=True)
places = rule.change(
    until("1.9"), "`argmax` ignored `keepdim` if it had no dimension.", silent=True
)

_INDEX = Kind.INT | Kind.NUMPY_INT
_UNTOLD = omits("keepdim")


@kept.wraps(
    new("sum mean prod max min median"), when=argument(1, _INDEX, "dim") & ~at_least(3) & _UNTOLD
)
@kept.wraps(new("norm"), when=argument(2, _INDEX, "dim") & ~at_least(4) & _UNTOLD)
@kept.wraps(new("kthvalue"), when=~at_least(4) & _UNTOLD)
@kept.wraps(new("mode"), when=~at_least(3) & _UNTOLD)
def keeping(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*arguments, keepdim=True, **keywords)


@kept.wraps(new("var std"), when=argument(1, _INDEX, "dim") & _UNTOLD)
def spread(today: Function, input: Tensor, dim: int, unbiased: bool = True) -> object:
    return today(input, dim, unbiased=unbiased, keepdim=True)


@last.wraps(new("kthvalue"), when=argument(2, Kind.BOOL))
def kth_of_last(today: Function, input: Tensor, k: int, keepdim: bool) -> object:
    return today(input, k, -1, keepdim)


@last.wraps(new("median"), when=passes("keepdim") & omits("dim", 1))
def median_of_last(today: Function, input: Tensor, **keywords: object) -> object:
    return today(input, -1, **keywords)


@norms.wraps(new("norm"), when=passes("keepdim") & omits("dim", 2))
@places.wraps(new("argmax argmin"), when=passes("keepdim") & omits("dim", 1))
def of_all(today: Function, *arguments: object, keepdim: bool, **keywords: object) -> object:
    return today(*arguments, **keywords)
