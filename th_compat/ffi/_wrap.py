"""`_wrap_function`, which every generated loader since 2016 imports."""

import sys
from typing import Any

from th_compat._bridge._call import bridged


def _wrap_function(function: Any, ffi: Any) -> Any:
    """Return `function`, of a cffi module, as one that takes tensors and raises TH errors.

    Anything else is returned as it is, since early loaders also pass their constants.
    """
    signature = _signature_of(function, ffi)
    if signature is None:
        return function
    if "torch" in sys.modules:
        from th_compat._bridge._placement import serve_cuda_once_started

        serve_cuda_once_started()
    name = getattr(function, "__name__", "function")
    wrapper = bridged(function, name, signature)
    wrapper.__name__ = wrapper.__qualname__ = name
    wrapper.__doc__ = function.__doc__
    # The caller is the loader, which publishes the result. So pickle finds it by name.
    wrapper.__module__ = sys._getframe(1).f_globals.get("__name__", __name__)
    wrapper.__wrapped__ = function  # type: ignore[attr-defined]
    return wrapper


def _signature_of(function: Any, ffi: Any) -> Any:
    if not callable(function):
        return None
    try:
        ctype = ffi.typeof(function)
    except TypeError:
        return None
    return ctype if ctype.kind == "function" else None
