"""`backward`, `autograd.grad`, and what may be written to under autograd."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from th_compat._old.conditions import Kind, argument, at_least, passes, tensor_that
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, new
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then import kinds

rule = Rule(__name__)
graphs = rule.change(
    until("0.3"),
    "A gradient was a Variable, and passing one to `backward` kept the graph.",
    silent=True,
).by_result()
keywords = rule.change(until("0.4"), "`backward` took `retain_variables` and `grad_variables`.")
seeds = rule.change(
    until("1.2"), "A gradient needed only as many elements as its output."
).by_result()
pieces = rule.change(until("1.8"), "Chunks and rows could be changed in place under autograd.")
versions = rule.change(
    until("1.1"), "Autograd did not notice a write to the tensor of a Variable."
).by_result()
detaching = rule.change(until("0.4"), "A view could be detached in place.")
clipping = rule.change(until("1.4"), "`clip_grad_norm_` gave a Python number.", silent=True)
zeroing = rule.change(any_release("torch 1.9"), "`gradcheck` had `zero_gradients`.")

_BACKWARD = "torch.Tensor.backward torch.autograd.backward"
_RENAMED = {
    "retain_variables": "retain_graph",
    "grad_variables": "grad_tensors",
    "variables": "tensors",
}

zeroing.alias("torch.autograd.gradcheck", __name__, "zero_gradients")


def _listed(values: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [values] if isinstance(values, torch.Tensor) else list(values)


@graphs.wraps("torch.Tensor.grad")
def grad(today: Callable[[Tensor], Tensor | None], tensor: Tensor) -> Tensor | None:
    """It was volatile, unless it had a graph of its own."""
    found = today(tensor)
    return found if found is None or kinds.kind_of(found) else kinds.mark(found, kinds.VOLATILE)


def _asks_for_graph(gradients: Tensor | Iterable[Tensor] | None) -> bool:
    given = () if gradients is None else _listed(gradients)
    return any(kinds.highest_kind([each]) == kinds.VARIABLE for each in given)


@graphs.wraps(_BACKWARD, when=argument(1, Kind.TENSOR | Kind.SEQUENCE) & ~at_least(3))
def backward(today: Function, outputs: object, gradients: Tensor, **named: object) -> None:
    is_chosen = named.keys() & {"retain_graph", "retain_variables", "create_graph"}
    asked = {} if is_chosen else {"retain_graph": _asks_for_graph(gradients)}
    today(outputs, gradients, **named, **asked)


@graphs.wraps("torch.autograd.grad")
def gradients_of(
    today: Callable[..., tuple[Tensor, ...]],
    outputs: object,
    inputs: object,
    grad_outputs: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool | None = None,
    *rest: object,
    **named: object,
) -> tuple[Tensor, ...]:
    create_graph = _asks_for_graph(grad_outputs) if create_graph is None else create_graph
    results = today(outputs, inputs, grad_outputs, retain_graph, create_graph, *rest, **named)
    return kinds.as_variable(results, kinds.VARIABLE if create_graph else kinds.VOLATILE)


@keywords.wraps(_BACKWARD, when=passes(*_RENAMED))
def renamed(today: Function, *arguments: object, **named: object) -> None:
    today(*arguments, **{_RENAMED.get(name, name): each for name, each in named.items()})


def _fitted(outputs: Tensor | Iterable[Tensor], given: Tensor | Iterable[Tensor]) -> list[Tensor]:
    fitted = []
    for output, seed in zip(_listed(outputs), _listed(given), strict=True):
        if seed is not None and seed.shape != output.shape and seed.numel() == output.numel():
            seeds.note()
            seed = seed.reshape(output.shape)
        fitted.append(seed)
    return fitted


@seeds.wraps("torch.Tensor.backward", when=argument(1, Kind.TENSOR, "gradient"))
def seed(today: Function, tensor: Tensor, gradient: Tensor, *rest: object, **named: object) -> None:
    today(tensor, *_fitted(tensor, gradient), *rest, **named)


@seeds.wraps(
    "torch.autograd.backward", when=argument(1, Kind.TENSOR | Kind.SEQUENCE, "grad_tensors")
)
def seed_all(
    today: Function, tensors: Tensor, grad_tensors: Tensor, *rest: object, **named: object
) -> None:
    today(tensors, _fitted(tensors, grad_tensors), *rest, **named)


@seeds.wraps("torch.autograd.grad")
def seed_and_collect(
    today: Callable[..., tuple[Tensor | None, ...]],
    outputs: Tensor,
    inputs: Tensor,
    grad_outputs: Tensor | None = None,
    *rest: object,
    **named: object,
) -> tuple[Tensor | None, ...]:
    """Its results were contiguous too."""
    outputs_listed = _listed(outputs)
    given = None if grad_outputs is None else _fitted(outputs_listed, grad_outputs)
    results = today(outputs_listed, _listed(inputs), given, *rest, **named)
    return tuple(each if each is None or each.is_sparse else each.contiguous() for each in results)


@pieces.by_result().wraps(
    new("split chunk unbind") + "torch.Tensor.__iter__",
    when=tensor_that(lambda tensor: tensor.requires_grad and torch.is_grad_enabled()),
)
def ordinary_views(
    today: Callable[..., Iterable[Tensor]], *arguments: object, **named: object
) -> object:
    """Today, autograd marks views that were made together, and refuses a write to them."""
    parts, autograd = today(*arguments, **named), torch._C._autograd
    views = tuple(part[...] if part._is_view() else part for part in parts)
    for view in filter(torch.Tensor._is_view, views):
        autograd._set_creation_meta(view, autograd.CreationMeta.DEFAULT)
    return iter(views) if isinstance(parts, Iterator) else views


@versions.wraps("torch.autograd.variable.VariableMeta.__call__", when=argument(1, Kind.TENSOR))
def of_its_data(today: Today, cls: type, source: Tensor, *rest: object, **named: object) -> Tensor:
    return today(cls, source.data, *rest, **named)


@detaching.wraps(
    "torch.Tensor.detach_", when=tensor_that(lambda x: x._is_view() and not x.requires_grad)
)
def already_detached(today: Today, tensor: Tensor) -> Tensor:
    return tensor


@clipping.wraps("torch.nn.utils.clip_grad_norm torch.nn.utils.clip_grad_norm_")
def as_number(today: Today, *arguments: object, **named: object) -> float:
    return float(torch.nn.utils.clip_grad_norm_(*arguments, **named))  # type: ignore[arg-type]


def zero_gradients(values: Tensor | Iterable[Tensor]) -> None:
    if not isinstance(values, torch.Tensor):
        for each in values:
            zero_gradients(each)
    elif values.grad is not None:
        values.grad.detach_().zero_()
