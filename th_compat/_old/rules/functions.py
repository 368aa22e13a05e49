"""The program's own autograd Functions."""

from __future__ import annotations

from collections import OrderedDict
from types import MemberDescriptorType, ModuleType
from typing import Any

from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.scope import as_program
from th_compat._old.today import Tensor, library, torch
from th_compat._old.torch_then import kinds
from th_compat._old.torch_then.custom_functions import as_tuple, wrap_methods

rule = Rule(__name__)
instances = rule.change(until("1.4"), "An autograd Function could be called as an instance.")
unchecked = rule.change(
    until("0.4"), "A Function's gradient needed only as many elements as its input."
).by_result()
hooks = rule.change(until("1.1"), "A hook on an instance saw its gradients.", silent=True)
plain = rule.change(
    until("0.3"), "A Function's `forward` worked on plain tensors.", silent=True
).by_result()

_FUNCTION, _NODE = "torch.autograd.Function", "torch.autograd.function.BackwardCFunction"
_SHAPES, _HOOKS = "_th_compat_input_shapes", "_th_compat_hooks"
_patches = library("th_compat._bridge.patches.functions")
_dirty = library("th_compat._bridge.patches.dirty")


def _is_static(context: object) -> bool:
    return isinstance(context, torch.autograd.function.BackwardCFunction)


@instances.prepares("torch")
def allow_instances(module: ModuleType) -> None:
    """It replaces a method that does nothing but raise, so no library can miss that."""
    _patches.allow_instances()


@unchecked.extends(f"{_FUNCTION}.__init_subclass__")
def tolerate(today: Function, cls: type, **keywords: object) -> None:
    today(cls, **keywords)
    wrap_methods(cls, forward=_tolerant_forward, backward=_tolerant_backward)


def _tolerant_forward(forward: Function, context: Any, *inputs: object, **named: object) -> object:
    result = forward(context, *inputs, **named)
    if _is_static(context):
        setattr(context, _SHAPES, [getattr(each, "shape", None) for each in inputs])
        if context.dirty_tensors:
            context.dirty_tensors = _dirty.returned_only(context.dirty_tensors, as_tuple(result))
    return result


def _fitted(gradient: object, shape: object) -> object:
    is_pair = isinstance(gradient, torch.Tensor) and isinstance(shape, torch.Size)
    if is_pair and gradient.shape != shape and gradient.numel() == shape.numel():  # type: ignore[attr-defined]
        unchecked.note()
        return gradient.reshape(shape)  # type: ignore[attr-defined]
    return gradient


def _tolerant_backward(backward: Function, context: object, *incoming: Tensor | None) -> object:
    if not _is_static(context):
        return backward(context, *incoming)
    dense = (g if g is None or g.is_sparse else _like(g, g.contiguous()) for g in incoming)
    results, shapes = as_tuple(backward(context, *dense)), getattr(context, _SHAPES, [])
    return (*map(_fitted, results, shapes), *results[len(shapes) :])


def _calling_hooks(backward: Function, context: object, *incoming: object) -> object:
    results = backward(context, *incoming)
    for hook in vars(context).get(_HOOKS, {}).values():
        hooks.note()
        results = hook(as_tuple(results), incoming) or results
    return results


@hooks.by_result().extends(f"{_FUNCTION}.__init_subclass__")
def call_hooks(today: Function, cls: type, **keywords: object) -> None:
    today(cls, **keywords)
    wrap_methods(cls, backward=_calling_hooks)


@hooks.extends(f"{_FUNCTION}.register_hook")
def register_hook(today: Function, instance: object, hook: Function) -> object:
    registered = vars(instance).setdefault(_HOOKS, OrderedDict())
    handle = torch.utils.hooks.RemovableHandle(registered)
    registered[handle.id] = hook
    return handle


def _like(model: Tensor, tensor: Tensor) -> Tensor:
    vars(tensor).update(vars(model))
    return tensor


def _as_plain(value: object) -> Any:
    """A Variable's tensor. Changes to it are hidden from autograd, as they were."""
    return as_program(getattr, value, "data") if isinstance(value, torch.Tensor) else value


@plain.extends(f"{_FUNCTION}.__init_subclass__")
def unwrap(today: Function, cls: Any, **keywords: object) -> None:
    today(cls, **keywords)
    cls._th_compat_alters_inputs = True  # the bridge then passes aliases of leaves too
    wrap_methods(cls, forward=_plain_forward, backward=_plain_backward)


def _plain_forward(forward: Function, context: Any, *inputs: Any, **keywords: object) -> object:
    if keywords or not isinstance(context, torch.autograd.function.FunctionCtx):
        return forward(context, *inputs, **keywords)
    if not _is_static(context):
        for each, need in zip(inputs, getattr(context, "needs_input_grad", ()) or (), strict=False):
            if need:
                each.requires_grad = False
        tensors = tuple(each for each in inputs if isinstance(each, torch.Tensor))
        with torch.autograd.grad_mode._unsafe_preserve_version_counter(tensors):
            return forward(context, *inputs)
    given = list(map(_as_plain, inputs))
    originals = {id(new): old for new, old in zip(given, inputs, strict=True)}
    with torch.enable_grad():  # Variables that it made had a graph
        result = forward(context, *given)
    dirty = {id(each): originals.get(id(each), each) for each in context.dirty_tensors or ()}
    results = [dirty.get(id(each), each) for each in as_tuple(result)]
    context.dirty_tensors = tuple(dirty.values())
    if context.to_save:
        context.to_save = tuple(originals.get(id(each), each) for each in context.to_save)
    setattr(context, _SHAPES, [getattr(each, "shape", None) for each in inputs])
    return tuple(results) if isinstance(result, tuple) else results[0]


def _plain_backward(backward: Function, context: Any, *incoming: object) -> object:
    if _is_static(context):
        given = kinds.as_variable(incoming, kinds.present_kind())
        with torch.enable_grad():
            return backward(context, *given)
    # An instance whose method is called by hand has saved nothing.
    if isinstance(getattr(type(context), "saved_tensors", None), MemberDescriptorType):
        context.saved_tensors = tuple(map(_as_plain, context.saved_tensors))
    return backward(context, *incoming)


@plain.attribute(f"{_NODE}.saved_tensors")
def saved_tensors(context: Any) -> tuple[object, ...]:
    return tuple(map(_as_plain, context.saved_tensors))


@plain.attribute(f"{_NODE}.saved_variables")
def saved_variables(context: Any) -> object:
    return kinds.as_variable(context.saved_tensors, kinds.VARIABLE)


@plain.wraps("torch.autograd.function.once_differentiable")
def once_differentiable(today: Function, backward: Function) -> object:
    return today(lambda context, *incoming: backward(context, *map(_as_plain, incoming)))


@plain.extends(f"{_FUNCTION}.__call__")
def call(today: Function, instance: Any, *inputs: object, **keywords: object) -> object:
    kind = kinds.highest_kind(inputs, kinds.VARIABLE)
    learns = any(getattr(each, "requires_grad", False) for each in inputs)
    instance.requires_grad = learns and torch.is_grad_enabled() and kind != kinds.VOLATILE
    # What requires a gradient is unwrapped later, once autograd has seen it.
    given = [each if getattr(each, "requires_grad", True) else _as_plain(each) for each in inputs]
    result = kinds.run(kind, today, (instance, *given), keywords)
    originals = {id(new): old for new, old in zip(given, inputs, strict=True)}
    results = tuple(originals.get(id(each), each) for each in as_tuple(result))
    return results if isinstance(result, tuple) else results[0]
