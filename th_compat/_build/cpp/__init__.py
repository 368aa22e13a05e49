"""Builds the C++ extensions of torch 0.4 to 1.10 with today's torch.utils.cpp_extension.

Every Python under `th-compat exec` runs `start`, so the work waits until it is needed.
"""

from __future__ import annotations

import functools
import os
from pathlib import Path
from types import ModuleType

from wrapt import register_post_import_hook

from th_compat._build.cpp import changes

_ADDED_CUDA_HOME = "_TH_COMPAT_ADDED_CUDA_HOME"


def add_to(environment: dict[str, str], log: Path) -> None:
    """Make each Python that runs in `environment`, a changed copy of ours, call `start`."""
    started = environment.get("_TH_COMPAT_START", "")
    environment["_TH_COMPAT_START"] = f"{started} _build.cpp".lstrip()
    environment[changes.LOG_VARIABLE] = str(log)
    if "CUDA_HOME" in environment and "CUDA_HOME" not in os.environ:
        environment[_ADDED_CUDA_HOME] = environment["CUDA_HOME"]


def _on_import(cpp_extension: ModuleType) -> None:
    from th_compat._build.cpp import patches, setup_script

    # torch has read it by now. Scripts such as warp-ctc's take it as a request for a CUDA build.
    if (added := os.environ.pop(_ADDED_CUDA_HOME, None)) and os.environ.get("CUDA_HOME") == added:
        del os.environ["CUDA_HOME"]
    setup_script.let_develop_see_torch()
    patches.install(cpp_extension)


@functools.cache
def start() -> None:
    """Patch torch.utils.cpp_extension in this process, now or when it is imported."""
    register_post_import_hook(_on_import, "torch.utils.cpp_extension")
