"""`%load_ext th_compat`: what `th-compat run` does, for the cells of a live kernel."""

from __future__ import annotations

import argparse
import ast
import atexit
import contextlib
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from th_compat._old import settings
from th_compat._old.engine import cells, launch, start
from th_compat._old.today import library
from th_compat.cli import _run

_FILE_VARIABLES = ("__session__", "__vsc_ipynb_file__")  # Jupyter's and VS Code's


class _Kernel:
    """The run starts with `%th_compat`, or else with the first statement that is not a magic."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._usage_error = library("IPython.core.error").UsageError
        self._parser = _run.add_parser(argparse.ArgumentParser("%th_compat").add_subparsers())
        self._words: list[str] | None = None  # the options that the run was started with

    def is_ready(self, part: str | ast.AST) -> bool:
        if settings.VARIABLE not in os.environ:
            text = part if isinstance(part, str) else ast.unparse(part)
            if not text.startswith("get_ipython().run_line_magic("):
                self.start("")
        return settings.VARIABLE in os.environ

    def start(self, line: str) -> None:
        """Give later cells the old meaning. It takes the options of `th-compat run`."""
        words = shlex.split(line, comments=True)
        if settings.VARIABLE in os.environ:
            if words and words != self._words:
                raise self._usage_error(
                    f"this kernel already runs as torch {settings.current().release}. Restart it, "
                    "and give the options straight after %load_ext th_compat."
                )
            return
        try:
            options = self._parser.parse_args(words)
        except SystemExit:  # argparse has said why
            raise self._usage_error("th_compat has not started") from None
        if options.program or options.is_module:
            raise self._usage_error("%th_compat takes options, and no program")
        plan = self._plan(options)
        os.environ.update(launch.environment(plan.settings, _variables(plan.builds)))
        settings.current.cache_clear()
        start.start_switches()
        self._words = words
        if plan.reasons and not options.quiet:
            _run.say("; ".join(plan.reasons))

    def _plan(self, options: argparse.Namespace) -> launch.Plan:
        names, here = self._shell.user_ns, os.getcwd()
        files = (os.path.basename(str(names.get(each))) for each in _FILE_VARIABLES)
        saved = [os.path.abspath(e) for e in files if e.endswith(".ipynb") and os.path.isfile(e)]
        if not saved and not options.torch:
            _run.say("the notebook's file is not known, so only the cells so far show its torch")
        with tempfile.TemporaryDirectory() as folder:
            inputs = self._shell.history_manager.input_hist_raw
            with open(so_far := os.path.join(folder, "cells.ipynb"), "w") as stream:
                json.dump({"cells": [{"cell_type": "code", "source": e} for e in inputs]}, stream)
            target = launch.Target([sys.executable], [*saved, so_far], here)
            try:
                plan = launch.plan(target, _run.settings_of(options), options.torch, options.python)
            except launch.LaunchError as error:
                raise self._usage_error(f"{error}\nOptions go after %th_compat.") from None
        return plan._replace(reasons=[e.replace(so_far, "the input") for e in plan.reasons])


def _variables(builds: bool) -> Mapping[str, str]:
    if not builds:
        return os.environ
    environment, kept = import_module("th_compat._build.environment"), contextlib.ExitStack()
    atexit.register(kept.close)
    try:
        return dict(kept.enter_context(environment.build_environment()).variables)
    except environment.SetupError as error:
        _run.say(f"{error}; going on without it")
        return os.environ


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for `%load_ext th_compat`."""
    kernel = _Kernel(shell)
    shell.register_magic_function(kernel.start, "line", "th_compat")
    cells.adopt_ipython(kernel.is_ready)
