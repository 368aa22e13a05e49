"""Tensors made from sequences and from pieces of other tensors."""

import math
from typing import Any

import torch
from torch import Tensor

from th_compat._bridge.cuda.kernels.common import Kernel, Task, wide_dtype

_MOST_ELEMENTS = 2**62
_MOST_DIMENSIONS = 64


def _count_up(task: Task, length: int) -> Tensor:
    return torch.arange(length, dtype=wide_dtype(task.dtype), device=task.device)


def _range(includes_stop: bool) -> Kernel:
    def kernel(task: Task, start: Any, stop: Any, step: Any) -> Any:
        is_in_order = start <= stop if step > 0 else stop <= start
        if not step or not math.isfinite(step) or not is_in_order:
            return NotImplemented
        steps = (stop - start) / step
        if not steps < _MOST_ELEMENTS:
            return NotImplemented
        if task.dtype.is_floating_point:
            length = int(steps + 1) if includes_stop else math.ceil(steps)
        else:
            length = (stop - start) // step + 1 if includes_stop else len(range(start, stop, step))
        return [(_count_up(task, length) * step + start).to(task.dtype)]

    return kernel


def _space(finish: Kernel) -> Kernel:
    def kernel(task: Task, start: float, stop: float) -> Any:
        length = task.first_count
        if not 1 <= length < _MOST_ELEMENTS or (length == 1 and start != stop):
            return NotImplemented
        points = _count_up(task, length) * (stop - start) / max(length - 1, 1) + start
        points[-1:].fill_(stop)
        return [finish(points).to(task.dtype)]

    return kernel


def _eye(task: Task) -> Any:
    rows = task.first_count
    columns = task.second_count if task.second_count > 0 else rows
    if not 0 < rows * columns < _MOST_ELEMENTS or rows <= 0:
        return NotImplemented
    return [torch.eye(rows, columns, dtype=task.dtype, device=task.device)]


def _diag(task: Task, a: Tensor) -> Any:
    if not a.numel() or a.dim() > 2:
        return NotImplemented
    return [
        a.diag_embed(task.first_count) if a.dim() == 1 else a.diagonal(task.first_count).clone()
    ]


def _triangle(function: Kernel) -> Kernel:
    def kernel(task: Task, a: Tensor) -> Any:
        if a.dim() != 2:
            return NotImplemented
        return [function(a, max(-a.shape[0], min(task.first_count, a.shape[1])))]

    return kernel


def _cat(task: Task, *tensors: Tensor) -> Any:
    """TH skips empty tensors, and takes the dimensions that a tensor lacks to have size 1."""
    if not -2 <= task.dim < _MOST_DIMENSIONS:
        return NotImplemented
    rank = max(task.dim + 1, *(tensor.dim() for tensor in tensors))
    dim = rank - 1 if task.dim < 0 else task.dim
    parts = [t.view(*t.shape, *[1] * (rank - t.dim())) for t in tensors if t.numel()]
    if len({part.shape[:dim] + part.shape[dim + 1 :] for part in parts}) > 1:
        return NotImplemented
    return [torch.cat(parts, dim) if parts else tensors[0].new_empty(0)]


COMPUTED: dict[str, Kernel] = {
    "range": _range(includes_stop=True),
    "arange": _range(includes_stop=False),
    "linspace": _space(lambda points: points),
    "logspace": _space(lambda points: torch.pow(points.new_full((), 10), points)),
    "eye": _eye,
    "diag": _diag,
    "tril": _triangle(torch.tril),
    "triu": _triangle(torch.triu),
    "cat": _cat,
    "catArray": _cat,
}
