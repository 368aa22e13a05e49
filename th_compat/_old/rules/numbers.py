"""Torch 0.3 had no tensors without dimensions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSequence
from operator import getitem, setitem

from th_compat._old.conditions import Kind, any_argument, argument, at_least, passes
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, each, functional, new
from th_compat._old.scope import as_program
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then import kinds

rule = Rule(__name__)
totals = rule.change(
    until("0.3"),
    "`x.sum()` and `x[i]` gave a Python number for a tensor, and one element for a Variable.",
    silent=True,
).by_result()
sequences = rule.change(until("0.3"), "`random.shuffle` took a tensor.", silent=True)

_WHOLE = ~at_least(2) & ~passes("dim", "other")


def _number(result: object) -> object:
    if not isinstance(result, torch.Tensor) or result.dim():
        return result
    totals.note()
    return result.item()


@totals.wraps(new("sum mean prod max min median trace"), when=_WHOLE)
@totals.wraps(new("var std"), when=_WHOLE | argument(1, Kind.BOOL))
@totals.wraps(new("norm"), when=~at_least(3) & ~passes("dim"))
@totals.wraps(new("dot matmul dist select"))
def total(today: Function, /, *arguments: object, **keywords: object) -> object:
    result = today(*arguments, **keywords)
    return result if kinds.highest_kind((*arguments, *keywords.values())) else _number(result)


totals.wraps(functional("binary_cross_entropy_with_logits triplet_margin_loss"))(total)


@totals.wraps(new("any all"), when=_WHOLE)
def truth(today: Today, tensor: Tensor) -> bool:
    return bool(today(tensor))


@totals.wraps("torch.Tensor.__getitem__")
def element(today: Today, tensor: Tensor, key: object) -> object:
    if kind := kinds.kind_of(tensor):
        return kinds.run(kind, today, (tensor, key), {})
    return _number(today(tensor, key))


@totals.wraps("torch.Tensor.__iter__")
def rows(today: Function, tensor: Tensor) -> Iterator[object]:
    """Each is read when its turn comes."""
    count = len(tensor) if tensor.numel() else 0
    return (element(torch.Tensor.__getitem__, tensor, index) for index in range(count))


@totals.wraps(new("unbind"))
def unbind(today: Function, tensor: Tensor, dim: int = 0) -> object:
    return tuple(rows(today, tensor)) if tensor.dim() == 1 else today(tensor, dim)


@totals.wraps("torch.Tensor.squeeze_")
def squeeze_in_place(today: Today, tensor: Tensor, *rest: object, **keywords: object) -> Tensor:
    today(tensor, *rest, **keywords)
    return tensor if tensor.dim() else as_program(getattr, tensor, "unsqueeze_")(0)


class _Elements(MutableSequence[object]):
    """Stands for a tensor in a library that treats it as a list."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __len__(self) -> int:
        return len(self._tensor)

    def __getitem__(self, key: object) -> object:  # type: ignore[override]
        return as_program(getitem, self._tensor, key)

    def __setitem__(self, key: object, value: object) -> None:
        as_program(setitem, self._tensor, key, value)

    __delitem__ = insert = None  # type: ignore[assignment]


@sequences.wraps(
    each("random", "shuffle choice sample Random.shuffle Random.choice Random.sample")
    + "numpy.random.shuffle collections.Counter.update collections.Counter.__init__",
    when=any_argument(Kind.TENSOR),
)
def on_elements(today: Function, /, *arguments: Iterable[object], **keywords: object) -> object:
    return today(
        *(_Elements(a) if isinstance(a, torch.Tensor) else a for a in arguments), **keywords
    )
