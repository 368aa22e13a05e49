"""An empty tensor had no shape."""

from __future__ import annotations

from collections.abc import Iterable

from th_compat._old.conditions import at_least, holds, passes, tensor_that
from th_compat._old.releases import between, until
from th_compat._old.rule import Change, Function, Rule, each
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
shapeless = rule.change(
    until("0.3"), "An empty tensor had no dimensions, and was false.", silent=True
)
flat = rule.change(between("0.4.0", "0.4"), "An empty tensor had the shape `(0,)`.", silent=True)
skipped = rule.change(until("0.4"), "`cat` passed over empty tensors of any shape.")

_IS_EMPTY = tensor_that(lambda tensor: not tensor.numel())


def _shaping(change: Change, *sizes: int) -> None:
    whole = ~at_least(2) & ~passes("dim") & _IS_EMPTY
    change.wraps(each("torch.Tensor", "shape size"), whole)(lambda today, x: torch.Size(sizes))
    change.wraps(each("torch.Tensor", "dim ndimension"), whole)(lambda today, x: len(sizes))
    change.wraps("torch.Tensor.__len__", whole)(lambda today, x: 0)


_shaping(shapeless)
_shaping(flat, 0)


@shapeless.wraps("torch.Tensor.__bool__ torch.Tensor.__nonzero__", when=_IS_EMPTY)
def false(today: Function, tensor: Tensor) -> bool:
    return False


def _has_empty(tensors: object = (), *rest: object, **keywords: object) -> bool:
    parts = tensors if isinstance(tensors, list | tuple) else ()
    return any(isinstance(part, torch.Tensor) and not part.numel() for part in parts)


@skipped.wraps("torch.cat", when=holds(_has_empty))
def cat(today: Today, tensors: Iterable[Tensor], *rest: object, **keywords: object) -> Tensor:
    return today([part for part in tensors if part.numel()] or tensors, *rest, **keywords)
