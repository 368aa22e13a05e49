"""What a copy or a result took over from its tensor."""

from __future__ import annotations

from th_compat._old.conditions import holds
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
gradients = rule.change(until("1.7"), "A deep copy of a tensor had no gradient.", silent=True)
attributes = rule.change(
    until("1.10"), "A deep copy of a tensor had none of its attributes.", silent=True
)
subclasses = rule.change(until("1.6"), "Arithmetic on a subclass gave a plain Tensor.", silent=True)

_DEEP_COPY, _COPIERS = "torch.Tensor.__deepcopy__", "copy torch"


def _attributes(tensor: Tensor) -> list[str]:
    return [name for name in vars(tensor) if not name.startswith("_th_compat")]


@gradients.wraps(
    _DEEP_COPY, holds(lambda x, memo: x.is_leaf and x.grad is not None), through=_COPIERS
)
def without_gradient(today: Today, tensor: Tensor, memo: object) -> Tensor:
    copy = today(tensor, memo)
    copy.grad = None
    return copy


@attributes.wraps(
    _DEEP_COPY, holds(lambda x, memo: type(x) is torch.Tensor and _attributes(x)), through=_COPIERS
)
def without_attributes(today: Today, tensor: Tensor, memo: object) -> Tensor:
    hidden = {name: vars(tensor).pop(name) for name in _attributes(tensor)}
    try:
        return today(tensor, memo)
    finally:
        vars(tensor).update(hidden)


@subclasses.wraps("torch.Tensor.__init_subclass__")
def plain_results(today: Function, cls: type[Tensor], **keywords: object) -> None:
    today(cls, **keywords)
    if cls.__torch_function__.__qualname__ == "Tensor.__torch_function__":
        cls.__torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[method-assign,assignment]
