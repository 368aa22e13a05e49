"""The layers whose initial weights, state or results have changed."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules import batchnorm, conv

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.classes import derive, replaces
from th_compat._old.tensors.functions import resample
from th_compat._old.tensors.kinds import HAS_VARIABLES
from th_compat._old.tensors.operations import mended

COUNTER = "num_batches_tracked"
_OLD_CONV_ARGUMENTS = 10


class _ScaledByInputs:
    def reset_parameters(self: Any) -> None:
        if self.transposed or self.groups > 1:
            note(rules.INITIAL_WEIGHTS)
        bound = 1 / math.sqrt(self.in_channels * math.prod(self.kernel_size))
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                nn.init.uniform_(parameter, -bound, bound)


class _WithoutPaddingMode(_ScaledByInputs):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if len(arguments) + len(keywords) == _OLD_CONV_ARGUMENTS:
            note(rules.CONV_ARGUMENTS)
            keywords["padding_mode"] = "zeros"
        super().__init__(*arguments, **keywords)


class _Transposed(_ScaledByInputs):
    def _output_padding(self: Any, input: Tensor, output_size: Any, *rest: Any) -> Any:
        """It read the layer's stride, padding and kernel by itself."""
        if len(rest) < 4:
            note(rules.CONV_ARGUMENTS)
            sizes = rest or (self.stride, self.padding, self.kernel_size)
            rest = (*sizes, len(self.kernel_size))
        return tuple(conv._ConvTransposeNd._output_padding(self, input, output_size, *rest))


@replaces(conv._ConvTransposeMixin)
class _ConvTransposeMixin(_Transposed):
    """It was no layer by itself, and came before `_ConvNd` among a class's bases."""


class _UniformWeight:
    def reset_parameters(self: Any) -> None:
        self.reset_running_stats()
        if self.affine:
            note(rules.INITIAL_WEIGHTS)
            nn.init.uniform_(self.weight)
            nn.init.zeros_(self.bias)


class _Norm(_UniformWeight):
    """In torch 0.3 it counted no batches, and took an input of any number of dimensions."""

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        if HAS_VARIABLES:
            self.num_batches_tracked = None

    def reset_running_stats(self: Any) -> None:
        for name, value in (("running_mean", 0), ("running_var", 1), (COUNTER, 0)):
            if getattr(self, name, None) is not None:
                getattr(self, name).fill_(value)

    def _check_input_dim(self, input: Tensor) -> None:
        if not HAS_VARIABLES:
            super()._check_input_dim(input)  # type: ignore[misc]

    def _load_from_state_dict(self: Any, state: Any, prefix: str, *rest: Any) -> None:
        if self.num_batches_tracked is None:
            state.pop(prefix + COUNTER, None)
            return nn.Module._load_from_state_dict(self, state, prefix, *rest)
        return super()._load_from_state_dict(state, prefix, *rest)  # type: ignore[misc,no-any-return]


class _InstanceNorm(_Norm):
    """In torch 0.3 it kept running statistics, but used those of the input even in eval mode."""

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        if HAS_VARIABLES and len(arguments) < 5 and "track_running_stats" not in keywords:
            keywords["track_running_stats"] = True
            self.__dict__["use_running_stats"] = False
        super().__init__(*arguments, **keywords)

    def forward(self: Any, input: Tensor) -> Any:
        if "use_running_stats" not in vars(self):
            return super().forward(input)  # type: ignore[misc]
        statistics = (self.running_mean, self.running_var, self.weight, self.bias)
        return functional.instance_norm(
            input, *statistics, not self.use_running_stats, self.momentum, self.eps
        )


class _Upsample:
    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        if HAS_VARIABLES and self.align_corners is None and "linear" in self.mode:
            note(rules.ALIGN_CORNERS)
            self.align_corners = True

    def forward(self: Any, input: Tensor) -> Tensor:
        return resample(input, self.size, self.scale_factor, self.mode, self.align_corners)


class _ColumnOfDistances:
    def forward(self: Any, x1: Tensor, x2: Tensor) -> Any:
        return mended("F.pairwise_distance", torch.pairwise_distance)(x1, x2, self.norm, self.eps)


class _Recurrent:
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if "dropout" in keywords:  # it could be True or False
            keywords["dropout"] = float(keywords["dropout"])
        for flag in keywords.keys() & {"bias", "batch_first", "bidirectional"}:
            keywords[flag] = bool(keywords[flag])
        super().__init__(*arguments, **keywords)

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        """An old pickle lacks the flat list of weights, which today's method reads."""
        if "_flat_weights" not in state:
            names = [name for layer in state["_all_weights"] for name in layer]
            weights = [state["_parameters"][name] for name in names]
            state = {**state, "_flat_weights_names": names, "_flat_weights": weights}
        super().__setstate__(state)  # type: ignore[misc]


derive(conv._ConvNd, _WithoutPaddingMode)
derive(batchnorm._BatchNorm, _Norm)
derive(nn.Upsample, _Upsample)
derive(nn.PairwiseDistance, _ColumnOfDistances, HAS_VARIABLES)
for _layer in (nn.RNN, nn.LSTM, nn.GRU):
    derive(_layer, _Recurrent)
for _rank in (1, 2, 3):
    derive(getattr(nn, f"Conv{_rank}d"), _ScaledByInputs)
    derive(getattr(nn, f"ConvTranspose{_rank}d"), _Transposed)
    derive(getattr(nn, f"BatchNorm{_rank}d"), _Norm)
    derive(getattr(nn, f"InstanceNorm{_rank}d"), _InstanceNorm)
