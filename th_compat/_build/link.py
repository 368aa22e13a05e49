"""Links an extension with what its objects need, and checks that nothing is left missing.

Torch 0.4 had put TH, CUDA, OpenMP and the C++ runtime in the global namespace, so build scripts
name none of them.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from th_compat._build import cuda_toolkit
from th_compat._paths import library_path

_TORCH_LIBRARY = r"(?:TH|THC|THNN|THCUNN|THS|THCS|ATen|ATen_cpu|ATen_cuda|caffe2|caffe2_gpu)"
_RUNTIMES = {
    "-lstdc++": r"_Z|__cxa_(?!finalize|atexit)|__gxx_",
    "-l:libgomp.so.1": r"GOMP_",
    "-fopenmp": r"__kmpc_|omp_",
}
_UNRESOLVED = re.compile(
    r"undefined symbol: ([^\s,]+)|Error relocating .*: (\S+): symbol not found"
)


def _output(*command: str, **environment: str) -> str:
    """Run a tool that only informs the build, which can go on without it."""
    if shutil.which(command[0]) is None:
        return ""
    return subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "LC_ALL": "C", **environment},
        errors="replace",
        check=False,
    ).stdout


def _symbols(paths: Iterable[str], kinds: str) -> set[str]:
    files = [os.path.abspath(path) for path in paths if os.path.exists(path)]
    listing = _output("nm", "-Pg", *files) if files else ""
    return set(re.findall(rf"^([^\s@]+)\S* [{kinds}]\b", listing, re.MULTILINE))


def _needed(paths: Iterable[str]) -> set[str]:
    return _symbols(paths, "U")


def _defined(paths: Iterable[str]) -> set[str]:
    return _symbols(paths, "BDRT")


def _is_cuda_object(path: str) -> bool:
    if os.path.exists(path):
        return "__cudaRegisterFatBinary" in _needed([path])
    # One that was never built can only be known by its name, or by its source.
    file = Path(path)
    source = file.with_name(file.name.partition(".")[0] + ".cu")
    return source.exists() or re.search(r"(?i)\.cu\.|cuda|gpu|kernel", file.name) is not None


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

    def repair(self, with_cuda: bool) -> None:
        self._drop_torch_libraries()
        self.objects = [path for path in self.objects if not cuda_toolkit.is_archive(path)]
        if not with_cuda:
            self._drop_cuda_objects()
        needed = _needed(self.objects) - _defined(self.objects)
        for flag, pattern in _RUNTIMES.items():
            if any(re.match(pattern, symbol) for symbol in needed):
                self.flags.append(flag)
        self._add_cuda_libraries(needed)
        # Or a function named `step` or `error` would lose to the C library's of that name.
        self.flags.append("-Wl,-Bsymbolic-functions")

    def _drop_torch_libraries(self) -> None:
        """libTH.so, which is always linked, takes the place of them all."""
        self.objects = [path for path in self.objects if not _is_torch_library(path)]
        self.flags = [flag for flag in self.flags if not _is_torch_library(flag)]
        self.libraries = [name for name in self.libraries if not _is_torch_library(f"-l{name}")]

    def _drop_cuda_objects(self) -> None:
        """Scripts list their kernels even for a CPU build, in which nothing calls them."""
        cuda = [path for path in self.objects if _is_cuda_object(path)]
        called = _needed(path for path in self.objects if path not in cuda)
        if not called & _defined(cuda):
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


class Unresolved(NamedTuple):
    """The names that a module uses, and that neither its libraries nor Python define."""

    th_names: list[str]
    others: list[str]

    def warning(self, module: str) -> str:
        return (
            f"{os.path.basename(module)} will not import unless another library defines: "
            + ", ".join(self.others)
        )

    def error(self, with_cuda: bool) -> str:
        names = ", ".join(self.th_names)
        hint = " CUDA code needs with_cuda=True." if "THC" in names and not with_cuda else ""
        return (
            f"the extension uses TH functions that th_compat does not provide: {names}.{hint} "
            "`th-compat doctor .` shows where."
        )


def find_unresolved(module: str, folders: list[str]) -> Unresolved:
    search = [os.path.dirname(library_path()), *folders, os.environ.get("LD_LIBRARY_PATH", "")]
    report = _output(
        "ldd", "-r", os.path.abspath(module), LD_LIBRARY_PATH=os.pathsep.join(filter(None, search))
    )
    found = {glibc or musl for glibc, musl in _UNRESOLVED.findall(report)}
    names = sorted(name for name in found if not re.match("_?Py", name))
    if any(name.startswith("_Z") for name in names):
        names = _output("c++filt", *names).splitlines() or names
    th_names = [name for name in names if re.match(r"TH[A-Z_]", name)]
    return Unresolved(th_names, [name for name in names if name not in th_names])
