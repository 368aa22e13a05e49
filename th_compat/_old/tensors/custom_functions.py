"""The base class of the program's own autograd Functions.

patches/ makes instances callable. This adds what `forward` and `backward` were given then, and
what they were allowed to get away with.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from types import MemberDescriptorType
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction, InplaceFunction

from th_compat._bridge.patches.dirty import returned_only
from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import gradients, integer_gradients, kinds
from th_compat._old.tensors.classes import replaces
from th_compat._old.tensors.kinds import HAS_VARIABLES, PLAIN, VARIABLE, VOLATILE
from th_compat._old.tensors.operations import Function as Method
from th_compat._old.tensors.operations import run_as_variables

_SHAPES = "_th_compat_input_shapes"


class _Context:
    """The `ctx` of a static Function. Its attributes are kept on autograd's node."""

    __slots__ = ("__dict__", "_dirty", "_node", "_originals")

    def __init__(self, node: Any, originals: dict[int, Tensor]) -> None:
        self.__dict__ = vars(node)
        self._node, self._originals = node, originals
        self._dirty: tuple[Tensor, ...] = ()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._node, name)

    def original(self, value: Any) -> Any:
        return self._originals.get(id(value), value)

    def save_for_backward(self, *tensors: Any) -> None:
        self._node.save_for_backward(*map(self.original, tensors))

    def mark_dirty(self, *tensors: Tensor) -> None:
        self._dirty = tensors

    def mark_shared_storage(self, *pairs: Any) -> None:
        """Autograd now finds this out by itself."""

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        return tuple(map(kinds.as_plain, self._node.saved_tensors))

    @property
    def saved_variables(self) -> Any:
        return kinds.as_variable(self._node.saved_tensors, VARIABLE)


def _static_forward(forward: Method, node: Any, inputs: Sequence[Any]) -> Any:
    setattr(node, _SHAPES, [getattr(each, "shape", None) for each in inputs])
    given = list(map(kinds.as_plain, inputs))
    context = _Context(node, {id(g): each for g, each in zip(given, inputs, strict=True)})
    result = forward(context, *given)
    results = list(result) if isinstance(result, tuple) else [result]
    dirty = set(map(id, context._dirty))
    results = [context.original(each) if id(each) in dirty else each for each in results]
    node.mark_dirty(*returned_only(list(map(context.original, context._dirty)), results))
    return tuple(results) if isinstance(result, tuple) else results[0]


def _instance_forward(forward: Method, instance: Any, inputs: Sequence[Any]) -> Any:
    """In torch 0.3 it saw plain tensors. Those that require a gradient here are aliases."""
    for each, need in zip(inputs, getattr(instance, "needs_input_grad", None) or (), strict=False):
        if need:
            each.requires_grad = False
    with gradients.unnoticed_changes(tuple(each for each in inputs if isinstance(each, Tensor))):
        return forward(instance, *inputs)


def _wrap_forward(forward: Method) -> Method:
    @functools.wraps(forward)
    def wrapper(context: Any, *inputs: Any, **keywords: Any) -> Any:
        if isinstance(context, BackwardCFunction) and not keywords:
            return _static_forward(forward, context, inputs)
        if HAS_VARIABLES and isinstance(context, torch.autograd.Function) and not keywords:
            return _instance_forward(forward, context, inputs)
        return forward(context, *inputs, **keywords)

    return wrapper


def _fitted(gradient: Any, shape: Any) -> Any:
    """A gradient needed only as many elements as its input."""
    if isinstance(gradient, Tensor) and isinstance(shape, torch.Size) and gradient.shape != shape:
        return gradient.reshape(shape) if gradient.numel() == shape.numel() else gradient
    return gradient


def _static_backward(backward: Method, node: Any, incoming: Sequence[Any]) -> Any:
    dense = tuple(g if g is None or g.is_sparse else g.contiguous() for g in incoming)
    result = backward(_Context(node, {}), *kinds.as_variable(dense, gradients.present_kind()))
    results, shapes = result if isinstance(result, tuple) else (result,), getattr(node, _SHAPES, [])
    return (*map(_fitted, results, shapes), *results[len(shapes) :])


def _wrap_backward(backward: Method) -> Method:
    @functools.wraps(backward)
    def wrapper(context: Any, *incoming: Any) -> Any:
        if isinstance(context, BackwardCFunction):
            return _static_backward(backward, context, incoming)
        is_call = isinstance(getattr(type(context), "saved_tensors", None), MemberDescriptorType)
        if HAS_VARIABLES and is_call:  # and not an instance whose method is called by hand
            context.saved_tensors = tuple(map(kinds.as_plain, context.saved_tensors))
        return backward(context, *incoming)

    return wrapper


_WRAPPERS = {"forward": _wrap_forward, "backward": _wrap_backward}


@replaces(torch.autograd.Function)
class Function(torch.autograd.Function):
    _th_compat_alters_inputs = HAS_VARIABLES  # see _instance_forward

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name, wrap in _WRAPPERS.items():
            method = vars(cls).get(name)
            if isinstance(method, staticmethod):
                setattr(cls, name, staticmethod(wrap(method.__func__)))
            elif callable(method):
                setattr(cls, name, wrap(method))

    @classmethod
    def apply(cls, *inputs: Any, **keywords: Any) -> Any:
        if any(integer_gradients.twin_of(each) is not None for each in inputs):
            return integer_gradients.apply(cls, inputs)
        return run_as_variables(super().apply, inputs, keywords, VARIABLE)

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        note(rules.FUNCTIONS)
        kind = max(kinds.highest_kind(inputs), VARIABLE) if HAS_VARIABLES else PLAIN
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        is_recorded = torch.is_grad_enabled() and kind != VOLATILE
        self.requires_grad = is_recorded and any(each.requires_grad for each in tensors)
        # What requires a gradient is unwrapped later, once autograd has seen it.
        given = [i if getattr(i, "requires_grad", True) else kinds.as_plain(i) for i in inputs]
        result = run_as_variables(super().__call__, given, keywords, kind)
        originals = {id(g): each for g, each in zip(given, inputs, strict=True)}
        if isinstance(result, tuple):
            return tuple(originals.get(id(each), each) for each in result)
        return originals.get(id(result), result)

    metadata: Any = None  # today's is read-only


@replaces(InplaceFunction)
class _InplaceFunction(Function):
    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace


@replaces(torch.autograd.function.once_differentiable, HAS_VARIABLES)
def once_differentiable(backward: Method) -> Any:
    """Such a method worked on plain tensors."""

    @functools.wraps(backward)
    def on_tensors(context: Any, *incoming: Any) -> Any:
        return backward(context, *map(kinds.as_plain, incoming))

    return torch.autograd.function.once_differentiable(on_tensors)
