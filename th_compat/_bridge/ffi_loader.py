"""What happens when a built extension is imported."""

import ctypes
import functools
from importlib import import_module
from typing import Any

from wrapt import register_post_import_hook

from th_compat._bridge.wrap import _wrap_function
from th_compat._paths import library_path

_PROBE = "THFloatTensor_new"


def _refuse_foreign_library() -> None:
    """An extension would call that library's functions on our tensors."""
    visible = getattr(ctypes.CDLL(None), _PROBE, None)
    if visible is None:
        return
    ours = getattr(ctypes.CDLL(library_path()), _PROBE)
    if ctypes.cast(visible, ctypes.c_void_p).value != ctypes.cast(ours, ctypes.c_void_p).value:
        raise ImportError(
            f"another TH library already provides {_PROBE} to this process, and extensions would "
            f"call it instead of {library_path()}. Take it out of LD_PRELOAD, or load it without "
            "RTLD_GLOBAL."
        )


def _patch_torch(torch: object) -> None:
    from th_compat._bridge.patches import install

    install()


@functools.cache
def prepare_process() -> None:
    """Make the process look as it did under torch 0.4, for the extension about to be loaded."""
    _refuse_foreign_library()
    # Modules that their projects link by hand name no library, and look for TH globally.
    ctypes.CDLL(library_path(), ctypes.RTLD_GLOBAL)
    register_post_import_hook(_patch_torch, "torch")


def _load_extension(namespace: dict[str, Any], module_name: str) -> None:
    """Publish the functions and constants of a package's C module in that package.

    Generated loaders call this, so its name and arguments can never change.
    """
    prepare_process()
    full_name = f"{namespace['__name__']}.{module_name}"
    try:
        module = import_module(full_name)
    except ModuleNotFoundError as error:
        if error.name != full_name:
            raise
        raise ModuleNotFoundError(
            f"{full_name} has not been built: run the script that calls create_extension",
            name=full_name,
        ) from None
    names = dir(module.lib)
    namespace.update(_lib=module.lib, _ffi=module.ffi, _wrap_function=_wrap_function, __all__=names)
    for name in names:
        value = getattr(module.lib, name)
        namespace[name] = _wrap_function(value, module.ffi) if callable(value) else value
