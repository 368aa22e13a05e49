"""The base class of the program's own autograd Functions.

patches/ makes instances callable. This adds what `forward` and `backward` were given then, and
what they were allowed to get away with.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction, InplaceFunction

from th_compat._old import rules
from th_compat._old.journal import note
from th_compat._old.tensors import gradients, integer_gradients, kinds
from th_compat._old.tensors.classes import replaces
from th_compat._old.tensors.kinds import HAS_VARIABLES, PLAIN, VARIABLE, VOLATILE
from th_compat._old.tensors.operations import Function as Method
from th_compat._old.tensors.operations import run_as_variables

_SHAPES = "_th_compat_input_shapes"
_WANTS_GRADIENT = "_th_compat_requires_grad"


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
    given = list(map(kinds.as_plain, inputs))
    context = _Context(node, {id(g): each for g, each in zip(given, inputs, strict=True)})
    result = forward(context, *given)
    results = list(result) if isinstance(result, tuple) else [result]
    for index, each in enumerate(results):
        # A changed input that was not returned is no error, unlike today.
        if any(each is dirty for dirty in context._dirty):
            results[index] = context.original(each)
    changed = [context.original(each) for each in context._dirty]
    node.mark_dirty(*(each for each in changed if any(each is r for r in results)))
    return tuple(results) if isinstance(result, tuple) else results[0]


def _instance_forward(forward: Method, instance: Any, inputs: Sequence[Any]) -> Any:
    tensors = tuple(each for each in inputs if isinstance(each, Tensor))
    if HAS_VARIABLES:
        with gradients.unnoticed_changes(tensors):
            return forward(instance, *inputs)
    needs = zip(inputs, getattr(instance, "needs_input_grad", None) or (), strict=False)
    detached = [each for each, need in needs if need and not each.requires_grad]
    try:
        for each in detached:
            each.requires_grad_()
        return forward(instance, *inputs)
    finally:
        for each in detached:
            each.requires_grad_(False)


def _wrap_forward(forward: Method) -> Method:
    @functools.wraps(forward)
    def wrapper(context: Any, *inputs: Any, **keywords: Any) -> Any:
        is_static = isinstance(context, BackwardCFunction)
        if keywords or not (is_static or isinstance(context, torch.autograd.Function)):
            return forward(context, *inputs, **keywords)
        setattr(context, _SHAPES, [getattr(each, "shape", None) for each in inputs])
        return (_static_forward if is_static else _instance_forward)(forward, context, inputs)

    return wrapper


def _fitted(gradient: Any, shape: Any) -> Any:
    """A gradient needed only as many elements as its input."""
    if isinstance(gradient, Tensor) and isinstance(shape, torch.Size) and gradient.shape != shape:
        return gradient.reshape(shape) if gradient.numel() == shape.numel() else gradient
    return gradient


def _wrap_backward(backward: Method) -> Method:
    @functools.wraps(backward)
    def wrapper(context: Any, *incoming: Any) -> Any:
        if isinstance(context, BackwardCFunction):
            dense = tuple(g if g is None or g.is_sparse else g.contiguous() for g in incoming)
            given = kinds.as_variable(dense, gradients.present_kind())
            result = backward(_Context(context, {}), *given)
        else:
            result = backward(context, *incoming)
        shapes = getattr(context, _SHAPES, [])
        if not isinstance(result, tuple):
            return _fitted(result, shapes[0]) if shapes else result
        return (*map(_fitted, result, shapes), *result[len(shapes) :])

    return wrapper


_WRAPPERS = {"forward": _wrap_forward, "backward": _wrap_backward}


@replaces(torch.autograd.Function)
class Function(torch.autograd.Function):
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

    @property
    def requires_grad(self) -> bool:
        return bool(vars(self).get(_WANTS_GRADIENT))

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        vars(self)[_WANTS_GRADIENT] = value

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
