"""The names that object files and modules define and need, as nm and ldd report them."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable

from cffi import VerificationError

from th_compat._paths import library_path

_PACKAGES = {"nm": "binutils", "c++filt": "binutils", "ldd": "the C library's tools (libc-bin)"}
_UNRESOLVED = re.compile(
    r"undefined symbol: ([^\s,]+)|Error relocating .*: (\S+): symbol not found"
)


def _output(tool: str, *arguments: str, **environment: str) -> str:
    try:
        return subprocess.run(
            [tool, *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "LC_ALL": "C", **environment},
            errors="replace",
        ).stdout
    except FileNotFoundError:
        message = f"{tool} was not found, and the build needs it: install {_PACKAGES[tool]}"
        raise VerificationError(message) from None


def _symbols(paths: Iterable[str], kinds: str) -> set[str]:
    files = [os.path.abspath(path) for path in paths if os.path.exists(path)]
    listing = _output("nm", "-Pg", *files) if files else ""
    return set(re.findall(rf"^([^\s@]+)\S* [{kinds}]\b", listing, re.MULTILINE))


def needed(paths: Iterable[str]) -> set[str]:
    return _symbols(paths, "U")


def defined(paths: Iterable[str]) -> set[str]:
    return _symbols(paths, "BDRT")


def unresolved(module: str, folders: Iterable[str]) -> list[str]:
    """Return the names that a module uses, and that neither its libraries nor Python define."""
    search = [os.path.dirname(library_path()), *folders, os.environ.get("LD_LIBRARY_PATH", "")]
    report = _output(
        "ldd", "-r", os.path.abspath(module), LD_LIBRARY_PATH=os.pathsep.join(filter(None, search))
    )
    found = {glibc or musl for glibc, musl in _UNRESOLVED.findall(report)}
    return sorted(name for name in found if not re.match("_?Py", name))


def c_name(symbol: str) -> str:
    """Return `f` for the symbol of a global C++ function `f`, and any other symbol as it is."""
    mangled = re.fullmatch(r"_Z(\d+)(\w+)", symbol)
    return mangled[2][: int(mangled[1])] if mangled else symbol


def readable(names: list[str]) -> list[str]:
    mangled = any(name.startswith("_Z") for name in names)
    return _output("c++filt", *names).splitlines() if mangled else names
