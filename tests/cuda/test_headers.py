"""THC's headers from C, C++ and nvcc. The programs check their own values."""

import subprocess
from pathlib import Path

import pytest
from support.cuda import needs_nvcc

from th_compat._build import cuda_toolkit
from th_compat._paths import include_dirs, installed_path

PROGRAMS = Path(__file__).with_name("programs")
STRICT = ["-Wall", "-Werror"]


def build_and_run(folder, *command):
    library = installed_path("lib")
    flags = [*(f"-I{path}" for path in (PROGRAMS, *include_dirs())), f"-L{library}", "-lTH"]
    subprocess.run([*command, *flags, "-Xlinker", f"-rpath={library}"], cwd=folder, check=True)
    result = subprocess.run([folder / "a.out"], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stderr


def toolkit_flags():
    return [f"-isystem{path}" for path in cuda_toolkit.include_dirs()]


@pytest.mark.parametrize("with_toolkit", [False, pytest.param(True, marks=needs_nvcc)])
@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++11 -xc++"])
def test_generic_code(compiler, with_toolkit, tmp_path):
    cuda = ["-DTHX_WITHOUT_CUDA"]
    if with_toolkit:
        runtime = cuda_toolkit.find_library("cudart")
        cuda = [*toolkit_flags(), "-xnone", runtime, f"-Wl,-rpath,{runtime.parent}"]
    errors = build_and_run(tmp_path, *compiler.split(), *STRICT, PROGRAMS / "generic_user.c", *cuda)
    assert "THCudaCheckWarn: cuda runtime error (2) : out of memory" in errors


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++11 -xc++"])
def test_the_spellings_of_both_releases(compiler, tmp_path):
    flags = [*STRICT, "-DTHX_WITHOUT_CUDA", "-funsigned-char"]
    assert not build_and_run(tmp_path, *compiler.split(), *flags, PROGRAMS / "spellings.c")


@needs_nvcc
def test_handles_are_per_device_and_on_the_current_stream(tmp_path):
    for library, header in (("cublas", "cublas_v2.h"), ("cusparse", "cusparse.h")):
        (tmp_path / header).write_text(
            f"typedef struct {library}Context *{library}Handle_t;\n"
            f"typedef int {library}Status_t;\n"
            f"int {library}Create({library}Handle_t *);\n"
            f"int {library}SetStream({library}Handle_t, cudaStream_t);\n"
        )
    assert not build_and_run(
        tmp_path, "cc", *STRICT, "-I.", *toolkit_flags(), PROGRAMS / "handles.c"
    )


@needs_nvcc
@pytest.mark.parametrize("program", ["templates.cu", "layers.cu"])
def test_the_device_templates(program, tmp_path):
    assert not build_and_run(tmp_path, "nvcc", "-DNDEBUG", PROGRAMS / program)
