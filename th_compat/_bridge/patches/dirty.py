"""Lets a Function mark an input as dirty without returning it, as it could in PyTorch 0.3."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from torch.autograd import Function
from torch.autograd.graph import increment_version


def returned_only(dirty: Sequence[Any], outputs: Sequence[Any]) -> tuple[Any, ...]:
    """Return the dirty tensors that autograd accepts. It learns of the others by their version."""
    returned = {id(each) for each in outputs}
    for each in dirty:
        if id(each) not in returned and not each.is_inference():
            increment_version(each)
    return tuple(each for each in dirty if id(each) in returned)


def _tolerant(forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(forward)
    def tolerant_forward(context: Any, *inputs: Any, **keywords: Any) -> Any:
        result = forward(context, *inputs, **keywords)
        if getattr(context, "dirty_tensors", None):
            outputs = result if isinstance(result, tuple) else (result,)
            context.dirty_tensors = returned_only(context.dirty_tensors, outputs)
        return result

    return tolerant_forward


def _adjust(cls: Any) -> None:
    member = vars(cls).get("forward")
    forward = getattr(member, "__func__", member)
    code = getattr(forward, "__code__", None)
    is_old = not cls.__module__.startswith(("torch.", "th_compat."))
    if code and is_old and "mark_dirty" in code.co_names and not isinstance(member, classmethod):
        cls.forward = _tolerant(forward) if member is forward else staticmethod(_tolerant(forward))


def allow_unreturned() -> None:
    classes = Function.__subclasses__()
    for cls in classes:
        classes += cls.__subclasses__()
        _adjust(cls)

    def __init_subclass__(cls: Any, /, **keywords: Any) -> None:
        super(Function, cls).__init_subclass__(**keywords)
        _adjust(cls)

    Function.__init_subclass__ = classmethod(__init_subclass__)  # type: ignore[method-assign,assignment]
