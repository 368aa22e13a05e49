"""The TH and THC names that th_compat provides, read from its installed headers."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from th_compat._build import c_text
from th_compat._paths import get_include, include_dirs
from th_compat._prototypes import prototypes

# THFloatTensor_add, THError and TH_CONCAT_2, or THTensor_(add); but not THREADS or THRESH_low.
NAME = re.compile(r"\b(?:(TH[A-Z]+[a-z]\w*_)\s*\(\s*(\w+)\s*\)|TH(?:[A-Z]+[a-z]|C?_|NN_)\w*)")
_TYPED = re.compile(
    r"TH(Cuda)?(?:Byte|Char|Short|Int|Long|Float|Double|Half|Bool|BFloat16|Complex\w+?)?"
    r"(Tensor|Storage|Blas|Vector|Lapack)_(\w+)"
)


def spelling(match: re.Match[str]) -> str:
    return f"{match[1]}({match[2]})" if match[1] else match[0]


def generic_form(name: str) -> str:
    """Return THTensor_(add) for THFloatTensor_add, and any other name as it is."""
    typed = _TYPED.fullmatch(name)
    return f"TH{'C' if typed[1] else ''}{typed[2]}_({typed[3]})" if typed else name


def names_in(headers: Iterable[Path]) -> set[str]:
    names: set[str] = set()
    for header in headers:
        code = c_text.code(header.read_text(encoding="utf-8"))
        names.update(map(spelling, NAME.finditer(code)), re.findall(r"#\s*define\s+(\w+)", code))
    return names


@functools.cache
def provided() -> frozenset[str]:
    names = set(prototypes())
    names.update([name.partition("_")[0] for name in names], [*map(generic_form, names)])
    for pattern in ("*.h", "TH*/**/*.*"):
        names |= names_in(Path(get_include()).glob(pattern))
    return frozenset(names)


def has_header(name: str) -> bool:
    return any(Path(folder, name).is_file() for folder in include_dirs())
