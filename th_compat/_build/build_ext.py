"""Steers setuptools while it builds one of our extensions.

`build()`, `cffi_modules` and `distutils_extension()` all end in `build_ext.build_extension`, and
only there is it known which objects exist and what they need. cffi and setuptools offer no hook at
that point, so the method is wrapped. Other extensions pass through untouched.
"""

from __future__ import annotations

import copy
import functools
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from th_compat._build.compiler import compile_flags
from th_compat._build.link import Link, Unresolved, find_unresolved
from th_compat._build.options import MARKER
from th_compat._build.trampoline import CATCHER


class _Steering:
    """The `compile` and `link_shared_object` of a compiler, for one extension."""

    def __init__(self, compiler: Any, with_cuda: bool) -> None:
        self._compiler = compiler
        self._with_cuda = with_cuda
        self._sources: Sequence[str] = ()
        self._options: dict[str, Any] = {}

    def compile(self, sources: Sequence[str], **options: Any) -> list[str]:
        if self._compiler.detect_language(sources) == "c++":
            catcher = Path(options["output_dir"], f"th_compat_catcher_{Path(sources[0]).stem}.cpp")
            catcher.parent.mkdir(parents=True, exist_ok=True)
            catcher.write_text(CATCHER, encoding="ascii")
            sources = [*sources, str(catcher)]
        self._sources, self._options = sources, options
        return self._compile()

    def _compile(self, *c_flags: str) -> list[str]:
        objects = []
        for source in self._sources:
            is_cxx = self._compiler.detect_language([source]) == "c++"
            given = [*self._options["extra_postargs"], *(() if is_cxx else c_flags)]
            flags = compile_flags("c++" if is_cxx else "c", given)
            objects += self._compiler.compile(
                [source], **{**self._options, "extra_postargs": flags}
            )
        return objects

    def link(self, objects: Sequence[str], output: str, **options: Any) -> None:
        link = Link(
            objects=list(objects),
            libraries=list(options["libraries"]),
            folders=list(options["library_dirs"]),
            flags=list(options["extra_postargs"]),
        )
        link.repair(self._with_cuda)
        missing = self._link(link, output, options)
        if missing.others and not missing.th_names:
            # gcc 4 gave a plain `inline` function a symbol. Now it has none, and a call that the
            # compiler chooses not to inline is left dangling.
            self._compile("-fgnu89-inline")
            link.flags.append("-Wl,--allow-multiple-definition")
            missing = self._link(link, output, options)
        if missing.others:
            # Not an error, as the program may load another library globally first.
            print(f"th_compat: warning: {missing.warning(output)}", file=sys.stderr)
        if missing.th_names:
            os.remove(output)  # or the next build would find it up to date
            raise import_module("setuptools.errors").LinkError(missing.error(self._with_cuda))

    def _link(self, link: Link, output: str, options: dict[str, Any]) -> Unresolved:
        options.update(
            libraries=link.libraries, library_dirs=link.folders, extra_postargs=link.flags
        )
        self._compiler.link_shared_object(link.objects, output, **options)
        return find_unresolved(output, link.folders)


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
