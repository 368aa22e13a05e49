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
    fatal_error = getattr(sys.modules.get("torch"), "FatalError", None)
    return (_also(fatal_error) if fatal_error else THError)(message)


@functools.cache
def _also(fatal_error: type[Exception]) -> type[THError]:
    def __reduce__(self: THError) -> tuple[object, ...]:
        return th_error, self.args

    members = {"__module__": THError.__module__, "__reduce__": __reduce__}
    return type(THError.__name__, (THError, fatal_error), members)
