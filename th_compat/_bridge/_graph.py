"""Which nodes of autograd's graph have saved a tensor, and when."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch.autograd.function import BackwardCFunction

from th_compat._bridge._torch_storage import storage_of

next_step = torch._C._autograd._get_sequence_nr  # each thread counts the nodes that it makes


class Saver(NamedTuple):
    name: str
    is_function: bool  # written in Python, not one of torch's operators
    own_step: int  # by the count of the thread that made it
    step: int  # at least that of every node that it depends on, whichever thread made them


class Graph:
    """The graph behind the roots of one backward. It is searched once, and only if asked."""

    __slots__ = ("_roots", "_savers", "end")

    def __init__(self, roots: Any) -> None:
        self.end = next_step()
        self._roots = roots
        self._savers: dict[int, list[Saver]] | None = None

    def savers(self) -> dict[int, list[Saver]]:
        """Return the nodes that have saved a tensor, by the `_cdata` of its storage."""
        if self._savers is None:
            found: dict[int, list[Saver]] = {}
            for node, step in _steps(self._roots).items():
                is_function = isinstance(node, BackwardCFunction)
                for tensor in _saved_by(node):
                    saver = Saver(node.name(), is_function, node._sequence_nr(), step)
                    found.setdefault(storage_of(tensor)._cdata, []).append(saver)
            self._savers = found
        return self._savers


def _steps(roots: Any) -> dict[Any, int]:
    starts = (root.grad_fn if isinstance(root, torch.Tensor) else root.node for root in roots)
    pending = [node for node in starts if node is not None]
    steps: dict[Any, int] = {}
    while pending:
        node = pending[-1]
        inputs = [each for each, _ in node.next_functions if each is not None]
        if unseen := [each for each in inputs if each not in steps]:
            pending += unseen
        else:  # the node of a leaf has no inputs, and no true step
            earlier = [steps[each] for each in inputs]
            steps[pending.pop()] = max(node._sequence_nr(), *earlier) if inputs else 0
    return steps


@functools.cache
def _saved_names(kind: type) -> list[str]:
    return [name for name in dir(kind) if name.startswith("_raw_saved_")]


def _saved_by(node: Any) -> Iterator[torch.Tensor]:
    for name in _saved_names(type(node)):  # type: ignore[arg-type]
        try:
            saved = getattr(node, name)
        except RuntimeError:  # an earlier backward has freed them
            continue
        for each in saved if isinstance(saved, tuple) else (saved,):
            tensor = getattr(each, "data", None)  # or what a hook has packed
            if isinstance(tensor, torch.Tensor) and torch._C._has_storage(tensor):
                yield tensor
