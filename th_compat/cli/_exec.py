"""`th-compat exec`: run an old build script with today's compilers."""

from __future__ import annotations

import argparse
import sys


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "exec",
        help="run an old build script with today's compilers",
        description="Run COMMAND so that its compilers find th_compat's headers, today's compilers "
        "stand in for those that are gone, and nvcc accepts dropped architectures and removed "
        "calls. No file is edited.",
    )
    parser.add_argument(
        "--cuda", action="store_true", help="build the CUDA code even if this machine has no GPU"
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND...")
    return parser


def _say(message: str) -> None:
    print(f"th-compat exec: {message}", file=sys.stderr)


def run(options: argparse.Namespace) -> int:
    # Imported here, so that the other commands start quickly.
    from th_compat._build.environment import (
        SetupError,
        build_environment,
        run_command,
        without_carriage_returns,
    )

    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        _say("give a command, as in: th-compat exec bash make.sh")
        return 2
    try:
        with build_environment(options.cuda) as build:
            status = run_command(without_carriage_returns(command), build.variables)
            for change in build.changes():
                _say(change)
    except SetupError as error:
        _say(str(error))
        return 125
    return status
