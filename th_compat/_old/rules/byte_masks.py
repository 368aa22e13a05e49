"""A mask was a tensor of bytes."""

from __future__ import annotations

from collections.abc import Iterable

from th_compat._old.conditions import Kind, any_argument, argument, omits
from th_compat._old.releases import any_release, between, until
from th_compat._old.rule import Function, Rule, each, new, operations, reflected
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
comparisons = rule.change(
    until("1.1"), "Comparisons gave ByteTensors, which could be added and subtracted.", silent=True
)
inversion = rule.change(until("1.1"), "`~` on a ByteTensor was a logical not.", silent=True)
truths = rule.change(until("1.1"), "`torch.tensor([True])` was a ByteTensor.", silent=True)
bools = rule.change(
    between("1.2", "1.2"), "A number beside a bool tensor became a bool.", silent=True
)
bits = rule.change(between("1.2", "1.3"), "`mask ^ 1` was a bool tensor.", silent=True)
places = rule.change(until("1.2"), "`argmax` took the result of a comparison.")
masks = rule.change(any_release("torch 2.1"), "A ByteTensor would do as a mask.")


@comparisons.wraps(new("eq ne lt le gt ge isnan isinf isfinite isclose"))
@comparisons.wraps(new("any all"), when=argument(0, Kind.FLOAT_TENSOR | Kind.SIGNED_TENSOR))
def as_bytes(today: Today, *operands: object, **keywords: object) -> Tensor:
    result = today(*operands, **keywords)
    return result.view(torch.uint8) if getattr(result, "dtype", None) is torch.bool else result


@inversion.wraps("torch.Tensor.__invert__", when=argument(0, Kind.BYTE_TENSOR))
def logical_not(today: Today, mask: Tensor) -> Tensor:
    return 1 - mask


@truths.by_result().wraps(
    each("torch", "tensor as_tensor"), when=omits("dtype") & ~argument(0, Kind.TENSOR | Kind.ARRAY)
)
def bytes_of_truths(today: Today, *arguments: object, **keywords: object) -> Tensor:
    result = today(*arguments, **keywords)
    if result.dtype is not torch.bool:
        return result
    truths.note()
    return result.byte()


_NUMBER_BESIDE_BOOLS = argument(0, Kind.BOOL_TENSOR) & argument(1, Kind.NUMBER)


@bools.wraps(operations("add mul eq ne") + reflected("add mul"), when=_NUMBER_BESIDE_BOOLS)
@bits.wraps(operations("bitwise_and bitwise_or bitwise_xor"), when=_NUMBER_BESIDE_BOOLS)
def with_a_bool(today: Today, mask: Tensor, number: float, **keywords: object) -> Tensor:
    return today(mask, bool(number), **keywords)


@places.wraps(new("argmax argmin"), when=argument(0, Kind.BOOL_TENSOR))
def of_bytes(today: Today, mask: Tensor, *rest: object, **keywords: object) -> Tensor:
    return today(mask.byte(), *rest, **keywords)


def _as_mask(value: object) -> object:
    return value.bool() if isinstance(value, torch.Tensor) and value.dtype is torch.uint8 else value


@masks.wraps(
    operations("masked_fill masked_scatter masked_select") + "torch.Tensor.where",
    when=argument(1, Kind.BYTE_TENSOR, "mask", "condition"),
)
def second_is_mask(today: Today, *arguments: object, **keywords: object) -> Tensor:
    named = {name: _as_mask(v) for name, v in keywords.items() if name in ("mask", "condition")}
    return today(*arguments[:1], *map(_as_mask, arguments[1:2]), *arguments[2:], **keywords | named)


@masks.wraps("torch.where", when=argument(0, Kind.BYTE_TENSOR, "condition"))
def first_is_mask(today: Today, condition: Tensor, *rest: object, **keywords: object) -> Tensor:
    return today(condition.bool(), *rest, **keywords)


@masks.wraps(each("torch.Tensor", "__getitem__ __setitem__"), when=argument(1, Kind.BYTE_TENSOR))
def index_is_mask(today: Function, tensor: Tensor, mask: Tensor, *value: object) -> object:
    return today(tensor, mask.bool(), *value)


@masks.wraps(
    operations("index_put") + each("torch.Tensor", "__getitem__ __setitem__"),
    when=argument(1, Kind.TUPLE) & any_argument(Kind.BYTE_TENSOR),
)
def indices_hold_masks(
    today: Function, tensor: Tensor, indices: Iterable[object], *rest: object, **keywords: object
) -> object:
    return today(tensor, tuple(map(_as_mask, indices)), *rest, **keywords)
