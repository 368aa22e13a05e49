"""Writes in place that today's torch refuses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from th_compat._old.conditions import Kind, argument, holds, tensor_that
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, each, functional, in_place, layers, new
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
versions = rule.change(
    until("1.1"), "Autograd did not notice a write to the tensor of a Variable."
).by_result()
expanded = rule.change(until("1.2"), "An expanded tensor could be written to.")
leaves = rule.change(until("1.7"), "`w[0] = 5` was allowed on a leaf that requires a gradient.")
pieces = rule.change(
    until("1.8"), "Chunks, rows and a Function's outputs could be changed under autograd."
).by_result()
rectified = rule.change(
    until("1.9"), "The result of `relu` could be changed under autograd."
).by_result()

_FLOATS = argument(0, Kind.FLOAT_TENSOR)
_LEARNS = _FLOATS & tensor_that(lambda tensor: tensor.requires_grad and torch.is_grad_enabled())
# How the values that meet in one place add up. The last one to be copied stays.
_MEETING: dict[str, Callable[[Tensor, int], Tensor]] = {
    "copy": lambda values, axis: values.narrow(axis, -1, 1),
    "add sub": lambda values, axis: values.sum(axis, keepdim=True),
    "mul div": lambda values, axis: values.prod(axis, keepdim=True),
}


@versions.wraps("torch.autograd.variable.VariableMeta.__call__", when=argument(1, Kind.TENSOR))
def of_its_data(today: Today, cls: type, source: Tensor, *rest: object, **named: object) -> Tensor:
    unlinked = vars(torch._C.TensorBase)["data"].__get__(source)  # an extension patches `.data`
    return today(cls, unlinked, *rest, **named)


def _shared_axes(tensor: Tensor) -> list[int]:
    if tensor.layout is not torch.strided or 0 not in tensor.stride():
        return []
    return [axis for axis, step in enumerate(tensor.stride()) if not step and tensor.size(axis) > 1]


def _meeting(combine: Callable[[Tensor, int], Tensor]) -> Function:
    def write(today: Today, tensor: Tensor, other: Tensor | float, **keywords: object) -> Tensor:
        place, values = tensor, torch.as_tensor(other, device=tensor.device).expand_as(tensor)
        for axis in _shared_axes(tensor):
            place, values = place.narrow(axis, 0, 1), combine(values, axis)
        today(place, values.to(tensor.dtype), **keywords)
        return tensor

    return write


for _names, _combine in _MEETING.items():
    expanded.wraps(in_place(_names), when=tensor_that(_shared_axes))(_meeting(_combine))


def _is_constant_write(target: Tensor, /, *given: object, **named: object) -> bool:
    leaf = target if target._base is None else target._base
    return leaf.is_leaf and not any(getattr(value, "requires_grad", False) for value in given)


@leaves.wraps("torch.Tensor.__setitem__", when=_LEARNS & holds(_is_constant_write))
@leaves.wraps(
    each("torch.Tensor", "fill_ zero_ copy_ normal_ uniform_"),
    when=_LEARNS & tensor_that(lambda tensor: tensor._is_view()) & holds(_is_constant_write),
)
def unrecorded(today: Function, *arguments: object, **keywords: object) -> object:
    with torch.no_grad():
        return today(*arguments, **keywords)


def _ordinary(part: Tensor) -> Tensor:
    """Autograd marks a view that was made with others, or in a Function, and refuses a write."""
    if not isinstance(part, torch.Tensor) or not part.requires_grad or not part._is_view():
        return part
    view, autograd = part[...], torch._C._autograd
    autograd._set_creation_meta(view, autograd.CreationMeta.DEFAULT)
    return view


@pieces.wraps(new("split chunk unbind") + "torch.Tensor.__iter__", when=_LEARNS)
def ordinary_views(
    today: Callable[..., Iterable[Tensor]], *arguments: object, **named: object
) -> object:
    parts = today(*arguments, **named)
    views = tuple(map(_ordinary, parts))
    return iter(views) if isinstance(parts, Iterator) else views


@pieces.wraps("torch.autograd.Function.apply")
def own_memory(today: Today, *arguments: object, **keywords: object) -> Tensor:
    """A write to a copy cannot make autograd skip the Function's `backward`."""
    result = today(*arguments, **keywords)
    is_view = isinstance(result, torch.Tensor) and result.requires_grad and result._is_view()
    return result.clone() if is_view and not any(result is each for each in arguments) else result


@rectified.wraps(new("relu"), when=_LEARNS)
@rectified.wraps(functional("relu"), when=_LEARNS, used_by=layers("ReLU"))
def saving_its_input(today: Today, input: Tensor, inplace: bool = False) -> Tensor:
    return today(input, inplace) if inplace else torch.threshold(input, 0, 0)
