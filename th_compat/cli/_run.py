"""`th-compat run`: run an old program, unedited, with the results that it had then."""

from __future__ import annotations

import argparse
import contextlib
import os
import signal
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from th_compat._old.settings import Settings


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "run",
        help="run a program that was written for an old torch",
        description="Run PROGRAM so that its own files have the meaning that they had then. "
        "No file is edited, and installed libraries keep today's meaning. PROGRAM is a Python "
        "file, a notebook, or a command that starts one, such as torchrun.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--torch", type=_release, metavar="X.Y", help="its torch, 0.1 to 1.13 (default: inferred)")
    add("--python", type=int, choices=[2, 3], help="the same, for files that would run on either")
    add("--cpu", action="store_true", help="keep .cuda() and its kin on the CPU")
    add("--processor", choices=["amd", "intel"], help="whose dropout masks (default: this one's)")
    add("--package", action="append", metavar="NAME", help="treat an installed package as old too")
    add("--trust-pickles", action="store_true", help="let checkpoints run any code that they name")
    add("--quiet", action="store_true", help="do not say what was inferred and brought back")
    add("-m", dest="is_module", action="store_true", help="PROGRAM is a module, as in python -m")
    add("program", nargs=argparse.REMAINDER, metavar="PROGRAM ARGUMENT...")
    return parser


def _release(version: str) -> str:
    from th_compat._old.releases import release_of

    if not (release := release_of(version)):
        raise argparse.ArgumentTypeError(f"{version} is not one of 0.1 to 0.4, 1.0 to 1.13, or 2")
    return release


def say(message: str) -> None:
    print(f"th-compat run: {message}", file=sys.stderr, flush=True)


def _has_intel_processor() -> bool:
    with contextlib.suppress(OSError), open("/proc/cpuinfo", "rb") as description:
        return b"GenuineIntel" in description.read(512)
    return False


def settings_of(options: argparse.Namespace) -> Settings:
    from th_compat._old.settings import Settings

    return Settings(
        cpu=options.cpu,
        intel=options.processor == "intel" if options.processor else _has_intel_processor(),
        quiet=options.quiet,
        trust_pickles=options.trust_pickles,
        packages=tuple(options.package or ()),
    )


def run(options: argparse.Namespace) -> int:
    # Imported here, so that the other commands start quickly.
    from th_compat._old.engine import launch

    words = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not words:
        say("give a program, as in: th-compat run train.py")
        return 2
    try:
        target = launch.find_target(words, options.is_module)
        plan = launch.plan(target, settings_of(options), options.torch, options.python)
    except launch.LaunchError as error:
        say(str(error))
        return 2
    if plan.reasons and not options.quiet:
        say("; ".join(plan.reasons))
    if plan.builds:
        from th_compat._build.environment import SetupError, build_environment, run_command

        try:
            with build_environment() as build:
                return run_command(plan.command, launch.environment(plan.settings, build.variables))
        except SetupError as error:
            say(f"{error}; going on without it")
    # The program takes over this process, and so its signals and its exit status.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(plan.command[0], plan.command, launch.environment(plan.settings, os.environ))
    except OSError as error:
        say(f"cannot start {plan.command[0]}: {error.strerror}")
        return 126
