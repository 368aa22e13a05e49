"""What the kernels share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

Kernel = Callable[..., Any]


class Task(NamedTuple):
    """The fields of thx_backend_task."""

    dtype: torch.dtype
    device: torch.device
    dim: int
    keepdim: bool
    flag: bool
    first_count: int
    second_count: int


def require(condition: Tensor, message: str) -> None:
    """Check values on the device, without waiting. A failure is a device-side assertion."""
    torch._assert_async(condition.all(), message)


def has_dim(tensor: Tensor, dim: int) -> bool:
    return tensor.numel() > 0 and 0 <= dim < tensor.dim()


def without_half(tensor: Tensor) -> Tensor:
    """TH computes on halves as floats, and rounds once."""
    return tensor.float() if tensor.dtype == torch.float16 else tensor


def wide_dtype(dtype: torch.dtype) -> torch.dtype:
    return torch.float64 if dtype.is_floating_point else torch.int64
