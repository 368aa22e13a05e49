"""`torch.utils.ffi` under a name that needs no torch: build and load cffi extensions on TH."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._bridge.wrap import count_retained
    from th_compat._build.extension import create_extension

__all__ = ["count_retained", "create_extension", "install"]

# Imported on first use, so that running an extension does not load the build tools.
_LAZY = {
    "count_retained": "_bridge.wrap",
    "create_extension": "_build.extension",
    "_load_extension": "_bridge.ffi_loader",  # every generated loader calls this
    "_wrap_function": "_bridge.wrap",
}


def install() -> None:
    """Make `torch.utils.ffi` importable in this process.

    Installing th_compat already does this for every process. Call it where Python does not read
    .pth files (`pip install --target`, `python -S`), or where TH_COMPAT_NO_HOOK is set.
    """
    import_module("_th_compat_hook").install()


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(f"th_compat.{_LAZY[name]}"), name)
    if not name.startswith("_") and hasattr(raw := import_module("th_compat.raw").ffi, name):
        return getattr(raw, name)  # so that th_compat.ffi.new goes with th_compat.lib
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
