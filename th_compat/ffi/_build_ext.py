"""Steers setuptools while it builds one of our extensions.

`build()`, `cffi_modules` and `distutils_extension()` all end in `build_ext.build_extension`, and
only there is it known which objects exist and what they need. cffi and setuptools offer no hook at
that point, so the method is wrapped. Other extensions pass through untouched.
"""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from th_compat.ffi._compiler import compile_flags
from th_compat.ffi._link import Link, unresolved_symbols_error
from th_compat.ffi._options import MARKER


def _compile(
    compiler: Any, sources: Sequence[str], extra_postargs: Sequence[str], **options: Any
) -> list[str]:
    objects = []
    for source in sources:
        language = "c++" if compiler.detect_language([source]) == "c++" else "c"
        flags = compile_flags(language, extra_postargs)
        objects += compiler.compile([source], extra_postargs=flags, **options)
    return objects


def _link(
    compiler: Any, with_cuda: bool, objects: Sequence[str], output: str, **options: Any
) -> None:
    link = Link(
        objects=list(objects),
        libraries=list(options.pop("libraries")),
        folders=list(options.pop("library_dirs")),
        flags=list(options.pop("extra_postargs")),
    )
    link.repair(with_cuda)
    compiler.link_shared_object(
        link.objects,
        output,
        libraries=link.libraries,
        library_dirs=link.folders,
        extra_postargs=link.flags,
        **options,
    )
    if message := unresolved_symbols_error(output, link.folders, with_cuda):
        os.remove(output)  # or the next build would find it up to date
        raise import_module("setuptools.errors").LinkError(message)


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
            compiler, command = command.compiler, copy.copy(command)
            command.compiler = copy.copy(compiler)
            command.compiler.compile = functools.partial(_compile, compiler)
            command.compiler.link_shared_object = functools.partial(_link, compiler, "1" in marks)
        original(command, extension)

    build_ext.build_extension = build_extension
