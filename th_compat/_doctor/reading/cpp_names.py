"""The headers and names that a C++ extension can use: th_compat's, and the installed torch's."""

from __future__ import annotations

import functools
import itertools
import re
from importlib.util import find_spec
from pathlib import Path

from th_compat._build.cpp.flags import header_dirs
from th_compat._doctor.reading import th_names

# The headers that declare what is in the namespaces at and c10. ATen/ops/ repeats ATen/*.h.
_ATEN_HEADERS = (
    *(
        "ATen/*.h",
        "ATen/ops/from_blob.h",
        "ATen/core/**/*.h",
        "ATen/cud*/**/*.*",
        "ATen/cpu/**/*.h",
    ),
    *("ATen/detail/*.h", "ATen/native/**/*.*", "c10/**/*.h", "torch/headeronly/**/*.h"),
)


def _our_headers() -> list[Path]:
    """With those of torch.utils.ffi's that they include."""
    own = sorted(Path(header_dirs()[0]).rglob("*.*h"))
    includes = ((each, re.findall(r'#include "(\.\./\.\./TH.*)"', _text(each))) for each in own)
    return [*own, *(header.parent / name for header, names in includes for name in names)]


def _text(header: Path) -> str:
    return header.read_text("utf-8", "replace")


def torch_include() -> Path | None:
    """Return the folder of torch's headers, without the seconds that importing it takes."""
    torch = find_spec("torch")
    return Path(torch.origin).with_name("include") if torch and torch.origin else None


def torch_has_cuda() -> bool:
    return has_header("c10/cuda/impl/cuda_cmake_macros.h")


def has_header(name: str) -> bool:
    folders = [*map(Path, header_dirs())]
    if include := torch_include():
        folders += [include, include / "torch/csrc/api/include"]
    return any((folder / name).is_file() for folder in folders)


def _blas_names(header: str, macro: str, spelling: str) -> set[str]:
    """A macro in `header` pastes each of these names together from a type and a routine."""
    text = _text(Path(header_dirs()[0], header))
    types = re.findall(rf"(?m)^{macro}_ROUTINES\((\w+),", text)
    routines = re.findall(rf"(?m)^ +{macro}\(\w+, T, (\w+)\)", text)
    return {spelling.format(*parts) for parts in itertools.product(types, routines)}


@functools.cache
def th_provided() -> frozenset[str]:
    return frozenset().union(
        th_names.names_in(_our_headers()),
        _blas_names("TH/THBlas.h", "THX_CPU_BLAS", "TH{}Blas_{}"),
        _blas_names("THC/THCBlas.h", "THX_CUDA_BLAS", "THCudaBlas_{}{}"),
    )


@functools.cache
def aten_words(include: Path) -> frozenset[str]:
    """Return every word in ATen's headers and ours. A name that is not among them is gone."""
    headers = [*_our_headers(), *(each for kind in _ATEN_HEADERS for each in include.glob(kind))]
    return frozenset(word for header in headers for word in re.findall(r"\w+", _text(header)))
