"""Finds CUDA's headers and libraries: in a toolkit, a conda environment or NVIDIA's wheels."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from cffi import VerificationError

# Each library, with the start of the names that it defines.
LIBRARIES = {
    "cudart": r"(__)?cuda[A-Z]",
    "cublas": r"cublas(?!Lt)[A-Z]",
    "cusparse": r"cusparse[A-Z]",
    "cufft": r"cufft[A-Z]",
    "curand": r"curand[A-Z]",
    "cusolver": r"cusolver[A-Z]",
    "cudnn": r"cudnn[A-Z]",
    "nvrtc": r"nvrtc[A-Z]",
    "cuda": r"cu[A-Z]",
}


def _wheel_roots() -> list[Path]:
    return [root for entry in sys.path for root in sorted(Path(entry).absolute().glob("nvidia/*/"))]


def _candidates() -> Iterator[Path]:
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        if os.environ.get(variable):
            yield Path(os.environ[variable]).absolute()
    for folder in os.get_exec_path():  # every nvcc, as the first may be a wrapper
        if nvcc := shutil.which("nvcc", path=folder):
            yield Path(nvcc).resolve().parent.parent
    yield from (Path("/usr/local/cuda"), Path("/opt/cuda"), Path(sys.prefix), *_wheel_roots())


def find_root() -> Path | None:
    """Return the folder whose include/ holds the CUDA runtime's headers."""
    for candidate in _candidates():
        for root in (candidate, candidate / "targets" / f"{platform.machine()}-linux"):
            if (root / "include" / "cuda_runtime.h").is_file():
                return root
    return None


def _roots() -> list[Path]:
    """The toolkit, then the wheels, which may add the cuBLAS or cuFFT that it lacks."""
    root = find_root()
    return list(dict.fromkeys([root, *_wheel_roots()])) if root else []


def include_dirs() -> list[str]:
    roots = _roots()
    if not roots:
        raise VerificationError(
            "with_cuda=True needs the CUDA toolkit, and its cuda_runtime.h was not found: put nvcc "
            "on PATH, or set CUDA_HOME"
        )
    folders = [root / "include" for root in roots if (root / "include").is_dir()]
    # Naming the system's own folder would reorder the compiler's search.
    return [str(folder) for folder in folders if folder != Path("/usr/include")]


def libraries_for(symbols: Iterable[str]) -> list[str]:
    """Return the names of the CUDA libraries that define `symbols`."""
    listing = "\n".join(symbols)
    return [name for name, start in LIBRARIES.items() if re.search(f"(?m)^{start}", listing)]


def find_library(name: str) -> Path | None:
    """Return the shared CUDA library that `-lNAME` means, if it is one and is installed."""
    if name not in LIBRARIES:
        return None
    for root in _roots():
        for folder in ("lib64", "lib"):
            if found := sorted((root / folder).glob(f"lib{name}.so*")):
                return found[0]
    return None


def is_archive(path: str) -> bool:
    """Tell a static library of the toolkit. Some scripts list them all, and several conflict."""
    file = Path(path)
    return (
        file.suffix == ".a"
        and file.name != "libcudadevrt.a"  # has no shared form
        and (file.parent / "libcudart_static.a").exists()
    )
