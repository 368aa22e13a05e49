"""The functions and methods of tensors whose defaults, arguments or results have changed."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from th_compat._bridge import _aliases
from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import kinds
from th_compat._old.tensors.arithmetic import INTEGERS
from th_compat._old.tensors.classes import PackedSequence
from th_compat._old.tensors.indexing import rows
from th_compat._old.tensors.kinds import HAS_VARIABLES
from th_compat._old.tensors.operations import Function, mends

_WAS_MADE_CONTIGUOUS = "_th_compat_contiguous"

# Making tensors


def _float_by_default(today: Function, *arguments: Any, **keywords: Any) -> Any:
    if keywords.get("dtype") is None and keywords.get("out") is None:
        note(rules.FACTORY_TYPES)
        keywords["dtype"] = torch.get_default_dtype()
    return today(*arguments, **keywords)


mends("full randint")(_float_by_default)
mends("arange", HAS_VARIABLES)(_float_by_default)


@mends("arange", HAS_VARIABLES)
def _arange(today: Function, *bounds: Any, **keywords: Any) -> Any:
    return today(*(b.item() if isinstance(b, Tensor) else b for b in bounds), **keywords)


@mends("linspace logspace")
def _hundred_steps(today: Function, *arguments: Any, **keywords: Any) -> Any:
    if len(arguments) < 3:
        keywords.setdefault("steps", 100)
    return today(*arguments, **keywords)


@mends("tensor")
def _tensor(today: Function, *arguments: Any, **keywords: Any) -> Any:
    result = today(*arguments, **keywords).contiguous()
    return result.byte() if result.dtype is torch.bool and "dtype" not in keywords else result


@mends("as_tensor")
def _as_tensor(today: Function, *arguments: Any, **keywords: Any) -> Any:
    result = today(*arguments, **keywords)
    return result.byte() if result.dtype is torch.bool and "dtype" not in keywords else result


@mends("cat stack")
def _join(today: Function, tensors: Any, *arguments: Any, **keywords: Any) -> Any:
    """They took any sequence, a tensor too, and `cat` passed over empty tensors of any shape."""
    parts = list(rows(tensors) if isinstance(tensors, Tensor) else tensors)
    if today is torch.cat and all(isinstance(each, Tensor) for each in parts):
        parts = [each for each in parts if each.numel()] or parts
        parts = [each if each.dim() or not HAS_VARIABLES else each.unsqueeze(0) for each in parts]
    return today(parts, *arguments, **keywords)


@mends("multinomial")
def _multinomial(today: Function, input: Tensor, num_samples: int = 1, *rest: Any, **k: Any) -> Any:
    return today(input, num_samples, *rest, **k)


# Shapes


@mends("size", HAS_VARIABLES)
def size(today: Function, tensor: Tensor, *dimension: Any, **keywords: Any) -> Any:
    if dimension or keywords or tensor.numel():
        return today(tensor, *dimension, **keywords)
    note(rules.EMPTY_TENSORS)
    return torch.Size()


@mends("dim ndimension", HAS_VARIABLES)
def _dimensions(today: Function, tensor: Tensor) -> int:
    return len(size(Tensor.size, tensor))


@mends("squeeze_", HAS_VARIABLES)
def _squeeze_in_place(today: Function, tensor: Tensor, *rest: Any, **keywords: Any) -> Any:
    today(tensor, *rest, **keywords)
    return tensor if tensor.dim() else tensor.unsqueeze_(0)


@mends("resize_ resize_as_ set_ squeeze_ unsqueeze_ t_ transpose_")
def _reshape_twins(today: Function, tensor: Tensor, *rest: Any, **keywords: Any) -> Any:
    """A Variable and its tensor were one object, and `.data` was a second name for it in 0.4."""
    twins = _aliases.twins(tensor)
    today(tensor, *rest, **keywords)
    if twins:
        note(rules.DATA_RESIZE)
        _aliases.follow(twins, tensor)
    return tensor


@mends("contiguous", HAS_VARIABLES)
def _contiguous(today: Function, tensor: Tensor, **keywords: Any) -> Any:
    """It changed the Variable itself."""
    if keywords or not kinds.kind_of(tensor) or tensor.is_contiguous():
        return today(tensor, **keywords)
    if tensor.requires_grad and tensor._is_view():  # autograd still needs its strides
        setattr(tensor, _WAS_MADE_CONTIGUOUS, True)
        return today(tensor)
    tensor.data = tensor.detach().contiguous()
    return tensor


@mends("is_contiguous", HAS_VARIABLES)
def _is_contiguous(today: Function, tensor: Tensor, **keywords: Any) -> Any:
    return today(tensor, **keywords) or hasattr(tensor, _WAS_MADE_CONTIGUOUS)


@mends("view view_as")
def _view(today: Function, tensor: Tensor, *shape: Any, **keywords: Any) -> Any:
    """What another library computed from a permuted tensor would have been contiguous."""
    if not tensor.is_contiguous() and (
        not tensor._is_view() or hasattr(tensor, _WAS_MADE_CONTIGUOUS)
    ):
        note(rules.CONTIGUOUS_RESULTS)
        tensor = tensor.contiguous()
    return today(tensor, *shape, **keywords)


@mends("split chunk unbind")
def _separate_views(today: Function, tensor: Tensor, *arguments: Any, **keywords: Any) -> Any:
    """Today, views that were made together cannot be changed in place if they have a history."""
    if "split_size" in keywords:
        arguments = (keywords.pop("split_size"), *arguments)
    parts = today(tensor, *arguments, **keywords)
    if HAS_VARIABLES and parts and not parts[0].dim():
        return tuple(rows(tensor))
    if not parts or not parts[0].requires_grad:
        return parts
    is_unbind = parts[0].dim() < tensor.dim()
    axis = keywords.get("dim", (*arguments[0 if is_unbind else 1 :], 0)[0])
    if is_unbind:
        return tuple(tensor.select(axis, index) for index in range(len(parts)))
    views, start = [], 0
    for part in parts:
        views.append(tensor.narrow(axis, start, part.size(axis)))
        start += part.size(axis)
    return tuple(views)


# Values


@mends("sum prod cumsum cumprod", HAS_VARIABLES)
def _keep_type(today: Function, input: Tensor, *arguments: Any, **keywords: Any) -> Any:
    """Integers kept their type, and so overflowed. A plain tensor's total was a Python int."""
    result = today(input, *arguments, **keywords)
    is_total = not arguments and not keywords
    is_number = is_total and not kinds.kind_of(input)
    if input.dtype in INTEGERS and "dtype" not in keywords and not is_number:
        note(rules.INTEGER_ARITHMETIC)
        return result.to(input.dtype)
    return result


@mends("var std", HAS_VARIABLES)
def _spread(today: Function, input: Tensor, *arguments: Any, **keywords: Any) -> Any:
    """`keepdim` came before `unbiased`."""
    if arguments and not isinstance(arguments[0], bool):
        keywords |= zip(("dim", "keepdim", "unbiased"), arguments, strict=False)
        return today(input, **keywords)
    return today(input, *arguments, **keywords)


@mends("dot", HAS_VARIABLES)
def _dot(today: Function, *operands: Tensor, **named: Tensor) -> Any:
    return today(*(each.reshape(-1) for each in (*operands, *named.values())))


@mends("scatter scatter_")
def _scatter(today: Function, *arguments: Any, **keywords: Any) -> Any:
    """A source without dimensions counted as a number."""
    if len(arguments) == 4 and isinstance(arguments[3], Tensor) and not arguments[3].dim():
        arguments = (*arguments[:3], arguments[3].expand(arguments[2].shape))
    return today(*arguments, **keywords)


@mends("stft")
def _stft(today: Function, *arguments: Any, **keywords: Any) -> Any:
    if "return_complex" in keywords:
        return today(*arguments, **keywords)
    return torch.view_as_real(today(*arguments, return_complex=True, **keywords))


def _rounded_away(tensor: Tensor) -> Tensor:
    note(rules.CHANGED_DEFAULTS)
    whole = tensor.trunc()
    return torch.where((tensor - whole).abs() == 0.5, whole + tensor.sign(), tensor.round())


@mends("round", HAS_VARIABLES)
def _round(today: Function, input: Tensor) -> Any:
    return _rounded_away(input)


@mends("round_", HAS_VARIABLES)
def _round_in_place(today: Function, input: Tensor) -> Any:
    return input.copy_(_rounded_away(input))


class _EveryTie(torch.autograd.Function):
    """Gives the whole gradient of an extreme to each element that equals it."""

    @staticmethod
    def forward(context: Any, values: Tensor, extreme: Tensor) -> Tensor:
        context.ties = values == extreme
        return extreme.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, None]:
        return torch.where(context.ties, gradient, 0), None


@mends("max min median")
def _ties(today: Function, input: Tensor, *rest: Any, **keywords: Any) -> Any:
    result = today(input, *rest, **keywords)
    if not isinstance(result, Tensor) or not result.requires_grad:
        return result
    note(rules.CHANGED_DEFAULTS)
    if not rest and not keywords:
        return _EveryTie.apply(input, result.detach())  # type: ignore[no-untyped-call]
    other = rest[0] if rest else keywords["other"]
    return torch.where(result == other, other, result)  # the second tensor won a tie


@mends("clamp", HAS_VARIABLES)
def _clamp(today: Function, input: Tensor, min: Any = None, max: Any = None) -> Any:
    """With one bound, an element that was on it got no gradient."""
    result = today(input, min, max)
    if result.requires_grad and (min is None or max is None):
        return torch.where(input == (max if min is None else min), result.detach(), result)
    return result


# nn.functional


@mends("F.dropout F.dropout2d F.dropout3d")
def _dropout(today: Function, input: Tensor, *arguments: Any, **keywords: Any) -> Any:
    if len(arguments) < 2 and "training" not in keywords:
        note(rules.CHANGED_DEFAULTS)
        keywords["training"] = False
    return today(input, *arguments, **keywords)


@mends("F.avg_pool2d F.avg_pool3d", HAS_VARIABLES)
def _average_pool(today: Function, *arguments: Any, **keywords: Any) -> Any:
    is_padded = len(arguments) > 3 or "padding" in keywords
    if is_padded and len(arguments) < 6 and "count_include_pad" not in keywords:
        note(rules.CHANGED_DEFAULTS)
        keywords["count_include_pad"] = False
    return today(*arguments, **keywords)


@mends("F.pairwise_distance", HAS_VARIABLES)
def _pairwise_distance(today: Function, x1: Tensor, x2: Tensor, p: Any = 2, eps: Any = 1e-6) -> Any:
    note(rules.CHANGED_DEFAULTS)
    return ((x1 - x2).abs() + eps).pow(p).sum(1, keepdim=True).pow(1 / p)


@mends("F.affine_grid")
def _single_row(today: Function, theta: Tensor, size: Any, **keywords: Any) -> Any:
    """A grid of one row or column lay on the first edge. It now lies in the middle."""
    sides = list(size)[2:]
    grid = today(theta, [*list(size)[:2], *(max(each, 2) for each in sides)], **keywords)
    return grid[(slice(None), *map(slice, sides))] if 1 in sides else grid


@mends("F.grid_sample F.affine_grid")
def _align_grid(today: Function, *arguments: Any, **keywords: Any) -> Any:
    if "align_corners" not in keywords:
        note(rules.ALIGN_CORNERS)
        keywords["align_corners"] = True
    return today(*arguments, **keywords)


def resample(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """The scale came from the rounded size, and torch 0.3 aligned the corners."""
    if align_corners is None and HAS_VARIABLES and "linear" in mode:
        note(rules.ALIGN_CORNERS)
        align_corners = True
    factor = scale_factor if size is None else None
    return torch.nn.functional.interpolate(
        input, size, factor, mode, align_corners, recompute_scale_factor=size is None or None
    )


@mends("F.upsample F.interpolate")
def _upsample(today: Function, *arguments: Any, **keywords: Any) -> Any:
    return resample(*arguments, **keywords)


@mends("F.softmax F.log_softmax F.softmin")
def _softmax(today: Function, input: Tensor, dim: Any = None, **keywords: Any) -> Any:
    """The same choice as today's, without its warning."""
    return today(input, int(input.dim() not in (0, 1, 3)) if dim is None else dim, **keywords)


# Packed sequences


@mends("pack_padded_sequence")
def _pack(today: Function, input: Tensor, lengths: Any, *rest: Any, **keywords: Any) -> Any:
    return today(input, [int(each) for each in lengths], *rest, **keywords)


@mends("pad_packed_sequence")
def _pad_pair(today: Function, sequence: Any, *rest: Any, **keywords: Any) -> Any:
    return today(PackedSequence(*sequence), *rest, **keywords)


@mends("pad_packed_sequence", HAS_VARIABLES)
def _pad(today: Function, *arguments: Any, **keywords: Any) -> Any:
    padded, lengths = today(*arguments, **keywords)
    return padded, lengths.tolist()
