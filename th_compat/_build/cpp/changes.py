"""Tells `th-compat exec` what was done to a build, for the summary that it prints at the end."""

from __future__ import annotations

import os
from contextlib import suppress

LOG_VARIABLE = "_TH_COMPAT_CPP_LOG"


def record(change: str) -> None:
    if path := os.environ.get(LOG_VARIABLE):
        # The log is gone if this process has outlived the command that started it.
        with suppress(FileNotFoundError), open(path, "a", encoding="utf-8") as log:
            log.write(f"C++ extension: {change}\n")
