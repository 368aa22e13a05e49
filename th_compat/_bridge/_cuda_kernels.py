"""The TH operations that run as torch's kernels. All others are staged through the host.

Each takes the operands that thx_backend describes, and returns NotImplemented, having written
nothing, wherever torch's answer or its error would differ from TH's. None may resize its result.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Kernel = Callable[..., Any]


def _floating(kernel: Kernel) -> Kernel:
    """Integers divide and fail differently, and CUDA has no products for them."""
    return lambda first, *rest: (
        kernel(first, *rest) if first.is_floating_point() else NotImplemented
    )


def _into(function: Kernel) -> Kernel:
    return lambda result, *arguments: function(*arguments, out=result)


def _scaled(function: Kernel, keyword: str) -> Kernel:
    return lambda result, *rest: function(*rest[:-1], **{keyword: rest[-1]}, out=result)


def _product(function: Kernel, *shapes: str) -> Kernel:
    """`shapes` name the dimensions of the result and of the two factors."""

    def kernel(result: Tensor, base: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any) -> Any:
        lengths: dict[str, int] = {}
        for tensor, shape in zip((result, a, b), shapes, strict=True):
            if tensor.dim() != len(shape):
                return NotImplemented
            for letter, length in zip(shape, tensor.shape, strict=True):
                if lengths.setdefault(letter, length) != length:
                    return NotImplemented
        return function(base, a, b, beta=beta, alpha=alpha, out=result)

    return _floating(kernel)


def _along(function: Kernel) -> Kernel:
    return _floating(
        lambda result, a, dim: function(a, dim, keepdim=result.dim() == a.dim(), out=result)
    )


def _wide(function: Kernel) -> Kernel:
    return lambda a: function(a, dtype=torch.float64 if a.is_floating_point() else torch.int64)


def _choice(is_first: Kernel) -> Kernel:
    """torch.maximum would let a NaN on either side win; TH lets the second operand win."""

    def kernel(result: Tensor, a: Tensor, b: Any) -> Any:
        return result.copy_(torch.where(is_first(a, b), a, b))

    return kernel


def _clamp(result: Tensor, a: Tensor, low: Any, high: Any) -> Any:
    return torch.clamp(a, low, high, out=result) if low <= high else NotImplemented


def _norm(a: Tensor, p: float) -> Any:
    return torch.linalg.vector_norm(a, p, dtype=torch.float64) if p in (1, 2) else NotImplemented


def _uniform(result: Tensor, low: float, high: float) -> Any:
    limit = torch.finfo(result.dtype).max / 2
    return result.uniform_(low, high) if -limit <= low <= high <= limit else NotImplemented


def _normal(result: Tensor, mean: float, deviation: float) -> Any:
    is_valid = math.isfinite(mean) and 0 < deviation < math.inf
    return result.normal_(mean, deviation) if is_valid else NotImplemented


def _bernoulli(result: Tensor, p: float) -> Any:
    return result.bernoulli_(p) if 0 <= p <= 1 else NotImplemented


_SAME_NAME_FLOATING = """
    sqrt rsqrt sigmoid ceil floor trunc exp expm1 log log1p log2 log10
    cos acos cosh sin asin sinh tan atan tanh erf erfc atan2 div
"""

KERNELS: dict[str, Kernel] = {
    "copy": Tensor.copy_,
    "fill": Tensor.fill_,
    "zerosLike": lambda result, _: result.zero_(),
    "onesLike": lambda result, _: result.fill_(1),
    **{name: _into(getattr(torch, name)) for name in ("add", "sub", "mul", "neg", "abs", "sign")},
    **{name: _floating(_into(getattr(torch, name))) for name in _SAME_NAME_FLOATING.split()},
    **{
        name + form: _into(getattr(torch, name))
        for name in ("lt", "le", "gt", "ge", "eq", "ne")
        for form in ("Value", "ValueT", "Tensor", "TensorT")
    },
    "cmul": _into(torch.mul),
    "cdiv": _floating(_into(torch.div)),
    "cinv": _floating(_into(torch.reciprocal)),
    "pow": _floating(_into(torch.pow)),
    "cpow": _floating(_into(torch.pow)),
    "cadd": _scaled(torch.add, "alpha"),
    "csub": _floating(_scaled(torch.sub, "alpha")),
    "addcmul": _floating(_scaled(torch.addcmul, "value")),
    "addcdiv": _floating(_scaled(torch.addcdiv, "value")),
    "cmax": _choice(torch.gt),
    "cmaxValue": _choice(torch.gt),
    "cmin": _choice(torch.lt),
    "cminValue": _choice(torch.lt),
    "clamp": _clamp,
    "addmm": _product(torch.addmm, "ij", "ik", "kj"),
    "addmv": _product(torch.addmv, "i", "ik", "k"),
    "addr": _product(torch.addr, "ij", "i", "j"),
    "addbmm": _product(torch.addbmm, "ij", "bik", "bkj"),
    "baddbmm": _product(torch.baddbmm, "bij", "bik", "bkj"),
    "sum": _along(torch.sum),
    "mean": _along(torch.mean),
    "sumall": _wide(torch.sum),
    "prodall": _wide(torch.prod),
    "meanall": _floating(_wide(torch.mean)),
    "maxall": torch.max,
    "minall": torch.min,
    "normall": _floating(_norm),
    "dot": _floating(lambda a, b: (a.double() * b).sum()),
    "uniform": _floating(_uniform),
    "normal": _floating(_normal),
    "bernoulli": _bernoulli,
}
