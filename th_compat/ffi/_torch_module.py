"""Build and load cffi extensions written against TH. th_compat provides this `torch.utils.ffi`."""

import os
from typing import Any

import th_compat.ffi
from th_compat._bridge.ffi_loader import prepare_process
from th_compat._bridge.wrap import _wrap_function
from th_compat._paths import include_dirs

__all__ = ["_wrap_function", "create_extension"]  # noqa: F822 (see __getattr__)

prepare_process()


def _setup_wrapper(with_cuda: bool) -> tuple[str, list[str]]:
    """Return the first lines and the include path of a module. Makefiles ask torch for these."""
    from th_compat._build.options import library_includes, preamble

    return preamble(with_cuda), library_includes(with_cuda)


def _show_headers_to_compilers() -> None:
    """Stand in for torch's `lib/include` in the compilers that a build script starts itself."""
    # Unlike CPATH, these come after every folder on the command line, so they hide nothing.
    for variable in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
        folders = os.environ[variable].split(os.pathsep) if os.environ.get(variable) else []
        os.environ[variable] = os.pathsep.join(dict.fromkeys([*folders, *include_dirs()]))


def __getattr__(name: str) -> Any:
    # Only a build script asks for this name, so other programs keep their environment.
    if name == "create_extension":
        _show_headers_to_compilers()
        return th_compat.ffi.create_extension
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
