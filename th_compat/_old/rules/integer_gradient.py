"""Integer tensors could require a gradient."""

from __future__ import annotations

from th_compat._old.conditions import Kind, any_argument, argument, holds, passes
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then import integer_gradients
from th_compat._old.torch_then.integer_gradients import float_copy, in_graph, require

rule = Rule(__name__)
parameters = rule.change(until("0.4", "torch 0.4.1"), "An integer tensor could be a Parameter.")
gradients = rule.change(
    until("0.4", "torch 0.4.1"), "An integer tensor took a gradient from the program's Functions."
).by_result()

_INTEGERS = Kind.INTEGER_TENSOR


@parameters.wraps("torch.nn.Parameter.__new__", when=argument(1, _INTEGERS, "data"))
def parameter(today: Today, cls: type, data: Tensor, requires_grad: bool = True) -> Tensor:
    return today(cls, data, False)


@gradients.wraps("torch.autograd.variable.VariableMeta.__call__", when=argument(1, _INTEGERS))
def variable(
    today: Today, cls: type, data: Tensor, requires_grad: bool = False, *rest: bool, **named: object
) -> Tensor:
    made = today(cls, data, False, *rest, **named)
    return require(made) if requires_grad else made


@gradients.wraps("torch.tensor", when=passes("requires_grad"))
def tensor(today: Today, *arguments: object, requires_grad: bool, **keywords: object) -> Tensor:
    return require(today(*arguments, **keywords), requires_grad)


@gradients.wraps("torch.Tensor.requires_grad_", when=argument(0, _INTEGERS))
def requires_grad_(today: Today, tensor: Tensor, requires_grad: bool = True) -> Tensor:
    return require(tensor, requires_grad)


@gradients.attribute("torch.Tensor.requires_grad")
def requires_grad(tensor: Tensor) -> bool:
    return tensor.requires_grad or float_copy(tensor) is not None


@gradients.attribute("torch.Tensor.requires_grad", sets=True)
def set_requires_grad(tensor: Tensor, value: bool) -> None:
    if tensor.is_floating_point():
        tensor.requires_grad = bool(value)
    else:
        require(tensor, value)


@gradients.attribute("torch.Tensor.grad")
def grad(tensor: Tensor) -> Tensor | None:
    if (copy := float_copy(tensor)) is not None:
        return None if copy.grad is None else copy.grad.to(tensor.dtype)
    return tensor.grad if tensor.is_leaf or tensor.retains_grad else None  # torch would warn


@gradients.wraps(
    "torch.autograd.Function.apply",
    when=any_argument(_INTEGERS)
    & holds(lambda *given: any(float_copy(g) is not None for g in given)),
)
def apply(today: Function, cls: type, *inputs: Tensor) -> object:
    gradients.note()
    return integer_gradients.apply(cls, inputs)


@gradients.wraps("torch.Tensor.backward", when=argument(0, _INTEGERS))
def backward(
    today: Function, tensor: Tensor, gradient: Tensor | None = None, *rest: object, **named: object
) -> None:
    today(
        in_graph(tensor), None if gradient is None else gradient.to(torch.float64), *rest, **named
    )
