"""What the changes that concern every operation have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeGuard

from th_compat._old.rule import each
from th_compat._old.today import Tensor, torch

EVERY_OPERATION = each("torch", "* Tensor.* nn.init.* nn.utils.* nn.utils.rnn.*")
EVERY_FUNCTIONAL = "torch.nn.functional.* "
# These give no tensor, so those changes need not slow them down.
QUERIES = (
    "size dim ndimension numel nelement stride item numpy tolist is_contiguous data_ptr storage "
    "storage_offset element_size get_device backward register_hook is_tensor typename save load "
    "manual_seed is_grad_enabled "
)


def holds_tensors(value: object) -> TypeGuard[Sequence[object]]:
    """Whether it is a list or tuple of tensors, or of more of those. Its first item decides."""
    if not isinstance(value, (tuple, list)) or not value:
        return False
    first = value[0]
    return isinstance(first, torch.Tensor) or (type(first) is tuple and holds_tensors(first))


def on_each(results: Sequence[object], finish: Callable[[Tensor], Tensor]) -> Sequence[object]:
    """Finish each tensor among the results of an operation, and keep their container's type."""
    finished, is_same = [], True
    for old in results:
        if isinstance(old, torch.Tensor):
            new: object = finish(old)
        else:
            new = on_each(old, finish) if holds_tensors(old) else old
        finished.append(new)
        is_same &= new is old
    make: Callable[..., Sequence[object]] = getattr(type(results), "_make", type(results))
    return results if is_same else make(finished)


def with_gradient_of(value: Tensor, source: Tensor) -> Tensor:
    """An infinite source would spoil the value, and has no useful gradient."""
    return value.detach() + (source - source.detach()).nan_to_num(0)
