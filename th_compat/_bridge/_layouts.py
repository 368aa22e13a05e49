"""Gives C a contiguous tensor where PyTorch 0.3 would have.

Then, every result was contiguous, so most old C ignores strides. Today a result keeps the order of
its input's dimensions.
"""

import torch

from th_compat._bridge import _aliases, _placement
from th_compat._bridge._torch_storage import permission_to_change

_current_backward = getattr(torch._C, "_current_graph_task_id", lambda: 0)


def needs_copy(tensor: torch.Tensor) -> bool:
    """Say whether a tensor is not contiguous, and not a view that the program made on purpose."""
    if tensor.is_contiguous():
        return False
    source: torch.Tensor | None = tensor
    while source is not None and source._base is None:
        source = _aliases.source_of(source)
    base = None if source is None else source._base
    if base is None or not base.is_contiguous():
        return True
    # The gradient of a sum is a broadcast view that autograd made.
    return 0 in tensor.stride() and _current_backward() != -1


def _bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Compared in place of the values, among which a NaN would never equal itself."""
    return tensor.reshape(-1).view(torch.uint8)


class StandIn:
    """A contiguous copy of a tensor, whose changes go back to it."""

    def __init__(self, original: torch.Tensor) -> None:
        self._original = original
        self._before = original.detach().clone(memory_format=torch.contiguous_format)
        self.copy = _placement.current.beside(self._before.clone(), original)
        self._view = _aliases.view_of(self.copy)

    def finish(self) -> None:
        original, copy, before = self._original, self.copy.detach(), self._before
        storage, _, offset, *_ = _aliases.view_of(copy)
        is_in_place = (storage, offset) == (self._view[0], 0) and copy.numel() == before.numel()
        values = copy.as_strided(before.shape, before.stride()) if is_in_place else before
        if is_in_place and not torch.equal(_bytes(values), _bytes(before)):
            self._write(values)
        if _aliases.view_of(copy) != self._view:
            _aliases.follow([original, *_aliases.twins(original)], copy)

    def _write(self, values: torch.Tensor) -> None:
        target = self._original
        if 0 in target.stride():  # its elements share memory, so it cannot hold their values
            _aliases.follow([target, *_aliases.twins(target)], values)
            return
        with permission_to_change(target):
            target.detach().copy_(values)
