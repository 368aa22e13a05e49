"""What an old setup.py expects of setuptools."""

from __future__ import annotations

import os
import sys

from th_compat._build.cpp import changes


def let_develop_see_torch() -> None:
    """`setup.py develop` now runs pip, which would build in an empty environment, without torch."""
    if "develop" in sys.argv[1:] and "PIP_NO_BUILD_ISOLATION" not in os.environ:
        os.environ["PIP_NO_BUILD_ISOLATION"] = "0"  # pip reads it as the value of build_isolation
        changes.record("made `setup.py develop` build with the torch that is installed")
