"""Turns the keywords of `create_extension` into those of `FFI.set_source`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from th_compat._build import cuda_toolkit
from th_compat._paths import include_dirs, library_path

PathName = str | os.PathLike[str]

# The macro by which a build recognises our extensions. Its value is 1 with CUDA, and 0 without.
MARKER = "TH_COMPAT_WITH_CUDA"

# Weak, because a few extensions define it themselves.
_STATE = "static THCState thx_state;\n__attribute__((weak)) THCState *state = &thx_state;\n"


def preamble(with_cuda: bool) -> str:
    """Return the lines that come before the headers."""
    return "#include <TH/TH.h>\n" + ("#include <THC/THC.h>\n" if with_cuda else "")


def definitions(with_cuda: bool) -> str:
    """Return the globals that torch once gave to every extension."""
    return _STATE if with_cuda else ""


def library_includes(with_cuda: bool) -> list[str]:
    return include_dirs() + (cuda_toolkit.include_dirs() if with_cuda else [])


def as_list(value: PathName | Iterable[PathName] | None) -> list[str]:
    if isinstance(value, str | os.PathLike):
        return [os.fspath(value)]
    return [os.fspath(item) for item in value or ()]


def _locations(base: Path, path: str) -> list[str]:
    """Return what a relative path can mean: to `build()` it is under `base`, to setup.py not."""
    candidates = list(dict.fromkeys([os.path.normpath(base / path), os.path.abspath(path)]))
    return [candidate for candidate in candidates if os.path.exists(candidate)] or candidates[:1]


def _folders(base: Path, paths: PathName | Iterable[PathName] | None) -> list[str]:
    return [folder for path in as_list(paths) for folder in _locations(base, path)]


def _flags(base: Path, flags: str | Iterable[PathName] | None) -> list[str]:
    """Return `flags` with absolute search paths, as the build runs in a temporary folder."""
    result: list[str] = []
    for flag in as_list(flags):
        if flag[:2] in ("-I", "-L") and flag[2:]:
            result += [flag[:2] + folder for folder in _locations(base, flag[2:])]
        elif result and result[-1] in ("-I", "-L", "-isystem", "-iquote"):
            result.append(_locations(base, flag)[0])
        else:
            result.append(flag)
    return result


def keywords(
    base: Path,
    headers: list[Path],
    sources: PathName | Iterable[PathName],
    with_cuda: bool,
    given: dict[str, Any],
) -> dict[str, Any]:
    result = {key: value for key, value in given.items() if value is not None}
    # The headers are pasted into another file, and still have to find their neighbours.
    neighbours = dict.fromkeys(f"-iquote{header.parent}" for header in headers)
    result.update(
        sources=[os.path.normpath(base / source) for source in as_list(sources)],
        define_macros=[*result.get("define_macros", ()), (MARKER, str(int(bool(with_cuda))))],
        include_dirs=library_includes(with_cuda) + _folders(base, given.get("include_dirs")),
        library_dirs=_folders(base, given.get("library_dirs")),
        libraries=[name for name in as_list(given.get("libraries")) if name],
        extra_objects=[_locations(base, path)[0] for path in as_list(given.get("extra_objects"))],
        extra_compile_args=[*_flags(base, given.get("extra_compile_args")), *neighbours],
        # This records the name libTH.so and no path. The loader has the library in the process by
        # the time it is needed, wherever th_compat is installed then.
        extra_link_args=[*_flags(base, given.get("extra_link_args")), library_path()],
    )
    return result
