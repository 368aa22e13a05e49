"""Runs instance-style autograd Functions, `MyOp(args)(x)`, which torch dropped in 1.5."""

import inspect
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.autograd import Function
from torch.autograd.function import FunctionMeta

from th_compat._bridge._eager import keep_eager
from th_compat._bridge._torch_storage import storage_of

_COPY_CLASS = "_th_compat_copy_class"
_RECORD = "_th_compat_record"

# By the id of the instance. Only calls keep one alive, and they keep the instance alive too.
_shared: "weakref.WeakValueDictionary[int, _Shared]" = weakref.WeakValueDictionary()
_lock = threading.RLock()  # DataParallel's threads call one instance at once

_is_graph_retained = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True)


def install() -> None:
    """Replace Function.__call__, which does nothing but raise, and let instances be pickled."""
    refuse, warn = Function.__call__, Function.__init__

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        # torch's only says that instances are deprecated, which no longer holds for these.
        if not inspect.ismethod(self.forward):
            warn(self, *arguments, **keywords)  # type: ignore[no-untyped-call]

    def __call__(self: Any, *inputs: Any, **keywords: Any) -> Any:
        if not inspect.ismethod(self.forward):
            return refuse(self, *inputs, **keywords)  # type: ignore[no-untyped-call]
        if keywords:
            raise TypeError(f"{type(self).__name__} takes its inputs by position only")
        call = _Call(self)
        *outputs, _ = _node_class(type(self)).apply(call, *inputs)
        return tuple(outputs) if call.returns_tuple else outputs[0]

    Function.__init__ = __init__  # type: ignore[method-assign]
    Function.__call__ = keep_eager(__call__)  # type: ignore[method-assign]
    # So that a module that holds an instance can be copied and saved.
    Function.__getstate__ = lambda self: vars(self)  # type: ignore[method-assign]


class _Record:
    """What the user's methods tell autograd through `self`, and what it tells them."""

    def __init__(self) -> None:
        self.needs_input_grad: tuple[bool, ...] = ()
        self.saved: tuple[Any, ...] = ()
        self.dirty: tuple[Any, ...] = ()
        self.constant: tuple[Any, ...] = ()


class _Recording:
    """Overrides the members of Function that only work on a node of the graph."""

    _th_compat_record: _Record

    @property
    def needs_input_grad(self) -> tuple[bool, ...]:
        return self._th_compat_record.needs_input_grad

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        return self._th_compat_record.saved

    saved_variables = saved_tensors

    def save_for_backward(self, *tensors: Any) -> None:
        self._th_compat_record.saved = tensors

    def mark_dirty(self, *tensors: Any) -> None:
        self._th_compat_record.dirty = tensors

    def mark_non_differentiable(self, *tensors: Any) -> None:
        self._th_compat_record.constant = tensors

    def mark_shared_storage(self, *pairs: Any) -> None:
        """Autograd now finds this out by itself."""


class _Shared:
    """What the calls of one instance have in common."""

    def __init__(self) -> None:
        self.pending: weakref.WeakSet[_Call] = weakref.WeakSet()  # their backward may yet run
        self.shown: dict[str, Any] = {}  # the instance's attributes, as the calls last knew them


class _Call:
    """One use of an instance. It runs on a copy, so a second use cannot replace its state."""

    def __init__(self, instance: Any) -> None:
        self.instance = instance
        self.record = _Record()
        copy_class = _copy_class(type(instance))
        self.copy = Function.__new__(copy_class)
        self.state: dict[str, Any] = vars(self.copy)
        with _lock:
            self.shared = _shared.setdefault(id(instance), _Shared())
            self.shared.shown = dict(vars(instance))
            self.state.update(self.shared.shown)
        self.state[_RECORD] = self.record
        self.returns_tuple = False
        self.returned_names: set[str] = set()
        self.saved_names: dict[int, str] = {}
        self.rescued: dict[str, torch.Tensor] = {}

    def run(self, method: str, arguments: Sequence[Any]) -> Any:
        """Call a method of the copy, and show the attributes that it sets on the instance too."""
        before = dict(self.state)
        result = getattr(self.copy, method)(*arguments)
        self.show(_changes(before, self.state))
        return result

    def show(self, attributes: dict[str, Any]) -> None:
        with _lock:
            vars(self.instance).update(attributes)
            self.shared.shown.update(attributes)

    def buffers(self) -> dict[str, torch.Tensor]:
        return {name: value for name, value in self.state.items() if _is_dense(value)}

    @contextmanager
    def sparing(self, earlier: "list[_Call]") -> Iterator[None]:
        """Keep this forward from overwriting buffers on `self` that earlier calls still need."""
        snapshots = {}
        for name, buffer in self.buffers().items() if earlier else ():
            sharers = [call for call in earlier if call.state.get(name) is buffer]
            if any(name in call.returned_names for call in sharers):
                self.state[name] = buffer.clone()
                self.show({name: self.state[name]})
            elif sharers:
                snapshots[name] = (buffer, buffer.clone(), sharers)
        yield
        for name, (buffer, snapshot, sharers) in snapshots.items():
            if self.state.get(name) is buffer and not torch.equal(buffer, snapshot):
                for call in sharers:
                    call.state[name] = call.rescued[name] = snapshot

    def forward(self, context: Any, inputs: Sequence[Any]) -> list[Any]:
        record = self.record
        record.needs_input_grad = context.needs_input_grad[1:]
        plain = [_plain(each) for each in inputs]
        with _lock:
            earlier = list(self.shared.pending)
        with self.sparing(earlier):
            result = self.run("forward", plain)
        self.returns_tuple = isinstance(result, tuple)
        results = result if self.returns_tuple else (result,)

        dirty = {id(p): i for p, i in zip(plain, inputs, strict=True) if _among(p, record.dirty)}
        # An alias takes the history, or `self.output = output` would tie the graph into a cycle.
        outputs = [dirty[id(each)] if id(each) in dirty else _alias(each) for each in results]
        context.mark_dirty(*dirty.values())
        context.mark_non_differentiable(
            *(o for o, r in zip(outputs, results, strict=True) if _among(r, record.constant))
        )
        for name, buffer in self.buffers().items():
            if _shares_memory(buffer, results):
                self.returned_names.add(name)
            self.saved_names.update((i, name) for i, t in enumerate(record.saved) if t is buffer)
        with _lock:
            self.shared.pending.add(self)
        return outputs

    def backward(self, saved: Sequence[Any], gradients: Sequence[Any]) -> list[Any]:
        with _lock:
            if not _is_graph_retained():
                self.shared.pending.discard(self)
            # What the program has set since the last forward, such as a gradient's weight.
            self.state.update(_changes(self.shared.shown, dict(vars(self.instance))))
        self.record.saved = tuple(
            self.rescued.get(self.saved_names.get(index, ""), _plain(tensor))
            for index, tensor in enumerate(saved)
        )
        # sum().backward() sends one element with stride 0, which old C code reads as a full array.
        dense = [None if each is None else each.detach().contiguous() for each in gradients]
        try:
            with torch.no_grad():
                result = self.run("backward", dense)
        finally:
            self.record.saved = ()
        results = list(result) if isinstance(result, tuple) else [result]
        needed = self.record.needs_input_grad
        if len(results) < len(needed) or any(each is not None for each in results[len(needed) :]):
            raise RuntimeError(
                f"{type(self.instance).__name__}.backward returned {len(results)} gradient(s) for "
                f"{len(needed)} input(s): return one for each, with None where there is none"
            )
        # Another call's backward may refill a buffer before autograd has used this gradient.
        buffers = list(self.buffers().values())
        return [
            None if not need else each.clone() if _shares_memory(each, buffers) else each
            for each, need in zip(results, needed, strict=False)
        ]


class _Node(Function):
    """The node of one call. Its extra, empty output is a handle on the node itself."""

    @staticmethod
    def forward(context: Any, call: _Call, *inputs: Any) -> tuple[Any, ...]:
        outputs = call.forward(context, inputs)
        anchor = torch.empty(0, device="cpu")
        record = call.record
        context.save_for_backward(*record.saved, anchor)
        record.saved = record.dirty = record.constant = ()
        context.call = call
        return (*outputs, anchor)

    @staticmethod
    @keep_eager
    def backward(context: Any, *gradients: Any) -> tuple[Any, ...]:
        *saved, anchor = context.saved_tensors
        results = context.call.backward(saved, gradients[:-1])
        if torch.is_grad_enabled():
            name = type(context.call.instance).__name__
            results = _Final.apply(name, results, anchor, *gradients)  # type: ignore[no-untyped-call]
        return (None, *results)


class _Final(Function):
    """Makes a second derivative an error. Left alone, autograd would take it for zero."""

    @staticmethod
    def forward(context: Any, name: str, results: list[Any], *sources: Any) -> tuple[Any, ...]:
        context.function_name = name
        return tuple(map(_alias, results))

    @staticmethod
    def backward(context: Any, *gradients: Any) -> None:
        raise RuntimeError(
            f"{context.function_name} is an instance-style Function, which cannot be "
            "differentiated twice"
        )


def _copy_class(user_class: type) -> Any:
    if _COPY_CLASS not in vars(user_class):
        name = user_class.__name__
        # So that grad_fn is named after the user's class.
        node = FunctionMeta(name, (_Node,), {})  # type: ignore[no-untyped-call]
        members = {"__module__": user_class.__module__, "_th_compat_node": node}
        setattr(user_class, _COPY_CLASS, type(user_class)(name, (_Recording, user_class), members))
    return getattr(user_class, _COPY_CLASS)


def _node_class(user_class: type) -> Any:
    return _copy_class(user_class)._th_compat_node


def _changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in after.items()
        if name not in before or before[name] is not value
    }


def _among(value: Any, values: Sequence[Any]) -> bool:
    return any(value is each for each in values)


def _is_dense(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.layout is torch.strided


def _shares_memory(value: Any, others: Sequence[Any]) -> bool:
    return _is_dense(value) and any(
        storage_of(each)._cdata == storage_of(value)._cdata for each in filter(_is_dense, others)
    )


def _alias(value: Any) -> Any:
    return value.detach() if isinstance(value, torch.Tensor) else value


def _plain(value: Any) -> Any:
    """Old methods saw bare tensors, on which they call numpy() and resize_()."""
    return value.detach() if isinstance(value, torch.Tensor) and value.requires_grad else value
