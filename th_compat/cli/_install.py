"""`th-compat install`: install the packages of an old program's day."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "install",
        help="install packages as they were on a day, beside today's torch and NumPy",
        description="Install each PACKAGE, and what it needs, as it was on a day. torch, "
        "torchvision and NumPy are never replaced. `th-compat doctor` prints this command for a "
        "repository.",
    )
    add = parser.add_argument
    add("--date", type=_day, required=True, metavar="YYYY-MM-DD", help="the program's day")
    add("--dry-run", action="store_true", help="name the versions, and install nothing")
    add("packages", nargs="+", type=_package, metavar="PACKAGE", help="gym, timm==0.3.2 or ./apex")
    return parser


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not a date such as 2018-03-11") from None


def _package(text: str) -> Requirement | str:
    from packaging.requirements import InvalidRequirement, Requirement

    from th_compat._old.dependencies import known

    if os.sep in text or text in (os.curdir, os.pardir):
        if os.path.isdir(text):
            return text
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        raise argparse.ArgumentTypeError(f"{text} is not written like timm==0.3.2") from None
    if source := known.SOURCES.get(wanted.name):
        raise argparse.ArgumentTypeError(
            f"clone {source}, and give that folder, as ./{wanted.name}"
        )
    return wanted


def _say(message: str) -> None:
    print(f"th-compat install: {message}", file=sys.stderr, flush=True)


def run(options: argparse.Namespace) -> int:
    # Imported here, so that the other commands start quickly.
    import importlib

    from th_compat._build.environment import SetupError
    from th_compat._old.dependencies import installing

    if not installing.find_uv() and not options.dry_run:
        _say("installing uv, which finds versions by their date")
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "uv"])
        importlib.invalidate_caches()
    if not installing.find_uv():
        _say("this needs uv: run `pip install uv`")
        return 1
    installer = installing.Installer(options.date, _say, options.dry_run)
    try:
        installer.install(options.packages)
    except SetupError as error:
        _say(str(error))
        return 1
    if installer.failures:
        _say(f"not installed: {', '.join(installer.failures)}")
    return int(bool(installer.failures))
