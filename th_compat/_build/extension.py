"""`create_extension`: from headers and sources to a package that loads a cffi module."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from cffi import FFI, CDefError, VerificationError

from th_compat._build import build_ext, options
from th_compat._build.declarations import declare
from th_compat._build.headers import join_headers
from th_compat._build.options import PathName
from th_compat._build.trampoline import guarded_source, type_declarations

_LOADER = """\
# Written by create_extension, which replaces this file at every build.
from th_compat.ffi import _load_extension

_load_extension(globals(), "{module}")
"""


class Extension(FFI):
    """A `cffi.FFI` that can also build its module in place."""

    def __init__(self, output: Path, verbose: bool) -> None:
        super().__init__()
        self._output = output
        self._verbose = verbose

    def build(self) -> None:
        """Compile the module and put it beside its loader, or raise `cffi.VerificationError`."""
        with tempfile.TemporaryDirectory(prefix="th_compat-") as folder:
            _replace(self._output, self.compile(tmpdir=folder, verbose=self._verbose))
        # Python would prefer a tagged module from an earlier `setup.py develop` to the new one.
        for suffix in EXTENSION_SUFFIXES:
            if suffix != self._output.suffix:
                self._output.with_suffix(suffix).unlink(missing_ok=True)


def _replace(destination: Path, source: str) -> None:
    """Swap in a new file: writing into the old one would crash processes that have it loaded."""
    with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        os.replace(shutil.copy(source, folder), destination)


def _split_name(name: str) -> list[str]:
    if not isinstance(name, str):
        raise TypeError(f"name must be a str, not {type(name).__name__}")
    if not re.fullmatch(r"\.*([^./\\\0]+\.)*[A-Za-z0-9_]+", name):
        raise ValueError(f"name must be a dotted module name such as '_ext.my_lib', not {name!r}")
    return name.lstrip(".").split(".")  # torch's manual had '.ext.my_lib' as its example


def _guards(ffi: FFI, headers: list[Path]) -> str:
    try:
        return guarded_source(ffi)
    except VerificationError as error:  # a prototype has a type that C gives no way to name
        raise CDefError(f"{', '.join(map(str, headers))}: {error}") from None


def _write_package(base: Path, parts: list[str], module: str) -> None:
    folder = base
    for part in parts:
        folder /= part
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "__init__.py").exists():
            (folder / "__init__.py").touch()
    (folder / "__init__.py").write_text(_LOADER.format(module=module), encoding="ascii")


def create_extension(
    name: str,
    headers: PathName | Iterable[PathName],
    sources: PathName | Iterable[PathName],
    verbose: bool = True,
    with_cuda: bool = False,
    package: bool = False,
    relative_to: PathName = ".",
    **kwargs: Any,
) -> Extension:
    """Write the package `name`, and return the `cffi.FFI` whose `build()` compiles its module.

    The package gets a function for each prototype in `headers`, which `sources` implement. Paths
    start from the folder that holds `relative_to`, which is usually `__file__`. Set `with_cuda`
    for code that uses THC, and `package` when the result goes to setuptools as `cffi_modules`.
    Other keywords go to `FFI.set_source`: `define_macros`, `include_dirs`, `extra_objects`...

    Raises `cffi.CDefError`, and writes nothing, if a header cannot be understood.
    """
    parts = _split_name(name)
    module = f"_{parts[-1]}"
    base = Path(os.path.abspath(os.path.dirname(relative_to)))
    header_paths = [base / header for header in options.as_list(headers)]
    keywords = options.keywords(base, header_paths, sources, with_cuda, kwargs)
    text = options.preamble(with_cuda) + join_headers(header_paths)

    ffi = Extension(base.joinpath(*parts, f"{module}.so"), verbose)
    ffi.cdef(type_declarations())
    declare(ffi, text, keywords, options.library_includes(with_cuda))
    source = text + options.definitions(with_cuda) + _guards(ffi, header_paths)
    ffi.set_source(".".join([*parts, module]) if package else module, source, **keywords)

    build_ext.install()
    _write_package(base, parts, module)
    return ffi
