"""Gradients of integer tensors, which the tests of old extensions ask of their Functions.

Autograd refuses integers, so such a tensor has a copy in float64 that stands in the graph.
"""

from __future__ import annotations

from typing import Any

from th_compat._old.today import Tensor, torch

_COPY = "_th_compat_twin"


def float_copy(value: object) -> Tensor | None:
    return vars(value).get(_COPY) if isinstance(value, torch.Tensor) else None


def _is_integer(value: object) -> bool:
    return isinstance(value, torch.Tensor) and not value.is_floating_point()


def require(tensor: Tensor, requires_grad: bool = True) -> Tensor:
    if not _is_integer(tensor):
        return tensor.requires_grad_(requires_grad)
    vars(tensor)[_COPY] = tensor.double().requires_grad_() if requires_grad else None
    return tensor


def stand_in(tensor: Tensor, copy: Tensor) -> None:
    vars(tensor)[_COPY] = copy


def in_graph(tensor: Tensor) -> Tensor:
    return tensor if (copy := float_copy(tensor)) is None else copy


def _widened(values: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    values = values if isinstance(values, tuple) else (values,)
    return tuple(each.double() if _is_integer(each) else each for each in values)


def apply(function: Any, inputs: tuple[Tensor, ...]) -> object:
    """Run a static Function on integers, and record it on their copies."""
    returned: list[Any] = []

    class OnCopies(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *copies: Tensor) -> tuple[Tensor, ...]:
            returned.append(function.forward(context, *inputs))
            results = returned[0] if isinstance(returned[0], tuple) else tuple(returned)
            context.dirty_tensors = context.non_differentiable = None
            context.result_types = [each.dtype for each in results]
            return _widened(results)

        @staticmethod
        def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
            narrowed = map(torch.Tensor.to, gradients, context.result_types)
            return _widened(function.backward(context, *narrowed))

    copies = OnCopies.apply(*map(in_graph, inputs))  # type: ignore[no-untyped-call]
    result = returned.pop()
    outputs = []
    for each, copy in zip(result if isinstance(result, tuple) else [result], copies, strict=True):
        if _is_integer(each):
            stand_in(each, copy)
        outputs.append(each if _is_integer(each) else copy)
    return tuple(outputs) if isinstance(result, tuple) else outputs[0]
