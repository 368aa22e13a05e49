"""Mends the inputs of an extension's link command.

Torch 0.4 had put TH, CUDA, OpenMP and the C++ runtime in the global namespace, so build scripts
name none of them.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from th_compat._build import cuda_objects, cuda_toolkit, symbols

_TORCH_LIBRARY = r"(?:TH|THC|THNN|THCUNN|THS|THCS|ATen|ATen_cpu|ATen_cuda|caffe2|caffe2_gpu)"
_RUNTIMES = {
    "-lstdc++": r"_Z|__cxa_(?!finalize|atexit)|__gxx_",
    "-l:libgomp.so.1": r"GOMP_",
    "-fopenmp": r"__kmpc_|omp_",
}


def _library_name(name: str) -> str:
    """Where CMake once listed a library, it may now list a target, which old scripts pass on."""
    return "pthread" if name == "Threads::Threads" else name.removeprefix("CUDA::")


def _is_torch_library(argument: str) -> bool:
    name = os.path.basename(argument)
    pattern = rf"-l{_TORCH_LIBRARY}|lib{_TORCH_LIBRARY}\.so[.\d]*"
    return re.fullmatch(pattern, name) is not None and not os.path.exists(argument)


@dataclass
class Link:
    """The inputs of one link command."""

    objects: list[str]
    libraries: list[str]
    folders: list[str]
    flags: list[str]

    def repair(self, with_cuda: bool, scratch: Path, preprocessor_flags: Sequence[str]) -> None:
        self.libraries = [_library_name(name) for name in self.libraries]
        self._drop_torch_libraries()
        self.objects = [path for path in self.objects if not cuda_toolkit.is_archive(path)]
        if not with_cuda:
            self._drop_cuda_objects()
        runtime = cuda_toolkit.find_library("cudart")
        for index, path in enumerate(self.objects):
            if runtime and cuda_objects.is_stale(path, runtime):
                output = scratch / f"th_compat_rebuilt_{index}.o"
                self.objects[index] = cuda_objects.rebuild(path, output, preprocessor_flags)
        needed = symbols.needed(self.objects) - symbols.defined(self.objects)
        for flag, pattern in _RUNTIMES.items():
            if any(re.match(pattern, symbol) for symbol in needed):
                self.flags.append(flag)
        self._add_cuda_libraries(needed)
        # Or a function named `step` or `error` would lose to the C library's of that name.
        self.flags.append("-Wl,-Bsymbolic-functions")

    def join_c_and_cxx(self, missing: Iterable[str]) -> None:
        """Point each missing function at its definition, which the other language has renamed."""
        definitions = symbols.defined(self.objects)
        for name in missing:
            found = [each for each in definitions if symbols.c_name(each) == symbols.c_name(name)]
            if len(found) == 1 and symbols.c_name(name) in (name, found[0]):
                self.flags.append(f"-Wl,--defsym,{name}={found[0]}")

    def _drop_torch_libraries(self) -> None:
        """libTH.so, which is always linked, takes the place of them all."""
        self.objects = [path for path in self.objects if not _is_torch_library(path)]
        self.flags = [flag for flag in self.flags if not _is_torch_library(flag)]
        self.libraries = [name for name in self.libraries if not _is_torch_library(f"-l{name}")]

    def _drop_cuda_objects(self) -> None:
        """Scripts list their kernels even for a CPU build, in which nothing calls them."""
        cuda = [path for path in self.objects if cuda_objects.is_cuda(path)]
        called = symbols.needed(path for path in self.objects if path not in cuda)
        if not called & symbols.defined(cuda):
            for path in cuda:
                print(f"th_compat: {path} is left out, as with_cuda is false", file=sys.stderr)
                self.objects.remove(path)

    def _add_cuda_libraries(self, needed: set[str]) -> None:
        for name in dict.fromkeys([*self.libraries, *cuda_toolkit.libraries_for(needed)]):
            if path := cuda_toolkit.find_library(name):
                # By path, as NVIDIA's wheels have no libNAME.so for -l to find.
                self.libraries = [other for other in self.libraries if other != name]
                self.flags += [str(path), "-Xlinker", "-rpath", "-Xlinker", str(path.parent)]
            elif name not in self.libraries:
                self.libraries.append(name)
