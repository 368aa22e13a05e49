"""Runs instance-style autograd Functions, `MyOp(args)(x)`, which torch dropped in 1.5."""

import types
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import FunctionMeta

from th_compat import _native
from th_compat._bridge._eager import keep_eager
from th_compat._bridge._layouts import StandIn, needs_copy
from th_compat._old.patches.dirty import returned_only
from th_compat._old.patches.instances import HISTORY, Call

_COPY_CLASS = "_th_compat_copy_class"
_is_graph_retained = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True)
_is_transforming = getattr(torch._C, "_are_functorch_transforms_active", lambda: True)


def allow_instances() -> None:
    """Replace Function.__call__, which does nothing but raise, and let instances be pickled."""
    refuse, warn = Function.__call__, Function.__init__

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        # torch's only says that instances are deprecated, which no longer holds for these.
        if type(self.forward) is not types.MethodType:
            warn(self, *arguments, **keywords)  # type: ignore[no-untyped-call]

    def __call__(self: Any, *inputs: Any, **keywords: Any) -> Any:
        if type(self.forward) is not types.MethodType:
            return refuse(self, *inputs, **keywords)  # type: ignore[no-untyped-call]
        if keywords:
            raise TypeError(f"{type(self).__name__} takes its inputs by position only")
        copy_class = type(self).__dict__.get(_COPY_CLASS) or _make_copy_class(type(self))
        use = _Use(self, copy_class)
        apply = (
            copy_class._th_compat_node.apply if _is_transforming() else copy_class._th_compat_apply
        )
        result = apply(use, *inputs)
        if use.node is not None:
            _empty_anchor(use.node)
            use.node = None
        return result

    def __getstate__(self: Any) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != HISTORY}

    Function.__init__ = __init__  # type: ignore[method-assign]
    Function.__call__ = keep_eager(__call__)  # type: ignore[method-assign]
    Function.__getstate__ = __getstate__  # type: ignore[method-assign]
    Function.requires_grad = True  # type: ignore[attr-defined]  # torch's cannot be set


class _RequiresGrad:
    """Without a __set__, so that what the instance has set comes first."""

    def __get__(self, copy: Any, owner: type | None = None) -> bool:
        return copy is None or any(copy.needs_input_grad)


class _Recording:
    """Overrides the members of Function that only work on a node of the graph."""

    __slots__ = ()
    FIELDS = ("needs_input_grad", "saved_tensors", "_th_compat_dirty", "_th_compat_constant")

    @property
    def saved_variables(self: Any) -> Any:
        return self.saved_tensors

    def save_for_backward(self: Any, *tensors: Any) -> None:
        self.saved_tensors = tensors

    def mark_dirty(self: Any, *tensors: Any) -> None:
        self._th_compat_dirty = tensors

    def mark_non_differentiable(self: Any, *tensors: Any) -> None:
        self._th_compat_constant = tensors

    def mark_shared_storage(self, *pairs: Any) -> None:
        """Autograd now finds this out by itself."""


def _make_copy_class(user_class: Any) -> Any:
    name = user_class.__name__
    node = FunctionMeta(name, (_Node,), {})  # type: ignore[no-untyped-call]  # names grad_fn
    members = {
        "__module__": user_class.__module__,
        "__slots__": _Recording.FIELDS,
        "_th_compat_node": node,
        "_th_compat_apply": super(Function, node).apply,  # without the checks for torch.func
    }
    if user_class.requires_grad is True:
        members["requires_grad"] = _RequiresGrad()
    if hasattr(user_class, "__del__"):
        members["__del__"] = lambda copy: None  # only the instance's own end counts
    copy_class = type(user_class)(name, (_Recording, user_class), members)
    setattr(user_class, _COPY_CLASS, copy_class)
    return copy_class


class _Use:
    """Passes an instance into the node's forward, and the node back out."""

    __slots__ = ("copy_class", "instance", "node")

    def __init__(self, instance: Any, copy_class: Any) -> None:
        self.instance, self.copy_class = instance, copy_class
        self.node: Any = None


def _prepare(inputs: tuple[Any, ...]) -> tuple[list[Any], dict[int, Any], list[StandIn]]:
    """Return what forward sees, the input behind each alias, and the copies to write back.

    An input comes without its history, which `self.input = input` would keep alive.
    """
    seen, originals, stand_ins = list(inputs), {}, []
    for index, each in enumerate(inputs):
        if not isinstance(each, Tensor):
            continue
        if each.layout is torch.strided and not each.is_contiguous() and needs_copy(each):
            stand_ins.append(StandIn(each))
            alias = stand_ins[-1].copy.requires_grad_(each.requires_grad)
        elif each.requires_grad:
            alias = each.detach()
            alias.requires_grad = True
            _native.link(each, alias, True)
        else:
            continue
        seen[index], originals[id(alias)] = alias, each
    return seen, originals, stand_ins


class _Node(Function):
    """The node of one call in autograd's graph."""

    @staticmethod
    def forward(context: Any, use: _Use, *inputs: Any) -> Any:
        copy = Function.__new__(use.copy_class)
        needed = copy.needs_input_grad = context.needs_input_grad[1:]
        copy.saved_tensors = copy._th_compat_dirty = copy._th_compat_constant = ()
        call = Call(use.instance, copy)
        seen, originals, stand_ins = _prepare(inputs)
        result = call.forward(seen)
        for stand_in in stand_ins:
            stand_in.finish()
        results = result if isinstance(result, tuple) else (result,)
        # An alias takes the history, or `self.output = output` would tie the graph into a cycle.
        outputs = [each.detach() if isinstance(each, Tensor) else each for each in results]
        if copy._th_compat_dirty or copy._th_compat_constant:
            _mark(context, copy, results, outputs, originals)
        if True in needed:
            saved = copy.saved_tensors
            if saved and not stand_ins:
                saved = [originals.get(id(each), each) for each in saved]
            context.save_for_backward(*saved, _anchor(outputs, results, copy._th_compat_constant))
            shapes = [
                each.shape if need else None for each, need in zip(inputs, needed, strict=True)
            ]
            context.call = call, shapes, use.instance
            use.node = context
        copy.saved_tensors = copy._th_compat_dirty = copy._th_compat_constant = ()
        return tuple(outputs) if results is result else outputs[0]

    @staticmethod
    @keep_eager
    def backward(context: Any, *gradients: Any) -> tuple[Any, ...]:
        call, shapes, instance = context.call
        *saved, anchor = context.saved_tensors
        # sum().backward() sends one element with stride 0, which old C code reads as a full array.
        dense = [None if each is None else each.detach().contiguous() for each in gradients]
        name, is_last = type(instance).__name__, not _is_graph_retained()
        if not torch.is_grad_enabled():
            return (None, *_fit(call.backward(saved, dense, is_last), shapes, name))
        with torch.no_grad():
            results = _fit(call.backward(saved, dense, is_last), shapes, name)
        return (None, *_Final.apply(name, results, anchor, *gradients))  # type: ignore[no-untyped-call]


def _mark(
    context: Any, copy: Any, results: tuple[Any, ...], outputs: list[Any], originals: dict[int, Any]
) -> None:
    dirty = {id(each): originals.get(id(each), each) for each in copy._th_compat_dirty}
    constant = {id(each) for each in copy._th_compat_constant}
    outputs[:] = [
        dirty.get(id(each), output) for each, output in zip(results, outputs, strict=True)
    ]
    context.mark_dirty(*returned_only(list(dirty.values()), outputs))
    context.mark_non_differentiable(
        *(output for each, output in zip(results, outputs, strict=True) if id(each) in constant)
    )


def _fit(results: list[Any], shapes: list[Any], name: str) -> list[Any]:
    """Return a gradient for each input. Old torch took any shape that had the right count."""
    extra = results[len(shapes) :]
    if len(results) < len(shapes) or (extra and any(each is not None for each in extra)):
        raise RuntimeError(
            f"{name}.backward returned {len(results)} gradient(s) for {len(shapes)} input(s): "
            "return one for each, with None where there is none"
        )
    fitted = []
    for each, shape in zip(results, shapes, strict=False):
        if shape is None:
            each = None
        elif isinstance(each, Tensor) and each.shape != shape and each.numel() == shape.numel():
            each = each.reshape(shape)
        fitted.append(each)
    return fitted


# ---- Second derivatives. Left alone, autograd would take them for zero. ----


def _anchor(outputs: list[Any], results: tuple[Any, ...], constant: tuple[Any, ...]) -> Any:
    """Return an output to save. In backward, it is the only way to depend on the node itself."""
    for output, result in zip(outputs, results, strict=True):
        is_smooth = isinstance(output, Tensor) and (
            output.is_floating_point() or output.is_complex()
        )
        if is_smooth and not (constant and any(result is each for each in constant)):
            return output
    return None


_NOTHING = torch.empty(0, device="cpu")


def _empty_anchor(node: Any) -> None:
    """Keep the anchor's place in the graph, but not its values, which may change or be large."""
    try:  # noqa: SIM105 (this is quicker)
        node._raw_saved_tensors[-1].register_hooks(type, lambda _: _NOTHING)
    except (
        RuntimeError,
        IndexError,
    ):  # there is no anchor or no graph, or the program's own hooks have it
        pass


class _Final(Function):
    @staticmethod
    def forward(context: Any, name: str, results: list[Any], *sources: Any) -> tuple[Any, ...]:
        context.function_name = name
        return tuple(each.detach() if isinstance(each, Tensor) else each for each in results)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> None:
        raise RuntimeError(
            f"{context.function_name} is an instance-style Function, which cannot be "
            "differentiated twice"
        )
