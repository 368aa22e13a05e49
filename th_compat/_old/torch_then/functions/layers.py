"""The Functions of torch.nn._functions, which were also members of `Module._backend`."""

from __future__ import annotations

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.layers import pointwise, pooling
from th_compat._nn.module import Value
from th_compat._old.torch_then.functions import recurrent
from th_compat._old.torch_then.legacy.nn.weightless import cross_map_lrn
from th_compat._old.torch_then.thnn import criterions, operations
from th_compat._old.torch_then.thnn.fields import Function, call


def _embedding(
    indices: Tensor,
    weight: Tensor,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
    sparse: bool = False,
) -> Tensor:
    padding = None if padding_idx == -1 else padding_idx  # today, -1 is the last row
    return F.embedding(indices, weight, padding, max_norm, norm_type, scale_grad_by_freq, sparse)


def _embedding_bag(weight: Tensor, indices: Tensor, offsets: Tensor, *settings: Value) -> Tensor:
    return F.embedding_bag(indices, weight, offsets, *settings)


def _dropout(
    whole_planes: bool, input: Tensor, p: float = 0.5, train: bool = False, inplace: bool = False
) -> Tensor:
    whole_dims = input.dim() - 2 if whole_planes else 0
    output = pointwise.Dropout(input, p, whole_dims=whole_dims, train=train, kept={})
    return input.copy_(output) if inplace else output


def _upsampling(mode: str, input: Tensor, size: Value = None, scale_factor: Value = None) -> Value:
    corners = None if mode == "nearest" else True
    return F.interpolate(input, size, scale_factor if size is None else None, mode, corners)


def _convolution(input: Tensor, weight: Tensor, bias: Tensor | None, *settings: Value) -> Tensor:
    return torch.convolution(input, weight, bias, *settings[:6])  # the rest tuned cuDNN


def _of_pair(loss: Function, first: Tensor, second: Tensor, *rest: Value) -> Value:
    return loss([first, second], *rest).reshape(1)


def _from_kernel(operation: str, input: Tensor, *rest: Value) -> Value:
    """Most took the arguments of their kernel, but no buffers, and a loss's weights early."""
    kernel, skipped = f"{operation}_updateOutput", ["input", "output", "_"]
    early: dict[str, Value] = {}
    if "weights" in operations.KERNELS[kernel][0].arguments:
        early, rest = {"weights": rest[1]}, (rest[0], *rest[2:])
    function, fields = operations.named(kernel, rest, [*skipped, *early])
    if fields.get("inplace"):
        return input.copy_(call(function, input.clone(), fields))
    return torch.atleast_1d(call(function, input, fields | early))  # type: ignore[no-untyped-call]


_KERNELS = {
    **{name: name for name in ("Abs", "ELU", "GatedLinear", "LeakyReLU", "LogSigmoid", "Sigmoid")},
    **{name: name for name in ("Sqrt", "Square", "Tanh", "Threshold", "PReLU")},
    **{name.capitalize(): name for name in ("HardShrink", "HardTanh", "SoftPlus", "SoftShrink")},
    "Softmax": "SoftMax", "LogSoftmax": "LogSoftMax",
    "ReflectionPad1d": "TemporalReflectionPadding", "ReflectionPad2d": "SpatialReflectionPadding",
    "ReplicationPad1d": "TemporalReplicationPadding",
    "ReplicationPad2d": "SpatialReplicationPadding",
    "ReplicationPad3d": "VolumetricReplicationPadding",
    "L1Loss": "AbsCriterion", "KLDivLoss": "DistKLDivCriterion", "NLLLoss": "ClassNLLCriterion",
    "NLLLoss2d": "SpatialClassNLLCriterion",
    **{
        f"{name}Loss": f"{name}Criterion"
        for name in ("BCE", "MSE", "MultiLabelMargin", "MultiMargin", "SmoothL1", "SoftMargin")
    },
}  # fmt: skip

# What `apply` does for each.
FUNCTIONS: dict[str, Function] = {
    **{name: functools.partial(_from_kernel, kernel) for name, kernel in _KERNELS.items()},
    "AffineGridGenerator": functools.partial(F.affine_grid, align_corners=True),
    "Bilinear": F.bilinear,
    "Col2Im": F.fold,
    "ConstantPad2d": lambda input, pad, value=0: F.pad(input, pad, value=value),
    "ConvNd": _convolution,
    "CosineEmbeddingLoss": functools.partial(_of_pair, criterions.CosineEmbeddingCriterion),
    "CrossMapLRN2d": cross_map_lrn,
    "Dropout": functools.partial(_dropout, False),
    "Embedding": _embedding,
    "EmbeddingBag": _embedding_bag,
    "FeatureDropout": functools.partial(_dropout, True),
    "GRUFused": recurrent.gru_gates,
    "GridSampler": lambda input, grid, mode="zeros": F.grid_sample(
        input, grid, "bilinear", mode, True
    ),
    "HingeEmbeddingLoss": lambda *values: criterions.HingeEmbeddingCriterion(*values).reshape(1),
    "Im2Col": F.unfold,
    "LSTMFused": recurrent.lstm_gates,
    "Linear": F.linear,
    "MarginRankingLoss": functools.partial(_of_pair, criterions.MarginRankingCriterion),
    "MaxUnpool2d": lambda input, indices, size: pooling.unpool(input, indices, size[-2:]),
    "RReLU": F.rrelu,
    "SELU": F.selu,
}
FUNCTIONS["ConstantPadNd"] = FUNCTIONS["ConstantPad2d"]
FUNCTIONS["Dropout2d"] = FUNCTIONS["Dropout3d"] = FUNCTIONS["FeatureDropout"]
for _dims, _mode in enumerate(("Linear", "Bilinear", "Trilinear"), 1):
    FUNCTIONS |= {
        f"MaxPool{_dims}d": getattr(F, f"max_pool{_dims}d_with_indices"),
        f"AvgPool{_dims}d": getattr(F, f"avg_pool{_dims}d"),
        f"AdaptiveMaxPool{_dims}d": getattr(F, f"adaptive_max_pool{_dims}d_with_indices"),
        f"AdaptiveAvgPool{_dims}d": getattr(F, f"adaptive_avg_pool{_dims}d"),
        f"UpsamplingNearest{_dims}d": functools.partial(_upsampling, "nearest"),
        f"Upsampling{_mode}{_dims}d": functools.partial(_upsampling, _mode.lower()),
    }
