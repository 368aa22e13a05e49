"""`backward`, `.grad`, hooks and the clipping of gradients."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import integer_gradients, kinds
from th_compat._old.tensors.classes import replaces
from th_compat._old.tensors.kinds import HAS_VARIABLES, VARIABLE, VOLATILE
from th_compat._old.tensors.operations import Function, mends

# A context in which changes to these tensors do not invalidate the graphs that saved them.
unnoticed_changes = torch.autograd.grad_mode._unsafe_preserve_version_counter


def gradient_of(tensor: Tensor) -> Tensor | None:
    """`tensor.grad`, which was a volatile Variable unless it had a graph of its own."""
    if (twin := integer_gradients.twin_of(tensor)) is not None:
        gradient = None if twin.grad is None else twin.grad.to(tensor.dtype)
    elif tensor.is_leaf or tensor.retains_grad:
        gradient = tensor.grad
    else:
        return None  # today's torch would warn
    if gradient is not None and not kinds.kind_of(gradient):
        kinds.mark(gradient, VOLATILE)
    return gradient


def present_kind() -> int:
    """The kind of the tensors that torch hands to the program's hooks and methods."""
    return VARIABLE if torch.is_grad_enabled() else VOLATILE


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, Tensor) else list(values)


def _seeds(outputs: Any, gradients: Any) -> tuple[list[Any], list[Any]]:
    """A gradient needed only as many elements as its output."""
    tensors = [
        each if (twin := integer_gradients.twin_of(each)) is None else twin
        for each in _listed(outputs)
    ]
    given = [None] * len(tensors) if gradients is None else _listed(gradients)
    return tensors, [
        seed.reshape(output.shape).to(output.dtype)
        if isinstance(seed, Tensor) and seed.numel() == output.numel()
        else seed
        for output, seed in zip(tensors, given, strict=True)
    ]


def _keeps_graph(gradients: Any, create_graph: bool | None) -> bool:
    """In torch 0.3, passing a Variable as the gradient asked for a graph of the backward pass."""
    if create_graph is None and HAS_VARIABLES and gradients is not None:
        return any(kinds.highest_kind([each]) == VARIABLE for each in _listed(gradients))
    return bool(create_graph)


@replaces(torch.autograd.backward)
def backward(
    variables: Any = None,
    grad_variables: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool | None = None,
    retain_variables: bool | None = None,
    *,
    tensors: Any = None,
    grad_tensors: Any = None,
) -> None:
    gradients = grad_variables if grad_tensors is None else grad_tensors
    if retain_variables is not None:
        note(rules.REMOVED_FUNCTIONS)
        retain_graph = retain_variables
    if retain_graph is None:
        retain_graph = _keeps_graph(gradients, create_graph)
    outputs, seeds = _seeds(variables if tensors is None else tensors, gradients)
    torch.autograd.backward(outputs, seeds, retain_graph, bool(create_graph))


def backward_method(tensor: Tensor, gradient: Any = None, *rest: Any, **keywords: Any) -> None:
    backward(tensor, gradient, *rest, **keywords)


@replaces(torch.autograd.grad)
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool | None = None,
    only_inputs: bool = True,
    allow_unused: bool = False,
) -> tuple[Any, ...]:
    create_graph = _keeps_graph(grad_outputs, create_graph)
    tensors, seeds = _seeds(outputs, grad_outputs)
    results = torch.autograd.grad(
        tensors, _listed(inputs), seeds, retain_graph, create_graph, only_inputs, allow_unused
    )
    dense = tuple(r if r is None or r.is_sparse else r.contiguous() for r in results)
    return kinds.as_variable(dense, VARIABLE if create_graph else VOLATILE)  # type: ignore[no-any-return]


def _call_hook(hook: Function, *arguments: Any) -> Any:
    return hook(*kinds.as_variable(arguments, present_kind()))


def handed_variables(hook: Function) -> Function:
    return functools.partial(_call_hook, hook) if HAS_VARIABLES else hook


@mends("register_hook")
def _register_hook(today: Function, tensor: Tensor, hook: Function) -> Any:
    return today(tensor, handed_variables(hook))


@mends("requires_grad_")
def _requires_grad(today: Function, tensor: Tensor, requires_grad: bool = True) -> Tensor:
    return integer_gradients.require(tensor, requires_grad)


@mends("tensor")
def _tensor(today: Function, *arguments: Any, requires_grad: bool = False, **keywords: Any) -> Any:
    tensor = today(*arguments, **keywords)
    return integer_gradients.require(tensor) if requires_grad else tensor


@mends("detach_")
def _detach_in_place(today: Function, tensor: Tensor) -> Any:
    return tensor if tensor._is_view() and not tensor.requires_grad else today(tensor)


@mends("clip_grad_norm clip_grad_norm_")
def _clip(today: Function, *arguments: Any, **keywords: Any) -> float:
    """It gave a Python number."""
    return float(torch.nn.utils.clip_grad_norm_(*arguments, **keywords))


def zero_gradients(values: Tensor | Iterable[Any]) -> None:
    if not isinstance(values, Tensor):
        for each in values:
            zero_gradients(each)
    elif values.grad is not None:
        values.grad.detach_().zero_()
