"""Opens th_compat's library or Torch7's, ready to be timed."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

PEER = "Torch7"
TYPES = ("Byte", "Char", "Short", "Int", "Long", "Float", "Double")


def open_library(path: Path) -> ctypes.CDLL:
    """Load one libTH on one thread, with its symbols kept apart from the other's."""
    dll = ctypes.CDLL(str(path.resolve()), mode=os.RTLD_LOCAL | os.RTLD_DEEPBIND)
    dll.THSetNumThreads(1)
    # Torch7's vector kernels are off until this is called, as Lua does when it starts.
    for real in TYPES:
        dll[f"TH{real}Vector_vectorDispatchInit"]()
    if hasattr(dll, "openblas_set_num_threads"):
        dll.openblas_set_num_threads(1)
    return dll
