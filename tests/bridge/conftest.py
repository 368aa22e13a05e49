import gc
import importlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from th_compat.ffi import count_retained, create_extension

SOURCES = Path(__file__).parent / "probe"


@pytest.fixture(scope="session")
def probe_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bridge")
    # A CPU build has no THC, and this one only passes the pointer on.
    (folder / "cuda.h").write_text("typedef struct THCudaTensor THCudaTensor;\n")
    create_extension(
        "bridge_probe",
        headers=[str(folder / "cuda.h"), str(SOURCES / "probe.h")],
        sources=[str(SOURCES / "probe.c")],
        relative_to=f"{folder}/",
        extra_compile_args=["-O0"],
        verbose=False,
    ).build()
    return folder


@pytest.fixture(scope="session")
def probe_module(probe_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(probe_folder)
        return importlib.import_module("bridge_probe")


@pytest.fixture
def probe(probe_module):
    """The extension. Each test also checks that it leaves nothing on loan to C."""
    before = count_retained()
    yield probe_module
    probe_module.release()
    if count_retained() != before:
        gc.collect()
    assert count_retained() == before


@pytest.fixture
def fresh(probe):
    """Wraps a function again, so that it has not yet given its one warning."""
    return lambda name: probe._wrap_function(getattr(probe._lib, name), probe._ffi)


@pytest.fixture
def run_script(probe_folder, tmp_path):
    """Runs a program that can import the extension, and returns the finished process."""

    def run(source, *arguments, check=True):
        script = tmp_path / "script.py"
        script.write_text(
            source.read_text() if isinstance(source, Path) else textwrap.dedent(source)
        )
        path = os.pathsep.join(filter(None, [str(probe_folder), os.environ.get("PYTHONPATH")]))
        process = subprocess.run(
            [sys.executable, script, *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": path},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not check or process.returncode == 0, process.stdout + process.stderr
        return process

    return run
