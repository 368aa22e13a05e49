"""The exception that a failed call raises."""

import functools
import sys
import threading

from th_compat._lib import THError, lib

_callback = threading.local()


class Refusal(Exception):
    """A callback declines. Unlike its other exceptions, this one ends as a TH error."""


def fail_callback(error: BaseException) -> int:
    """Record a callback's exception, which must not unwind through C, and return the status.

    If the extension's call fails because of it, the bridge raises the original again.
    """
    message = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    text = message.encode(errors="replace")
    _callback.failure = None if isinstance(error, Refusal) else (error, message[:64])
    status: int = lib.thx_error_set(lib.THX_ERROR_INVALID, text)
    return status


def th_error(message: str) -> BaseException:
    """Return the exception for a TH error that has reached a guard."""
    failure: tuple[BaseException, str] | None = vars(_callback).pop("failure", None)
    if failure and failure[1] in message:
        return failure[0]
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
