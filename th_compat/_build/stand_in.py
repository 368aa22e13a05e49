"""Runs today's compiler in place of one that is gone, such as /usr/local/cuda-8.0/bin/nvcc.

Under `th-compat exec` it runs as `python -I -S stand_in.py LOG GONE ARGUMENT...`, so it uses the
standard library alone.
"""

from __future__ import annotations

import os
import re
import shutil
import sys

# Each compiler, with the one that takes its place if no version of it is installed.
FALLBACKS = {
    "nvcc": "nvcc",
    **dict.fromkeys(["cc", "gcc", "clang"], "cc"),
    **dict.fromkeys(["c++", "g++", "clang++"], "c++"),
}
_OLD_VERSIONS = [*(f"{major}.{minor}" for major in (3, 4) for minor in range(10)), "5.0", "6.0"]
OLD_NAMES = [
    f"{name}-{version}"
    for name in ("gcc", "g++", "clang", "clang++")
    for version in [*_OLD_VERSIONS, *range(5, 10)]
]
FOLDER = "th-compat-stand-ins"  # the last on PATH; it holds a program for each of OLD_NAMES


def find(gone: str, search_path: str | None = None) -> str | None:
    """Return the installed compiler that is closest to the name or path `gone`."""
    name = os.path.basename(gone)
    plain = re.sub(r"-[\d.]+$", "", name)
    if plain not in FALLBACKS:
        return None
    found = (shutil.which(each, path=search_path) for each in (name, plain, FALLBACKS[plain]))
    return next((path for path in found if path and FOLDER not in path), None)


def main(log: str, gone: str, *arguments: str) -> None:
    folder, name = os.path.split(gone)
    compiler = find(gone)
    if compiler is None:
        sys.exit(f"th-compat exec: {gone} was not found, nor was a compiler to take its place")
    # Some programs look for a command by trying to run it in each folder of PATH.
    is_on_path = folder in os.get_exec_path() or FOLDER in folder
    if not is_on_path or os.path.basename(compiler) != name:
        with open(log, "a", encoding="utf-8", errors="replace") as file:
            file.write(
                f"ran {compiler} in place of {name if is_on_path else gone}, which is gone\n"
            )
    os.execv(compiler, [compiler, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
