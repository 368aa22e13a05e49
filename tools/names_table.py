"""Writes th_compat/_old/reading/names.txt, from the real releases.

    python tools/names_table.py 0.1=SOURCE 0.2=SOURCE 0.3=PYTHON 0.3=SOURCE ... 1.13=PYTHON 2=PYTHON

A PYTHON has that release and its torchvision installed. A SOURCE is a checkout of its tag, for the
releases that have no wheel. Sources are only searched for words, so a name may seem older than it
is, but never newer.
"""

from __future__ import annotations

import importlib
import inspect
import json
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from th_compat._old.reading.names import TABLE
from th_compat._old.releases import RELEASES

HEADING = """\
# Written by tools/names_table.py. Each entry has the first and the last release, a prefix, and the
# names below it that had this span. `f(x` is the keyword x of f. What is not listed has the span
# of its prefix. An entry that starts with `from` has a class, and those that derive from it today.
"""
# These were there for longer, but only to raise an error or as something else.
CORRECTIONS = {
    "torch.tensor": ("0.4.0", "2"),
    "torch.Tensor.reinforce": ("0.1", "0.2"),
    "torch.legacy": ("0.1", "0.4"),
    "torch.utils.ffi": ("0.1", "0.4"),
    "torch.utils.serialization.load_lua": ("0.1", "0.4"),
    **{f"torch.{owner}solve": ("1.1", "1.11") for owner in ("", "Tensor.")},
    **{f"torch.{owner}lstsq": ("1.2", "1.12") for owner in ("", "Tensor.")},
    **{f"torch.{owner}eig": ("0.1", "1.12") for owner in ("", "Tensor.")},
    **{f"torch.{owner}symeig": ("0.1", "1.13") for owner in ("", "Tensor.")},
    "torch.nn.Module._backend": ("0.1", "1.2"),
    "torch.matrix_rank": ("1.0", "1.12"),
}
DEFINITION = re.compile(
    r"(?:def|class|import|as|name:|func:)\s+(\w+)|^\s*(\w+)\s*[=(]|\"(\w+)\"|^\s+- (\w+)$", re.M
)
# What programs do not use, left out to keep the table short.
INTERNAL = re.compile(
    r"\._(?!(six|dynamo)$)|\(_|_backward|\.(cudnn|miopen|mkldnn|fbgemm|native|quantized|sym)_|"
    r"(?<!index)(?<!masked)_copy\b|^torch\.\w+(Type|Base)$|\.[A-Z_\d]{5,}$|"
    r"^(torchvision\.(models|datasets|io)|torch\.(jit|cuda|distributed))\.\w+\("
)

Names = dict[str, "list[str] | None"]


def installed(python: str) -> Names:
    script = str(Path(__file__).with_name("list_names.py"))
    names: Names = json.loads(subprocess.check_output([python, script]))
    return names


def in_source(folder: Path, candidates: set[str]) -> Names:
    """The candidates that the source defines, each with the words of the files that define it."""
    words: dict[str, set[str]] = defaultdict(set)
    for part in ("torch", "tools/autograd", "aten/src/ATen"):
        for file in (folder / part).rglob("*"):
            is_source = file.suffix in (".py", ".cpp", ".cwrap", ".yaml")
            if is_source and "legacy" not in file.parts and "lib" not in file.parts:
                text = file.read_text(errors="replace")
                in_file = set(re.findall(r"\w+", text))
                for name in {file.stem, file.parent.name, *map("".join, DEFINITION.findall(text))}:
                    words[name] |= in_file
    found: Names = {}
    for name in candidates:
        last = name.rpartition(".")[2]
        if name.startswith("torchvision"):
            found[name] = None
        elif known := words.get(last) or words.get(last.removesuffix("_")):
            found[name] = sorted(known)
    return found


def read(arguments: list[str]) -> dict[str, list[Names]]:
    given = [each.split("=", 1) for each in arguments]
    found: dict[str, list[Names]] = defaultdict(list)
    for release, path in given:
        if not Path(path).is_dir():
            found[release].append(installed(path))
    real = [each for each in RELEASES if each in found]
    for release, path in given:
        if Path(path).is_dir() and release in real:  # only for the keywords of compiled functions
            names = found[release][0]
            source = in_source(Path(path), {name for name in names if names[name] is None})
            names |= {name: words for name, words in source.items() if "nn." not in name}
        elif Path(path).is_dir():
            place = RELEASES.index(release)
            before = [each for each in real if RELEASES.index(each) < place]
            beside = [*before[-1:], real[len(before)]]
            found[release] = [in_source(Path(path), {n for e in beside for n in found[e][0]})]
    return found


def keyword_span(keyword: str, entries: list[tuple[str, list[str] | None]]) -> tuple[str, str]:
    """The wheels that name the keyword, and the releases next to them that may have taken it."""
    may = [words is None or keyword in words for _, words in entries]
    sure = [n for n, (release, words) in enumerate(entries) if release >= "1" and words and may[n]]
    first, last = sure[0], sure[-1]
    while first > 0 and may[first - 1]:
        first -= 1
    while last + 1 < len(entries) and may[last + 1]:
        last += 1
    return entries[first][0], entries[last][0]


def spans(found: dict[str, list[Names]]) -> dict[str, tuple[str, str]]:
    seen: dict[str, list[tuple[str, list[str] | None]]] = defaultdict(list)
    for release in RELEASES:
        for names in found[release]:
            for name, keywords in names.items():
                seen[name].append((release, keywords))
    result = {}
    for name, entries in seen.items():
        result[name] = entries[0][0], entries[-1][0]
        wheels = [words for release, words in entries if release >= "1"]
        for keyword in {each for words in wheels for each in words or ()} - {"self", "input"}:
            if (span := keyword_span(keyword, entries)) != result[name]:
                result[f"{name}({keyword}"] = span
    return {name: span for name, span in result.items() if not INTERNAL.search(name)} | CORRECTIONS


def derived_classes() -> Iterator[str]:
    """In the torch that is installed here."""
    below = defaultdict(set)
    for module in ("torch.nn", "torch.optim", "torch.optim.lr_scheduler", "torch.utils.data"):
        for name, value in inspect.getmembers(importlib.import_module(module), inspect.isclass):
            for base in value.__mro__[1:]:
                if base.__module__.startswith("torch"):
                    below[base.__name__].add(name)
    return (" ".join(["from", base, *sorted(names)]) for base, names in sorted(below.items()))


def table(known: dict[str, tuple[str, str]]) -> str:
    groups = defaultdict(list)
    for name, span in known.items():
        prefix, _, last = name.rpartition(".")
        if "(" in name or span != known.get(prefix, (RELEASES[0], RELEASES[-1])):
            groups[prefix, RELEASES.index(span[0]), RELEASES.index(span[1])].append(last)
    entries = [
        " ".join([RELEASES[first], RELEASES[last], prefix, *sorted(names)])
        for (prefix, first, last), names in sorted(groups.items())
    ]
    entries += derived_classes()
    return HEADING + "".join(textwrap.fill(e, 100, subsequent_indent=" ") + "\n" for e in entries)


if __name__ == "__main__":
    Path(TABLE).write_text(table(spans(read(sys.argv[1:]))))
