"""An empty tensor had no shape."""

from __future__ import annotations

from collections.abc import Iterable

from th_compat._old.conditions import at_least, holds, passes, tensor_that
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
shapeless = rule.change(
    until("0.3"), "An empty tensor had no dimensions, and was false.", silent=True
)
skipped = rule.change(until("0.4"), "`cat` passed over empty tensors of any shape.")

_IS_EMPTY = tensor_that(lambda tensor: not tensor.numel())


@shapeless.attribute("torch.Tensor.shape")
def shape(tensor: Tensor) -> torch.Size:
    return tensor.shape if tensor.numel() else torch.Size()


@shapeless.wraps("torch.Tensor.size", when=~at_least(2) & ~passes("dim") & _IS_EMPTY)
def size(today: Function, tensor: Tensor) -> torch.Size:
    return torch.Size()


@shapeless.wraps(each("torch.Tensor", "dim ndimension __len__"), when=_IS_EMPTY)
def nothing(today: Function, tensor: Tensor) -> int:
    return 0


@shapeless.wraps("torch.Tensor.__bool__ torch.Tensor.__nonzero__", when=_IS_EMPTY)
def false(today: Function, tensor: Tensor) -> bool:
    return False


def _has_empty(tensors: object = (), *rest: object, **keywords: object) -> bool:
    parts = tensors if isinstance(tensors, list | tuple) else ()
    return any(isinstance(part, torch.Tensor) and not part.numel() for part in parts)


@skipped.wraps("torch.cat", when=holds(_has_empty))
def cat(today: Today, tensors: Iterable[Tensor], *rest: object, **keywords: object) -> Tensor:
    return today([part for part in tensors if part.numel()] or tensors, *rest, **keywords)
