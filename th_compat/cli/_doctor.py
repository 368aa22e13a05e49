"""`th-compat doctor`: what stands between an old repository and a working program."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "doctor",
        help="list what will still break in an old repository, or check this environment",
        description="Read PATH, without running or changing it, and say which torch it is for, "
        "how to build and run it, and what will still break. Exits with 1 if something blocks.",
    )
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="without it, check this environment"
    )
    parser.add_argument("--json", action="store_true", help="print the whole report as JSON")
    parser.add_argument("--verbose", action="store_true", help="list every line and every script")
    return parser


def run(options: argparse.Namespace) -> int:
    # Imported here, so that the other commands start quickly.
    from th_compat._doctor import environment, report, repository

    if options.path is None:
        result = environment.examine()
        text = report.environment_text(result)
    else:
        try:
            verdict = repository.examine(options.path, environment.has_gpu(), options.verbose)
        except OSError as error:
            print(f"th-compat doctor: {error.strerror}: {str(options.path)!r}", file=sys.stderr)
            return 2
        result = report.repository_json(verdict)
        text = report.repository_text(verdict, options.verbose)
    try:
        print(json.dumps(result, indent=2) if options.json else report.printable(text), flush=True)
    except BrokenPipeError:  # as under `head`; Python would try to flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0 if result["ok"] else 1
