"""The compiler's flags: where the headers are, the language standard, and the GPUs to build for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from th_compat._build.cpp import changes
from th_compat._paths import installed_path

# At the start of a flag, or among the flags that nvcc passes on to the host's compiler.
_STANDARD = re.compile(
    r"""(?:^|(?<=[\s,'"])|(?<=-Xcompiler=)|(?<=-options=))--?std=(c|gnu)\+\+(\w\w)\b"""
)
_DRAFTS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20", "2b": "23", "2c": "26"}
_OLDEST_THAT_TORCH_NAMES = "3.5"
_ANY_GPU = "7.5+PTX"  # the oldest that CUDA 13 has; later GPUs compile its PTX


def header_dirs() -> list[str]:
    """Return the folders that go in front of torch's. Both <THC/THC.h> and <THC.h> were found."""
    return [installed_path("include", "cpp_extension", *part) for part in ((), ("TH",), ("THC",))]


def state_archive() -> str:
    """Return the library that is built from state.c."""
    return installed_path("lib", "libthx_cpp_state.a")


def required_standard(torch_include: str) -> int:
    """Return the oldest C++ that this torch's headers accept, such as 17."""
    header = Path(torch_include, "ATen", "ATen.h").read_text("utf-8")
    check = re.search(r"__cplusplus < 20(\d\d)", header)
    return int(check[1]) if check else 17


def raise_standard(flags: Iterable[str], required: int) -> list[str]:
    """Return `flags` with each C++ standard that is older than `required` raised to it."""

    def raised(flag: re.Match[str]) -> str:
        year = _DRAFTS.get(flag[2], flag[2])
        if not year.isdigit() or required <= int(year) < 98:
            return flag[0]
        changes.record(f"raised {flag[0]} to C++{required}, which torch's headers need")
        return f"-std={flag[1]}++{required}"  # one dash, or torch would add a second standard

    joined: list[str] = []
    for flag in flags:
        if joined and joined[-1] in ("-std", "--std"):  # nvcc's spelling in two words
            joined[-1] += f"={flag}"
        else:
            joined.append(flag)
    return [_STANDARD.sub(raised, flag) for flag in joined]


def with_absolute_includes(flags: list[str]) -> list[str]:
    """A relative -I started from setup.py's folder, but ninja compiles in another. Add that one."""
    folders = [
        flag if before == "-I" else flag[2:]
        for before, flag in zip(["", *flags], flags, strict=False)
        if before == "-I" or flag.startswith("-I")
    ]
    relative = [each for each in folders if not os.path.isabs(each) and os.path.isdir(each)]
    for folder in relative:
        changes.record(f"also looked for -I{folder} from the folder of the setup script")
    return [*flags, *(f"-I{os.path.abspath(each)}" for each in relative)]


def architecture_list(given: str | None, has_gpu: bool) -> str | None:
    """Return a TORCH_CUDA_ARCH_LIST that torch accepts. The nvcc wrapper replaces dropped GPUs."""
    if not given:
        return given if has_gpu else _ANY_GPU
    return re.sub(r"(?<![\d.])(2\.[01]|3\.[02])(?!\d)|Fermi", _OLDEST_THAT_TORCH_NAMES, given)
