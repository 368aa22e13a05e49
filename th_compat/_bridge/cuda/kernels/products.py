"""Products. Those that cuBLAS can take as they lie never get here: see c_src/torch_backend/."""

from typing import Any

import torch
from torch import Tensor

from th_compat._bridge.cuda.kernels.common import Kernel, Task, has_dim, wide_dtype

_MOST_TERMS = 1 << 24  # held at once, where a product is formed element by element


def _sum_of_terms(term: Kernel, a: Tensor, b: Tensor) -> Tensor:
    """Sum term(a[..., i, k], b[..., k, j]) over k, in the widest type."""
    wide = wide_dtype(a.dtype)
    total = a.new_zeros((*a.shape[:-1], b.shape[-1]), dtype=wide)
    step = max(_MOST_TERMS // total.numel(), 1)
    for left, right in zip(a.split(step, -1), b.split(step, -2), strict=True):  # type: ignore[no-untyped-call]
        total += term(left.to(wide).unsqueeze(-1), right.to(wide).unsqueeze(-3)).sum(-2)
    return total


def _have_shapes(tensors: tuple[Tensor, ...], shapes: tuple[str, ...]) -> bool:
    lengths: dict[str, int] = {}
    return all(
        tensor.dim() == len(shape)
        and all(lengths.setdefault(c, n) == n for c, n in zip(shape, tensor.shape, strict=True))
        for tensor, shape in zip(tensors, shapes, strict=True)
    )


def _product(function: Kernel, *shapes: str) -> Kernel:
    """`shapes` name the dimensions of the result and of the two factors."""

    def kernel(result: Tensor, base: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any) -> Any:
        if not _have_shapes((result, a, b), shapes):
            return NotImplemented
        if alpha == 0:  # as in BLAS, the factors are not read
            return torch.mul(base, beta, out=result) if beta else result.zero_()
        if not result.is_floating_point():  # CUDA has no products for integers
            left = a if a.dim() > 1 else a[:, None]
            right = b if b.dim() > 1 else b[None] if a.dim() == 1 else b[:, None]
            total = _sum_of_terms(torch.mul, left, right)
            total = total.sum(0) if total.dim() == 3 and result.dim() == 2 else total
            return result.copy_(base.long() * beta + total.view(result.shape) * alpha)
        if result.dtype == torch.float32 and torch.backends.cuda.matmul.fp32_precision == "tf32":
            # The setting is global, so switching it off here would touch other threads.
            wide = base.to(torch.float64, memory_format=torch.contiguous_format)
            function(wide, a.double(), b.double(), beta=beta, alpha=alpha, out=wide)
            return result.copy_(wide)
        return function(base, a, b, beta=beta, alpha=alpha, out=result)

    return kernel


def _cross(task: Task, a: Tensor, b: Tensor) -> Any:
    dim = a.shape.index(3) if task.dim < 0 and 3 in a.shape else task.dim
    if a.shape != b.shape or not has_dim(a, dim) or a.shape[dim] != 3:
        return NotImplemented
    a, b = a.to(wide_dtype(task.dtype)), b.to(wide_dtype(task.dtype))
    return [(a.roll(-1, dim) * b.roll(1, dim) - a.roll(1, dim) * b.roll(-1, dim)).to(task.dtype)]


def _match(task: Task, a: Tensor, b: Tensor, gain: Any) -> Any:
    if not a.numel() or not b.numel() or a[0].numel() != b[0].numel():
        return NotImplemented
    rows, columns = a.reshape(len(a), -1), b.reshape(len(b), -1).t()
    return [(_sum_of_terms(lambda x, y: (x - y).square(), rows, columns) * gain).to(task.dtype)]


WRITTEN: dict[str, Kernel] = {
    "addmm": _product(torch.addmm, "ij", "ik", "kj"),
    "addmv": _product(torch.addmv, "i", "ik", "k"),
    "addr": _product(torch.addr, "ij", "i", "j"),
    "addbmm": _product(torch.addbmm, "ij", "bik", "bkj"),
    "baddbmm": _product(torch.baddbmm, "bij", "bik", "bkj"),
}
COMPUTED: dict[str, Kernel] = {"cross": _cross, "match": _match}
