"""The state of an instance-style Function that is called more than once.

Old Functions keep on `self` what their backward needs, and a second call would replace it. So each
call runs on a shallow copy of the instance, and what it sets is then shown on the instance.
"""

import threading
import weakref
from collections.abc import Sequence
from typing import Any

import torch

from th_compat._bridge._torch_storage import storage_of

HISTORY = "_th_compat_history"

_MISSING = object()
_lock = threading.RLock()  # DataParallel's threads call one instance at once


class _Buffer:
    """A tensor on `self`, as the calls whose backward may yet run know it. Only they hold this."""

    __slots__ = ("__weakref__", "is_returned", "snapshot", "tensor")

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor
        self.is_returned = False
        self.snapshot: torch.Tensor | None = None  # its values, once a later call overwrote them


class _History:
    """What the calls of one instance have in common."""

    __slots__ = ("buffers", "set_by_backward", "set_by_forward", "shown")

    def __init__(self) -> None:
        self.shown: dict[str, Any] = {}  # the instance's attributes, as the calls last knew them
        self.set_by_forward: set[str] = set()
        self.set_by_backward: set[str] = set()
        self.buffers: dict[str, weakref.ref[_Buffer]] = {}


class Call:
    """One use of an instance: a forward, and any backwards that follow it."""

    __slots__ = ("_attributes", "_buffers", "_history", "_saved", "_state", "copy")

    _history: _History  # only once the instance has an attribute

    def __init__(self, instance: Any, copy: Any) -> None:
        self.copy = copy
        self._attributes: dict[str, Any] = instance.__dict__
        self._state: dict[str, Any] = copy.__dict__

    def _join_history(self) -> _History:
        self._buffers: dict[str, _Buffer] = {}
        self._saved: dict[int, _Buffer] = {}
        if HISTORY not in self._attributes:
            self._attributes.setdefault(HISTORY, _History())
        history: _History = self._attributes[HISTORY]
        self._history = history
        return history

    def _show(self, before: dict[str, Any], setters: set[str]) -> None:
        for name, value in self._state.items():
            old = before.get(name, _MISSING)
            if old is value:
                continue
            with _lock:
                now = self._attributes.get(name)
                if setters is self._history.set_by_backward and _are_numbers(old, value, now):
                    value = value if now == old else now + (value - old)  # a count, kept by both
                self._attributes[name] = self._history.shown[name] = value
                setters.add(name)

    def forward(self, inputs: Sequence[Any]) -> Any:
        state, history, before = self._state, None, {}
        watched: Sequence[tuple[str, _Buffer, torch.Tensor]] = ()
        if self._attributes:
            history = self._join_history()
            with _lock:
                before = self._attributes.copy()
                del before[HISTORY]
                history.shown = before.copy()
            state.update(before)
            watched = self._spare_buffers() if history.buffers else ()
        result = self.copy.forward(*inputs)
        for name, buffer, snapshot in watched:
            if state.get(name) is buffer.tensor and not torch.equal(buffer.tensor, snapshot):
                buffer.snapshot = snapshot
        if state:
            self._show(before, (history or self._join_history()).set_by_forward)
            self._note_buffers(result if isinstance(result, tuple) else (result,))
        return result

    def _spare_buffers(self) -> list[tuple[str, _Buffer, torch.Tensor]]:
        """Keep this forward from overwriting what earlier calls have returned or still need."""
        watched = []
        for name in list(self._history.buffers):
            buffer = self._known_buffer(name)
            if buffer and buffer.is_returned:
                self._state[name] = buffer.tensor.clone()
            elif buffer:
                watched.append((name, buffer, buffer.tensor.clone()))
        return watched

    def _known_buffer(self, name: str) -> _Buffer | None:
        reference = self._history.buffers.get(name)
        buffer = reference() if reference else None
        is_current = buffer and buffer.snapshot is None and buffer.tensor is self._state.get(name)
        return buffer if is_current else None

    def _note_buffers(self, results: Sequence[Any]) -> None:
        for name, value in self._state.items():
            if not _is_dense(value):
                continue
            buffer = self._buffers[name] = self._known_buffer(name) or _Buffer(value)
            self._history.buffers[name] = weakref.ref(buffer)
            buffer.is_returned |= _shares_memory(value, results)
            for index, saved in enumerate(self.copy.saved_tensors):
                if saved is value:
                    self._saved[index] = buffer

    def backward(self, saved: list[Any], gradients: Sequence[Any], is_last: bool) -> list[Any]:
        state = self._state
        if self._attributes:
            self._catch_up(saved, is_last)
        before = state.copy()
        self.copy.saved_tensors = tuple(saved)
        try:
            result = self.copy.backward(*gradients)
        finally:
            self.copy.saved_tensors = ()
        results = list(result) if isinstance(result, tuple) else [result]
        if not state:
            return results
        self._show(before, self._known_history().set_by_backward)
        # Another call's backward may refill a buffer before autograd has used this gradient.
        return [each.clone() if _shares_memory(each, state.values()) else each for each in results]

    def _known_history(self) -> _History:
        return getattr(self, "_history", None) or self._join_history()

    def _catch_up(self, saved: list[Any], is_last: bool) -> None:
        """Bring in what has happened to the instance since this call's forward."""
        history, state = self._known_history(), self._state
        for index, buffer in self._saved.items():
            saved[index] = saved[index] if buffer.snapshot is None else buffer.snapshot
        for name, buffer in self._buffers.items():
            if buffer.snapshot is not None and state.get(name) is buffer.tensor:
                state[name] = buffer.snapshot
        if is_last:
            self._buffers, self._saved = {}, {}
        with _lock:
            # What the program has set since the last forward, and what only backwards keep.
            for name, value in self._attributes.items():
                is_tally = name in history.set_by_backward and name not in history.set_by_forward
                if name != HISTORY and (is_tally or history.shown.get(name, _MISSING) is not value):
                    state[name] = value


def _are_numbers(*values: Any) -> bool:
    return all(type(value) in (int, float) for value in values)


def _is_dense(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.layout is torch.strided


def _shares_memory(value: Any, others: Any) -> bool:
    return _is_dense(value) and any(
        storage_of(each)._cdata == storage_of(value)._cdata for each in filter(_is_dense, others)
    )
