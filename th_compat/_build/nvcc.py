"""The wrapper that `th-compat exec` puts in front of nvcc.

It runs as `python -I -S nvcc.py SETTINGS NVCC ARGUMENT...`, whatever the build script has
done to Python's environment, so it uses the standard library alone.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

WRAPPER_VARIABLE = "_TH_COMPAT_NVCC_WRAPPER"  # preload.c reads it

# The options that we rewrite, by their short names.
_OPTIONS = {
    "-arch": "--gpu-architecture",
    "-code": "--gpu-code",
    "-gencode": "--generate-code",
    "-std": "--std",
    "-I": "--include-path",
}
_SHORT_NAMES = {spelling: short for short, long in _OPTIONS.items() for spelling in (short, long)}
# Their values are meant for another tool, and may look like the options above.
_FORWARDING = re.compile(r"-X[a-z]+|--[a-z]+-options")
_ONE_ARCHITECTURE_MODES = {"-ptx", "--ptx", "-cubin", "--cubin"}
_QUERIES = re.compile(r"-V|--version|-h|--help|--list-gpu-(arch|code)|-(arch|code)-ls")
_OLD_INCLUDE = re.compile(r"(?:.*/)?torch/+lib/+include(?:/+(TH|THC))?/*")
_OLD_STANDARDS = {"c++03", "c++11", "c++14"}


class Settings(NamedTuple):
    include: str
    gpus: list[int]  # compute capabilities, such as 86
    log: str


class Compiler(NamedTuple):
    release: int
    architectures: list[int]  # empty if this nvcc is too old to list them


class _Option(NamedTuple):
    name: str  # "" for an argument that we leave alone
    value: str
    words: Sequence[str]


def _parse(arguments: Sequence[str]) -> Iterator[_Option]:
    words = iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name in _SHORT_NAMES:
            yield _Option(_SHORT_NAMES[name], value, [word])
        elif word in _SHORT_NAMES or _FORWARDING.fullmatch(word):
            following = next(words, None)
            if following is None:
                yield _Option("", "", [word])
            else:
                yield _Option(_SHORT_NAMES.get(word, ""), following, [word, following])
        elif word.startswith("-I"):
            yield _Option("-I", word[2:], [word])
        else:
            yield _Option("", "", [word])


def _architectures(text: str) -> set[int]:
    return {int(number) for number in re.findall(r"(?:sm|compute|lto)_(\d+)", text)}


def _names(architectures: Iterable[int]) -> str:
    return ", ".join(f"sm_{number}" for number in sorted(architectures))


def _targets(compiler: Compiler, gpus: Sequence[int]) -> list[int]:
    """Each target includes PTX, which the driver can compile for any later GPU."""
    oldest = min(compiler.architectures)
    nearest = (max((a for a in compiler.architectures if a <= gpu), default=oldest) for gpu in gpus)
    return sorted(set(nearest)) or [oldest]


def _replace_architectures(
    options: list[_Option], compiler: Compiler, gpus: Sequence[int], changes: list[str]
) -> list[_Option]:
    # -arch and -code describe one target together; each -gencode describes its own.
    pair = [option for option in options if option.name in ("-arch", "-code")]
    groups = [pair, *([option] for option in options if option.name == "-gencode")]
    dropped: set[int] = set()
    kept: set[int] = set()
    for group in groups:
        named = _architectures(" ".join(option.value for option in group))
        # One that is too new for this nvcc is the user's to hear about.
        gone = {a for a in named - set(compiler.architectures) if a < max(compiler.architectures)}
        if gone:
            dropped |= gone
            options = [option for option in options if option not in group]
        else:
            kept |= named

    targets = _targets(compiler, gpus)
    reason = "this machine's GPU" if gpus else "no GPU was found; later GPUs compile its PTX"
    one_only = any(option.words[0] in _ONE_ARCHITECTURE_MODES for option in options)
    if dropped:
        old = _names(dropped)
        changes.append(
            f"replaced {old}, which this nvcc has dropped, by {_names(targets)} ({reason})"
        )
    elif gpus and kept and max(kept) < max(targets) and not one_only:
        # It would compile, and then fail at its first launch unless it happened to hold PTX.
        changes.append(f"added {_names(targets)} ({reason})")
    else:
        return options
    if one_only:
        added = [] if kept else [f"-arch=sm_{targets[0]}"]
    else:
        added = [f"-gencode=arch=compute_{a},code=[sm_{a},compute_{a}]" for a in targets]
    return [*options, _Option("", "", added)]


def _modernise(option: _Option, compiler: Compiler, include: str, changes: list[str]) -> _Option:
    if option.name == "-I" and (old := _OLD_INCLUDE.fullmatch(option.value)):
        changes.append("pointed torch's old lib/include at th_compat's headers")
        return _Option("", "", ["-I" + os.path.join(include, old[1] or "")])
    if option.name == "-std" and option.value in _OLD_STANDARDS and compiler.release >= 13:
        changes.append(f"raised -std={option.value} to c++17, which this toolkit's Thrust needs")
        return _Option("", "", ["-std=c++17"])
    return option


def rewrite(
    arguments: Sequence[str], compiler: Compiler, settings: Settings
) -> tuple[list[str], list[str]]:
    """Return the arguments for today's nvcc, and a line for each change."""
    changes: list[str] = []
    options = [_modernise(o, compiler, settings.include, changes) for o in _parse(arguments)]
    if compiler.architectures:
        options = _replace_architectures(options, compiler, settings.gpus, changes)
    header = os.path.join(settings.include, "THC", "thx_removed_cuda.h")
    changes.append("defined the calls that CUDA has removed (__shfl, cudaThreadSynchronize, ...)")
    return ["-include", header, *(word for option in options for word in option.words)], changes


def _inspect(nvcc: str) -> Compiler:
    def ask(option: str) -> str:
        return subprocess.run([nvcc, option], capture_output=True, text=True, check=False).stdout

    release = re.search(r"release (\d+)", ask("--version"))
    architectures = sorted(_architectures(ask("--list-gpu-arch")))
    return Compiler(int(release[1]) if release else 0, architectures)


def main(settings_path: str, nvcc: str, *arguments: str) -> None:
    os.environ.pop(WRAPPER_VARIABLE, None)
    command = list(arguments)
    if command and not any(_QUERIES.fullmatch(word) for word in command):
        with open(settings_path, encoding="utf-8") as file:
            settings = Settings(*json.load(file))
        command, changes = rewrite(command, _inspect(nvcc), settings)
        with open(settings.log, "a", encoding="utf-8") as log:
            log.write("".join(f"nvcc: {change}\n" for change in changes))
    os.execv(nvcc, [nvcc, *command])


if __name__ == "__main__":
    main(*sys.argv[1:])
