"""Steers setuptools while it builds one of our extensions.

`build()`, `cffi_modules` and `distutils_extension()` all end in `build_ext.build_extension`, and
only there is it known which objects exist and what they need. cffi and setuptools offer no hook at
that point, so the method is wrapped. Other extensions pass through untouched.
"""

from __future__ import annotations

import copy
import functools
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from th_compat._build import symbols
from th_compat._build.compiler import compile_flags
from th_compat._build.link import Link
from th_compat._build.options import MARKER
from th_compat._build.trampoline import CATCHER

_TH_NAME = re.compile(r"TH[A-Z_]")


def _say(message: str) -> None:
    print(f"th_compat: {message}", file=sys.stderr)


class _Steering:
    """The `compile` and `link_shared_object` of a compiler, for one extension."""

    def __init__(self, compiler: Any, with_cuda: bool) -> None:
        self._compiler = compiler
        self._with_cuda = with_cuda
        self._sources: Sequence[str] = ()
        self._options: dict[str, Any] = {}
        self._preprocessor_flags: list[str] = []
        self._cxx_named_c: set[str] = set()

    def compile(self, sources: Sequence[str], **options: Any) -> list[str]:
        self._sources, self._options = sources, options
        self._preprocessor_flags = import_module("distutils.ccompiler").gen_preprocess_options(
            options["macros"], [*options["include_dirs"], *self._compiler.include_dirs]
        )
        objects = [path for source in sources for path in self._compile(source)]
        if self._cxx_named_c or self._compiler.detect_language(sources) == "c++":
            catcher = Path(options["output_dir"], f"th_compat_catcher_{Path(sources[0]).stem}.cpp")
            catcher.write_text(CATCHER, encoding="ascii")
            objects += self._compile(str(catcher))
        return objects

    def _compile(self, source: str, *c_flags: str) -> list[str]:
        given = self._options["extra_postargs"]
        if source not in self._cxx_named_c and self._compiler.detect_language([source]) != "c++":
            try:
                return self._run(source, [], compile_flags("c", [*given, *c_flags]))
            except import_module("setuptools.errors").CompileError:
                if not self._is_valid_cxx(source):
                    raise
            # Such projects were built with CC=g++.
            _say(f"{source} is C++, so the errors above do not count. It is compiled as C++")
            self._cxx_named_c.add(source)
        return self._run(source, ["-xc++"], compile_flags("c++", given))

    def _run(self, source: str, before: list[str], after: list[str]) -> list[str]:
        options = {**self._options, "extra_preargs": before, "extra_postargs": after}
        return list(self._compiler.compile([source], **options))

    def _is_valid_cxx(self, source: str) -> bool:
        flags = [*self._preprocessor_flags, *compile_flags("c++", self._options["extra_postargs"])]
        command = [*self._compiler.compiler_so, *flags, "-fsyntax-only", "-xc++", source]
        return subprocess.run(command, capture_output=True).returncode == 0

    def link(self, objects: Sequence[str], output: str, **options: Any) -> None:
        link = Link(
            objects=list(objects),
            libraries=list(options["libraries"]),
            folders=list(options["library_dirs"]),
            flags=list(options["extra_postargs"]),
        )
        link.repair(self._with_cuda, Path(self._options["output_dir"]), self._preprocessor_flags)
        missing = self._link(link, output, options)
        if missing and self._cxx_named_c:
            link.join_c_and_cxx(missing)
            missing = self._link(link, output, options)
        if missing and not any(map(_TH_NAME.match, missing)):
            # gcc 4 gave a plain `inline` function a symbol. Now it has none, and a call that the
            # compiler chooses not to inline is left dangling.
            for source in self._sources:
                self._compile(source, "-fgnu89-inline")
            link.flags.append("-Wl,--allow-multiple-definition")
            missing = self._link(link, output, options)
        self._report(output, symbols.readable(missing))

    def _link(self, link: Link, output: str, options: dict[str, Any]) -> list[str]:
        options.update(
            libraries=link.libraries, library_dirs=link.folders, extra_postargs=link.flags
        )
        Path(output).unlink(missing_ok=True)  # or setuptools may find it up to date
        self._compiler.link_shared_object(link.objects, output, **options)
        return symbols.unresolved(output, link.folders)

    def _report(self, output: str, missing: list[str]) -> None:
        if others := ", ".join(name for name in missing if not _TH_NAME.match(name)):
            # Not an error, as the program may load another library globally first.
            module = os.path.basename(output)
            _say(f"warning: {module} will not import unless another library defines: {others}")
        if names := ", ".join(filter(_TH_NAME.match, missing)):
            os.remove(output)  # or the next build would find it up to date
            hint = " CUDA code needs with_cuda=True." * ("THC" in names and not self._with_cuda)
            raise import_module("setuptools.errors").LinkError(
                f"the extension uses TH functions that th_compat does not provide: {names}.{hint} "
                "`th-compat doctor .` shows where."
            )


@functools.cache
def install() -> None:
    import_module("setuptools")  # provides distutils
    build_ext = import_module("distutils.command.build_ext").build_ext
    original = build_ext.build_extension

    @functools.wraps(original)
    def build_extension(command: Any, extension: Any) -> None:
        marks = [macro[1] for macro in extension.define_macros if macro[0] == MARKER]
        if marks:
            # Copies, since a parallel build shares both objects between extensions.
            command = copy.copy(command)
            steering = _Steering(command.compiler, with_cuda="1" in marks)
            command.compiler = copy.copy(command.compiler)
            command.compiler.compile = steering.compile
            command.compiler.link_shared_object = steering.link
        original(command, extension)

    build_ext.build_extension = build_extension
