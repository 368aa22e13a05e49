"""`_wrap_function`, which every generated loader imports."""

import functools
import sys
from types import CodeType
from typing import Any

from wrapt import register_post_import_hook

from th_compat import _native
from th_compat._bridge._call import bridged
from th_compat._bridge._torch_version import require_recent_torch


def _wrap_function(function: Any, ffi: Any) -> Any:
    """Return `function`, of a cffi module, as one that takes tensors and raises TH errors.

    Anything else is returned as it is, since early loaders also pass their constants.
    """
    signature = _signature_of(function, ffi)
    if signature is None:
        return function
    name = getattr(function, "__name__", "function")
    wrapper = bridged(function, name, signature)
    wrapper.__name__ = wrapper.__qualname__ = name
    wrapper.__doc__ = function.__doc__
    wrapper.__module__ = _module_being_run()  # the loader, where pickle will find it by name
    wrapper.__wrapped__ = function  # type: ignore[attr-defined]
    wrapper._torchdynamo_disable = True  # type: ignore[attr-defined]
    _meet_torch_when_imported(wrapper.__code__)
    return wrapper


@functools.cache
def _meet_torch_when_imported(wrapper_code: CodeType) -> None:
    def meet(torch: object) -> None:
        require_recent_torch()
        from th_compat._bridge import _eager, _placement, _torch  # noqa: F401 (it connects to C)

        _eager.keep_code_eager(wrapper_code)
        _placement.serve_cuda_once_started()

    if sys.modules.get("torch", True):  # None there forbids the import
        register_post_import_hook(meet, "torch")


def count_retained() -> int:
    """Return how many torch storages and NumPy arrays extensions are keeping alive.

    A count that grows with every call means that an extension leaks references.
    """
    return _native.count_loans()


def _module_being_run() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


def _signature_of(function: Any, ffi: Any) -> Any:
    if not callable(function):
        return None
    try:
        ctype = ffi.typeof(function)
    except TypeError:
        return None
    return ctype if ctype.kind == "function" else None
