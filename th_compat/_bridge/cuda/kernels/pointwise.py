"""Element by element. c_src/kernels/math/formulas.h says what each one must give in THC."""

from typing import Any

import torch
from torch import Tensor

from th_compat._bridge.cuda.kernels.common import Kernel, require, without_half


def _into(function: Kernel) -> Kernel:
    return lambda result, *arguments: function(*arguments, out=result)


def _formula(function: Kernel) -> Kernel:
    """For work of several steps. Values become tensors, so one formula serves both of its forms."""

    def kernel(result: Tensor, *arguments: Any) -> Any:
        tensors = (x if isinstance(x, Tensor) else result.new_full((), x) for x in arguments)
        return result.copy_(function(*map(without_half, tensors)))

    return kernel


def _by_kind(integer: Kernel, floating: Kernel) -> Kernel:
    return lambda result, *rest: (floating if result.is_floating_point() else integer)(
        result, *rest
    )


def _unless_value(is_refused: Kernel, kernel: Kernel) -> Kernel:
    """A bad value, unlike a bad element, can be refused at once."""
    return lambda result, a, b: (
        NotImplemented if isinstance(b, int) and is_refused(b) else kernel(result, a, b)
    )


def _refused(*_: Any) -> Any:
    return NotImplemented


# ---- Integers ----

_BY_ZERO = "integer division by zero"


def _quotient(a: Tensor, b: Tensor) -> Tensor:
    lowest = torch.iinfo(a.dtype).min
    require(b != 0, _BY_ZERO)
    if lowest < 0:
        require((a != lowest) | (b != -1), "integer overflow: the lowest value divided by -1")
    return torch.div(a, b, rounding_mode="trunc")


def _leftover(function: Kernel) -> Kernel:
    def formula(a: Tensor, b: Tensor) -> Any:
        require(b != 0, _BY_ZERO)
        return function(a, b.masked_fill(b == -1, 1) if b.is_signed() else b)  # -1 can overflow

    return _unless_value(lambda b: b == 0, _formula(formula))


def _integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    require((base != 0) | (exponent >= 0), f"{_BY_ZERO}: 0 to a negative power")
    return torch.pow(base, exponent)


def _shift(function: Kernel) -> Kernel:
    """Two steps, because one may not shift by the type's whole width."""

    def formula(a: Tensor, b: Tensor) -> Any:
        bits = torch.iinfo(a.dtype).bits
        require(b >= 0, "negative shift count")
        return function(function(a, b.clamp(max=bits - 1)), (b >= bits).to(a.dtype))

    return _unless_value(lambda b: b < 0, _formula(formula))


# ---- Floats ----


def _round_half_away(a: Tensor) -> Tensor:
    whole = a.trunc()
    return torch.where((a - whole).abs() >= 0.5, whole + a.sign(), whole)


def _trigamma(a: Tensor) -> Tensor:
    return torch.polygamma(1, a.double()).masked_fill((a <= 0) & (a.frac() == 0), torch.inf)


def _floating_remainder(a: Tensor, b: Tensor) -> Tensor:
    return a.double() - b.double() * (a / b).floor().double()


def _clamp(result: Tensor, a: Tensor, low: Any, high: Any) -> Any:
    """THC turned a NaN into `high`, and let `low` win over `high`."""
    if high == high:
        torch.fmin(a, result.new_full((), high), out=result)
    else:
        result.fill_(high)
    return result.clamp_(min=low) if low == low else result


_SAME_NAME = """
    add sub mul neg abs sign sqrt rsqrt sigmoid ceil floor trunc frac exp expm1 log log1p log2 log10
    cos acos cosh sin asin sinh tan atan tanh erf erfc erfinv lgamma digamma atan2
"""

# name(result, a, value) and cname(result, a, b)
_BINARY: dict[str, Kernel] = {
    "mul": _into(torch.mul),
    "div": _by_kind(_unless_value(lambda b: b == 0, _formula(_quotient)), _into(torch.div)),
    "fmod": _by_kind(_leftover(torch.fmod), _formula(torch.fmod)),
    "remainder": _by_kind(_leftover(torch.remainder), _formula(_floating_remainder)),
    "pow": _by_kind(_formula(_integer_power), _into(torch.pow)),
    "lshift": _by_kind(_shift(torch.bitwise_left_shift), _formula(lambda a, b: a * b.exp2())),
    "rshift": _by_kind(_shift(torch.bitwise_right_shift), _formula(lambda a, b: a / b.exp2())),
    "bitand": _by_kind(_into(torch.bitwise_and), _refused),
    "bitor": _by_kind(_into(torch.bitwise_or), _refused),
    "bitxor": _by_kind(_into(torch.bitwise_xor), _refused),
}
# torch.maximum would let a NaN on either side win. TH lets the second operand win.
_larger = _formula(lambda a, b: torch.where(a > b, a, b))
_smaller = _formula(lambda a, b: torch.where(a < b, a, b))
_minus_scaled = _formula(lambda a, b, scale: a - scale * b)

WRITTEN: dict[str, Kernel] = {
    "copy": Tensor.copy_,
    "fill": Tensor.fill_,
    **{name: _into(getattr(torch, name)) for name in _SAME_NAME.split()},
    **{prefix + name: kernel for name, kernel in _BINARY.items() for prefix in ("", "c")},
    **{
        name + form: _into(getattr(torch, name))
        for name in ("lt", "le", "gt", "ge", "eq", "ne")
        for form in ("Value", "ValueT", "Tensor", "TensorT")
    },
    "cadd": lambda result, a, b, scale: torch.add(a, b, alpha=scale, out=result),
    "csub": _by_kind(  # torch negates alpha, which an integer may not survive
        _minus_scaled, lambda result, a, b, scale: torch.sub(a, b, alpha=scale, out=result)
    ),
    "add_scaled": _formula(lambda a, b, scale: a + scale * b),
    "sub_scaled": _minus_scaled,
    "addcmul": lambda result, *rest: torch.addcmul(*rest[:3], value=rest[3], out=result),
    "addcdiv": _by_kind(
        _formula(lambda base, a, b, scale: base + scale * _quotient(a, b)),
        lambda result, *rest: torch.addcdiv(*rest[:3], value=rest[3], out=result),
    ),
    "tpow": _by_kind(
        _formula(lambda a, base: _integer_power(base, a)),
        _formula(lambda a, base: torch.pow(base, a)),
    ),
    "cmax": _larger,
    "cmaxValue": _larger,
    "cmin": _smaller,
    "cminValue": _smaller,
    "clamp": _clamp,
    "cinv": _into(torch.reciprocal),
    "round": _formula(_round_half_away),
    "lerp": _formula(lambda a, b, weight: a + weight * (b - a)),
    "trigamma": _formula(_trigamma),
}
