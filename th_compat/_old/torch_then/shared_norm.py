"""SyncBatchNorm on the CPU, for `--cpu`. torch's own runs only on GPUs."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, distributed, nn


class _Total(torch.autograd.Function):
    """The sum over all processes. So is its gradient."""

    @staticmethod
    def forward(context: Any, part: Tensor, group: Any) -> Tensor:
        context.group, total = group, part.clone()
        distributed.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Total.apply(gradient.contiguous(), context.group), None  # type: ignore[no-untyped-call]


def forward(layer: nn.SyncBatchNorm, input: Tensor) -> Tensor:
    is_joined = distributed.is_initialized() and distributed.get_world_size(layer.process_group) > 1
    if layer.training and is_joined:
        return _over_all_processes(layer, input)
    return nn.modules.batchnorm._BatchNorm.forward(layer, input)


def _over_all_processes(layer: nn.SyncBatchNorm, input: Tensor) -> Tensor:
    rows = input.transpose(0, 1).flatten(1).double()
    own = [rows.sum(1), rows.square().sum(1), rows.new_full(rows.shape[:1], rows.shape[1])]
    total, squares, count = _Total.apply(torch.stack(own), layer.process_group)  # type: ignore[no-untyped-call]
    mean = total / count
    variance = squares / count - mean.square()
    if layer.running_mean is not None and layer.running_var is not None:
        assert layer.num_batches_tracked is not None
        steps = layer.num_batches_tracked.add_(1)
        share = 1 / int(steps) if layer.momentum is None else layer.momentum
        layer.running_mean.lerp_(mean.detach().to(layer.running_mean), share)
        layer.running_var.lerp_(
            (variance * count / (count - 1)).detach().to(layer.running_var), share
        )
    scale = (variance + layer.eps).rsqrt() * (layer.weight if layer.affine else 1)
    shift = (layer.bias if layer.affine else 0) - mean * scale
    shape = (-1, *[1] * (input.dim() - 2))
    return torch.addcmul(shift.to(input).view(shape), input, scale.to(input).view(shape))
