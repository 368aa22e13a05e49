"""Gradients of integer tensors, which the tests of old extensions ask of their Functions.

Autograd refuses integers, so such a tensor has a twin in float64 that stands in the graph.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.arithmetic import INTEGERS

_TWIN = "_th_compat_twin"


def is_integer(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype in INTEGERS


def twin_of(value: Any) -> Tensor | None:
    return getattr(value, _TWIN, None) if is_integer(value) else None


def require(tensor: Tensor, requires_grad: bool = True) -> Tensor:
    if not is_integer(tensor):
        return tensor.requires_grad_(requires_grad)
    note(rules.INTEGER_GRADIENT)
    setattr(tensor, _TWIN, tensor.double().requires_grad_() if requires_grad else None)
    return tensor


def _widened(values: Any) -> tuple[Any, ...]:
    values = values if isinstance(values, tuple) else (values,)
    return tuple(each.double() if is_integer(each) else each for each in values)


def apply(function: Any, inputs: tuple[Any, ...]) -> Any:
    """Run a static Function on integers, and record it on their twins."""
    returned: list[Any] = []

    class OnTwins(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *twins: Any) -> tuple[Any, ...]:
            returned.append(function.forward(context, *inputs))
            results = returned[0] if isinstance(returned[0], tuple) else tuple(returned)
            context.dirty_tensors = context.non_differentiable = None
            context.result_types = [each.dtype for each in results]
            return _widened(results)

        @staticmethod
        def backward(context: Any, *gradients: Tensor) -> tuple[Any, ...]:
            narrowed = map(Tensor.to, gradients, context.result_types)
            return _widened(function.backward(context, *narrowed))

    stand_ins = (each if twin_of(each) is None else twin_of(each) for each in inputs)
    twins = OnTwins.apply(*stand_ins)  # type: ignore[no-untyped-call]
    result = returned.pop()
    outputs = []
    for each, twin in zip(result if isinstance(result, tuple) else [result], twins, strict=True):
        if is_integer(each):
            setattr(each, _TWIN, twin)
        outputs.append(each if is_integer(each) else twin)
    return tuple(outputs) if isinstance(result, tuple) else outputs[0]
