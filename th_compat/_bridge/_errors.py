"""The exception that a failed call raises."""

import functools
import sys

from th_compat import _native
from th_compat._tensor.errors import THError

# Records an exception of Python code that C has called, and returns the status to give C. If the
# extension's call fails because of it, the bridge raises the original again.
fail_callback = _native.hold_error


def th_error(message: str) -> THError:
    """Return the exception for a TH error that has reached a guard."""
    return (_fatal_error() if sys.modules.get("torch") else THError)(message)


@functools.cache
def _fatal_error() -> type[THError]:
    import torch

    bases = (THError, torch.FatalError)  # type: ignore[attr-defined]
    return type("FatalError", bases, {"__module__": __name__})


def __getattr__(name: str) -> type[THError]:
    """Lets pickle find the class, which a DataLoader worker sends to its parent."""
    if name != "FatalError":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _fatal_error()
