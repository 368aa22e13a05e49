"""What an old setup.py expects of setuptools."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import FrameType

from th_compat._build.cpp import changes


def let_develop_see_torch() -> None:
    """`setup.py develop` now runs pip, which would build in an empty environment, without torch."""
    if "develop" in sys.argv[1:] and "PIP_NO_BUILD_ISOLATION" not in os.environ:
        os.environ["PIP_NO_BUILD_ISOLATION"] = "0"  # pip reads it as the value of build_isolation
        changes.record("made `setup.py develop` build with the torch that is installed")


def _importing_file() -> str:
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").startswith(("importlib", "wrapt")):
        frame = frame.f_back
    return str(frame.f_globals.get("__file__", "")) if frame else ""


class PkgResourcesFinder:
    """Last on sys.meta_path, so it is asked only if setuptools no longer has pkg_resources."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        # A library that tries this import would take the stand-in for the whole module.
        if name != "pkg_resources" or os.path.basename(_importing_file()) != "setup.py":
            return None
        changes.record("gave setup.py the part of pkg_resources that reads versions")
        source = os.path.join(os.path.dirname(__file__), "pkg_resources_stand_in.py")
        return spec_from_file_location(name, source)
