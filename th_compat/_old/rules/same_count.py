"""Shapes mattered less than the count of elements."""

from __future__ import annotations

from collections.abc import Callable

from th_compat._old.conditions import Kind, argument
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, each, in_place, new, operations
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then import kinds

rule = Rule(__name__)
operands = rule.change(
    until("0.3"),
    "Tensors that did not broadcast were paired element by element, if they had as many.",
).by_result()
masks = rule.change(until("0.3"), "A mask chose elements, and never rows.", silent=True).by_result()
always = rule.change(
    until("0.1"), "Nothing broadcast, so a column and a row were paired.", silent=True
).by_result()
vectors = rule.change(until("0.3"), "`dot` took tensors of any shape.")
ranks = rule.change(
    until("0.3"), "Before 0.3.1, `cat` took missing last dimensions as sizes of 1."
).by_result()

_POINTWISE = (
    "add sub mul div pow fmod remainder bitwise_and bitwise_or bitwise_xor eq ne lt le gt ge atan2 "
    "lerp addcmul addcdiv "
)
_SOME_TENSORS = argument(0, Kind.TENSOR) & (
    argument(1, Kind.TENSOR, "other", "exponent", "tensor1", "mask") | argument(2, Kind.TENSOR)
)
_MASK = argument(1, Kind.BYTE_TENSOR | Kind.BOOL_TENSOR)


def broadcast(left: torch.Size, right: torch.Size) -> bool:
    return all(a == b or 1 in (a, b) for a, b in zip(left[::-1], right[::-1], strict=False))


def expands(target: torch.Size, value: torch.Size) -> bool:
    sizes = zip(target[::-1], value[::-1], strict=False)
    return len(value) <= len(target) and all(b in (a, 1) for a, b in sizes)


def _paired(shape: torch.Size, value: Tensor) -> Tensor:
    if value.numel() != shape.numel():
        return value
    operands.note()
    return value.reshape(shape)


def pairing(fits: Callable[[torch.Size, torch.Size], bool]) -> Function:
    def operation(today: Function, first: Tensor, /, *others: object, **keywords: object) -> object:
        shape = first.shape
        if not keywords and len(others) == 1 and others[0].shape == shape:  # type: ignore[attr-defined]
            return today(first, *others)

        def paired(each: object) -> object:
            is_odd = isinstance(each, torch.Tensor) and not fits(shape, each.shape)
            return _paired(shape, each) if is_odd else each  # type: ignore[arg-type]

        named = {name: each if name == "out" else paired(each) for name, each in keywords.items()}
        return today(first, *map(paired, others), **named)

    return operation


operands.wraps(
    new(_POINTWISE + "max min dist") + operations("masked_fill masked_scatter masked_select"),
    when=_SOME_TENSORS,
)(pairing(broadcast))
operands.wraps(in_place(_POINTWISE + "copy bernoulli"), when=_SOME_TENSORS)(pairing(expands))


always.wraps(operations(_POINTWISE + "max min dist masked_fill"), when=_SOME_TENSORS)(
    pairing(lambda left, right: left == right)
)


@operands.wraps("torch.Tensor.__setitem__", when=argument(2, Kind.TENSOR) & ~_MASK)
def assign(today: Function, tensor: Tensor, key: slice, value: Tensor) -> None:
    if value.numel() > 1:
        shape = tensor.detach()[key].shape
        value = value if expands(shape, value.shape) else _paired(shape, value)
    today(tensor, key, value)


@masks.wraps(each("torch.Tensor", "__getitem__ __setitem__"), when=_MASK)
def by_elements(today: Function, tensor: Tensor, mask: Tensor, *value: object) -> object:
    if mask.shape != tensor.shape:
        masks.note()
        if mask.numel() == tensor.numel():
            mask = mask.reshape(tensor.shape)
        elif kinds.kind_of(tensor) and expands(tensor.shape, mask.shape):
            mask = mask.expand_as(tensor)
    match value:
        case [torch.Tensor() as source] if source.numel() > 1 and mask.shape == tensor.shape:
            return tensor.masked_scatter_(mask.bool(), source)
    return today(tensor, mask, *value)


@vectors.by_result().wraps(new("dot"))
def dot(today: Today, *tensors: Tensor, **named: Tensor) -> Tensor:
    return today(*(each.reshape(-1) for each in (*tensors, *named.values())))


@ranks.wraps("torch.cat", when=argument(0, Kind.SEQUENCE))
def cat(today: Today, tensors: list[Tensor], *rest: object, **keywords: object) -> Tensor:
    try:
        return today(tensors, *rest, **keywords)
    except (RuntimeError, IndexError):
        found = {part.dim() for part in tensors if part.numel()}
        if len(found) < 2:
            raise
    ranks.note()
    parts = [part.reshape(*part.shape, *[1] * (max(found) - part.dim())) for part in tensors]
    return today(parts, *rest, **keywords)
