"""`th-compat exec`: the command itself, and what it does to nvcc's arguments."""

import os
import signal
import subprocess
import sys

import pytest
from support.cuda import needs_nvcc, th_compat_exec

from th_compat._build import cuda_toolkit
from th_compat._build.nvcc import Compiler, Settings, rewrite

CUDA_12 = Compiler(12, [50, 52, 60, 61, 70, 75, 80, 86, 90])
CUDA_13 = Compiler(13, [75, 80, 86, 89, 90, 100, 120])


def target(number):
    return f"-gencode=arch=compute_{number},code=[sm_{number},compute_{number}]"


def rewritten(line, compiler=CUDA_13, gpus=()):
    arguments, _ = rewrite(line.split(), compiler, Settings("/ours", list(gpus), ""))
    assert arguments[:2] == ["-include", "/ours/THC/thx_removed_cuda.h"]
    return " ".join(arguments[2:])


@pytest.mark.parametrize(
    "old",
    [
        "-arch=sm_52",
        "-arch sm_35",
        "--gpu-architecture=compute_30",
        "--gpu-architecture compute_50 --gpu-code sm_50,sm_52",
        "-arch=compute_61 -code=sm_80",
        "-gencode arch=compute_30,code=sm_30 -gencode arch=compute_70,code=sm_70",
        '-gencode=arch=compute_30,code="sm_30,compute_30"',
        "--generate-code=arch=compute_61,code=[sm_61,compute_61] -arch=sm_61",
    ],
)
def test_dropped_architectures_give_way_to_the_oldest_one_left(old):
    assert rewritten(f"-c {old} a.cu") == f"-c a.cu {target(75)}"


@pytest.mark.parametrize(
    ("gpus", "targets"),
    [([86], [86]), ([90, 80, 90], [80, 90]), ([87], [86]), ([130], [120]), ([61], [75])],
)
def test_the_target_is_the_nearest_that_each_gpu_can_run(gpus, targets):
    assert rewritten("-arch=sm_52", gpus=gpus) == " ".join(map(target, targets))


def test_architectures_that_nvcc_still_has_are_kept():
    line = "-gencode arch=compute_35,code=sm_35 -gencode arch=compute_52,code=sm_52"
    assert rewritten(line, CUDA_12) == f"-gencode arch=compute_52,code=sm_52 {target(50)}"


def test_a_kept_architecture_that_the_gpu_cannot_run_is_joined_by_its_own():
    line = "-gencode arch=compute_61,code=sm_61"
    assert rewritten(line, CUDA_12, gpus=[86]) == f"{line} {target(86)}"


@pytest.mark.parametrize(
    "line",
    [
        "-c a.cu",
        "-arch=sm_86",
        "-arch=native",
        "-arch=sm_200",
        "-Xptxas -arch=sm_52 --compiler-options -std=c++11",
        "-o sm_52.o -I/my/lib/include -Ipytorch/lib/include",
        "-std=c++20",
        "a.cu -arch",
    ],
)
def test_everything_else_is_left_alone(line):
    assert rewritten(line, gpus=[86]) == line


def test_an_nvcc_that_cannot_list_architectures_keeps_them():
    assert rewritten("-arch=sm_35 -std=c++11", Compiler(9, [])) == "-arch=sm_35 -std=c++11"


def test_a_mode_with_one_output_gets_one_architecture():
    assert rewritten("-cubin -arch=sm_52", gpus=[80, 90]) == "-cubin -arch=sm_80"


def test_the_old_include_folders_become_ours_in_place():
    line = "-I/x/torch/lib/include -I /x/torch//lib/include/THC/ -Isrc"
    assert rewritten(line) == "-I/ours/ -I/ours/THC -Isrc"


@pytest.mark.parametrize("old", ["-std=c++11", "-std c++11", "--std c++14"])
def test_the_standard_is_raised_only_for_cuda_13(old):
    assert rewritten(old) == "-std=c++17"
    assert rewritten(old, CUDA_12) == old


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["true"], 0),
        (["--", "sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -KILL $$"], 128 + signal.SIGKILL),
        (["./no-such-command"], 127),
        ([], 2),
    ],
)
def test_the_exit_status_is_passed_on(command, status):
    assert th_compat_exec(*command).returncode == status


def test_arguments_and_streams_reach_a_script_with_no_shebang(tmp_path):
    script = tmp_path / "my script"
    script.write_text('cat; printf "%s|" "$@"\n')
    script.chmod(0o755)
    result = th_compat_exec(script, "--help", "a b", "$HOME;", input="in:")
    assert result.stdout == "in:--help|a b|$HOME;|"


def test_termination_reaches_the_command():
    script = "import time; print(flush=True); time.sleep(60)"
    command = [sys.executable, "-m", "th_compat", "exec", sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM


def test_a_missing_c_compiler_is_reported(tmp_path):
    result = th_compat_exec("/bin/true", env={**os.environ, "PATH": str(tmp_path)})
    assert result.returncode == 125
    assert "needs cc" in result.stderr


def test_the_host_compiler_finds_our_headers_and_library(tmp_path):
    (tmp_path / "a.c").write_text(
        "#include <TH.h>\nint main(void) { THFloatTensor_free(THFloatTensor_new()); }\n"
    )
    scratch = tmp_path / "temporary files"
    scratch.mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    command = ["cc", "-I/gone/torch/lib/include/TH", "a.c", "-lTH"]
    result = th_compat_exec(*command, cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert "LD_PRELOAD" not in result.stderr
    assert list(scratch.iterdir()) == []


OLD_KERNEL = """
#include <cuda_fp16.h>
#include <cuda/std/functional>  // it has a type named __any
__device__ double2 __shfl_down(double2 v, unsigned lane) {
  return make_double2(__shfl_down(v.x, lane), __shfl_down(v.y, lane));
}
__global__ void old(float *x, double2 *y, half *z) {
  *x = __shfl(*x, 0) + __shfl_up(*x, 1) + __shfl_xor(*x, 2, 16) + __shfl_down((short)*x, 4);
  *y = __shfl_down(*y, 1);
  *z = __shfl_xor(*z, 1);
  x[1] = __ballot(*x > 0) + __any(*x > 1) + __all(*x > 2);
}
void finish() { cudaThreadSynchronize(); cudaThreadExit(); }
"""


@needs_nvcc
def test_an_old_script_compiles_with_nvcc_called_by_its_full_path(tmp_path):
    files = {
        "old.cu": OLD_KERNEL,
        "make.sh": "$CUDA_HOME/bin/nvcc -c old.cu -gencode arch=compute_20,code=sm_20\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = th_compat_exec("bash", "make.sh", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "replaced sm_20, which this nvcc has dropped" in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {*files, "old.o"}
    assert all((tmp_path / name).read_text() == text for name, text in files.items())


@needs_nvcc
def test_the_toolkit_keeps_its_place_before_a_header_of_the_same_name(tmp_path):
    (tmp_path / "cuda.h").write_text("#error the project's own cuda.h\n")
    (tmp_path / "a.c").write_text("#include <cuda.h>\n")
    folder = cuda_toolkit.include_dirs()[:1]
    result = th_compat_exec(
        "cc", *(f"-I{path}" for path in [*folder, "."]), "-c", "a.c", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr


FAKE_DRIVER = """
#include <cuda.h>
CUresult cuInit(unsigned flags) { return flags; }
CUresult cuDeviceGetCount(int *count) { *count = 1; return 0; }
CUresult cuDeviceGet(int *device, int index) { *device = 40 + index; return 0; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, int device) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 0;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = 6;
  return device != 40;
}
"""


@needs_nvcc
def test_the_architecture_comes_from_the_driver(tmp_path):
    (tmp_path / "driver.c").write_text(FAKE_DRIVER)
    built = th_compat_exec("cc", "-shared", "-fPIC", "driver.c", "-olibcuda.so.1", cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    (tmp_path / "a.cu").write_text("__global__ void nothing() {}\n")
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    result = th_compat_exec("nvcc", "-ptx", "-arch=sm_20", "a.cu", cwd=tmp_path, env=environment)
    assert "by sm_86 (this machine's GPU)" in result.stderr
    assert ".target sm_86" in (tmp_path / "a.ptx").read_text()


@needs_nvcc
def test_questions_to_nvcc_are_answered_as_without_us():
    plain = subprocess.run(["nvcc", "--version"], capture_output=True, text=True, check=True)
    result = th_compat_exec("nvcc", "--version")
    assert result.stdout == plain.stdout
    assert "nvcc:" not in result.stderr
