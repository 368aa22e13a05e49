"""Under `th-compat exec`, a setup.py gets what Python and setuptools have removed since.

It runs as a program for today's torch, so that it builds for the torch that is installed.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from types import ModuleType

from wrapt import register_post_import_hook

from th_compat._old import settings
from th_compat._old.releases import TODAY

_ENGINE = "_old.engine.start"


def _start_engine(script: str) -> None:
    from th_compat._old.reading import program

    summary = program.read_summary(script)
    is_python_2 = summary and summary.clues.keys() & {"python2", "python2_names", "iteritems"}
    roots, search_path = (os.path.dirname(os.path.realpath(script)),), tuple(sys.path)
    chosen = settings.Settings(TODAY, 2 if is_python_2 else 3, roots=roots, search_path=search_path)
    os.environ[settings.VARIABLE] = chosen.encode()
    settings.current.cache_clear()
    import_module(f"th_compat.{_ENGINE}").start()


def _run_for_installer(text: str, names: dict[str, object]) -> None:
    script = str(names["__file__"])
    if _ENGINE not in os.environ["_TH_COMPAT_START"]:
        _start_engine(script)
    from th_compat._old.engine import loading

    exec(loading.compile_text(text, script, "exec", settings.current().python), names)


def _adapt_backend(build_meta: ModuleType) -> None:
    """pip and uv have this module read setup.py and `exec` its text."""
    vars(build_meta)["exec"] = _run_for_installer


def _adapt_cython(module: ModuleType) -> None:
    import_module("th_compat._old.rules.cython_build").read_as_then(module)


def start() -> None:
    register_post_import_hook(_adapt_backend, "setuptools.build_meta")
    if _ENGINE not in os.environ["_TH_COMPAT_START"]:
        register_post_import_hook(_adapt_cython, "Cython.Compiler.Main")
        name = os.path.basename(sys.argv[0])
        if name.startswith("setup") and name.endswith(".py") and os.path.isfile(sys.argv[0]):
            _start_engine(sys.argv[0])
