"""The null GPU: stand-ins for NVIDIA's libraries, on which a CUDA build of torch sees two devices.

torch then runs its real CUDA host code: the dispatch, the checks of types and devices, the caching
allocator, streams and copies. Device memory is the host's, and a kernel does nothing. The module
in site/ fills in each operator's results from the CPU's kernel.
"""

import ctypes
import importlib.util
import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
VARIABLE = "NULL_GPU"
IS_ON = VARIABLE in os.environ


def _installed(pattern):
    """A file of NVIDIA's wheels, or None."""
    found = importlib.util.find_spec("nvidia")
    folders = found.submodule_search_locations if found else []
    return next((path for folder in folders for path in sorted(Path(folder).glob(pattern))), None)


def is_possible():
    return _installed("cu[0-9]*/lib/libcudart.so.*") is not None


def _exports(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" T (\w+)", listing)) - {"_init", "_fini"}


def _build(source, name, functions, headers, folder):
    """Each of `functions` that `source` does not define reports success."""
    rest, versions = folder / "rest.c", folder / "versions"
    aliases = (f'long {each}(void) __attribute__((weak, alias("ok")));' for each in functions)
    rest.write_text("\n".join(["static long ok(void) { return 0; }", *aliases]))
    versions.write_text(f"{name} {{ global: *; }};")
    subprocess.run(
        [
            *("cc", "-O1", "-Wall", "-Werror", "-shared", "-fPIC", f"-I{HERE}"),
            *(f"-isystem{each}" for each in headers),
            *(HERE / source, rest, "-o", folder / name),
            f"-Wl,-soname,{name},--version-script={versions}",
        ],
        check=True,
    )
    return folder / name


def build(folder):
    """Build the stand-ins in `folder`, and return the environment of a process that uses them."""
    runtime = _installed("cu[0-9]*/lib/libcudart.so.*")
    headers = [runtime.parents[1] / "include", _installed("cudnn/include")]
    libraries = []
    for name in ("cudart", "cublas", "nvrtc", "cudnn"):
        real = _installed(f"cu*/lib/lib{name}.so.*")
        libraries.append(_build(f"{name}.c", real.name, _exports(real), headers, folder))
    # The driver comes with no wheel.
    declared = set(re.findall(r"\bcu[A-Z]\w+", (headers[0] / "cuda.h").read_text()))
    libraries.append(_build("driver.c", "libcuda.so.1", declared, headers, folder))
    return {
        **os.environ,
        VARIABLE: "1",
        "LD_PRELOAD": " ".join(map(str, libraries)),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(HERE / "site"), os.getenv("PYTHONPATH")])),
        "DISABLE_ADDMM_CUDA_LT": "1",  # cuBLASLt has no stand-in
        "USE_PYTORCH_KERNEL_CACHE": "0",  # or the empty kernels would be kept for a real GPU
    }


def count(name):
    """Read `waits`, `launches` or `blas_handles`."""
    return ctypes.c_long.in_dll(ctypes.CDLL(None), f"null_gpu_{name}").value
