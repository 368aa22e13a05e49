"""The `th-compat` command. Each subcommand is a private module with `add_parser` and `run`."""

import argparse
from collections.abc import Sequence

from th_compat import __version__
from th_compat.cli import _config, _convert, _doctor, _exec, _install, _run

__all__ = ["main"]

_COMMANDS = [_config, _convert, _doctor, _exec, _install, _run]


def main(argv: Sequence[str] | None = None) -> int:
    """Run `th-compat` with `argv`, or with the process's arguments, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="th-compat", description="Build and check code that was written against TH."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_parser(commands).set_defaults(run=command.run)
    options = parser.parse_args(argv)
    status: int = options.run(options)
    return status
