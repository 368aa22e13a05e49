"""Keeps torch's tracers from recording a wrong program. They cannot see what C does."""

import functools
from collections.abc import Callable
from typing import Any

import torch

_C: Any = torch._C
is_jit_tracing = _C._is_tracing
count_modes = _C._len_torch_dispatch_stack


def _is_fx_tracing() -> bool:
    return bool(_C._get_dispatch_mode(_C._TorchDispatchModeKey.PROXY))


def is_inside_function() -> bool:
    """Forward-mode gradients are off there, and stay on under no_grad."""
    return not _C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled()


def leave_tracing(arguments: tuple[Any, ...]) -> Callable[[], None] | None:
    """Raise, or pause the tracer and return what resumes it."""
    if not any(isinstance(each, torch.Tensor) for each in arguments):
        return None
    if _is_fx_tracing() or (is_jit_tracing() and not is_inside_function()):
        raise RuntimeError(
            "a call of a C extension cannot be traced, because the trace would keep this call's "
            "results as constants. torch.compile can run it, and so can torch.jit.trace if the "
            "call is inside the forward of an autograd Function"
        )
    # The trace holds the whole Function as one step, and runs it again each time.
    resume = functools.partial(_C._set_tracing_state, _C._get_tracing_state())
    _C._set_tracing_state(None)
    return resume
