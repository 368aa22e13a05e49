"""`th-compat doctor` on projects that use torch.utils.cpp_extension."""

import json
from pathlib import Path

import pytest
import torch

from th_compat._doctor import environment
from th_compat.cli import main

PIP = "pip install --no-build-isolation --no-deps ."
GLOBBING = """\
import glob, torch
from torch.utils.cpp_extension import CppExtension, CUDAExtension
sources, extension = glob.glob("csrc/*.cpp"), CppExtension
if torch.cuda.is_available():
    extension = CUDAExtension
    sources += glob.glob("csrc/cuda/*.cu")
setup(ext_modules=[extension("ops._C", sources)])
"""


@pytest.fixture
def doctor(tmp_path, capsys, monkeypatch):
    def examine(files, gpu=False, folder=tmp_path):
        monkeypatch.setattr(environment, "has_gpu", lambda: gpu)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        main(["doctor", "--json", str(folder)])
        return json.loads(capsys.readouterr().out)

    return examine


def blockers(report):
    found = (each for each in report["findings"] if each["blocks"])
    return {(each["file"], each["line"], each["detail"]) for each in found}


def commands(report):
    return {each["name"]: each["commands"] for each in report["extensions"]}


@pytest.mark.parametrize("project", ["old_project", "cuda_project"])
def test_what_builds_has_no_findings_about_its_names(doctor, project):
    report = doctor({}, gpu=True, folder=Path(__file__).with_name(project))
    assert report["extensions"]
    assert not [each for each in report["findings"] if each["kind"].endswith(("name", "header"))]
    assert not [each for each in report["findings"] if each["kind"] == "removed_aten"]


def test_a_script_with_both_devices(doctor):
    report = doctor({"lib/setup.py": GLOBBING, "lib/csrc/a.cpp": "", "lib/csrc/cuda/k.cu": ""})
    assert commands(report) == {
        "ops._C": {
            "cpu": [f"(cd ./lib && th-compat exec {PIP})"],
            "cuda": [f"(cd ./lib && th-compat exec --cuda {PIP})"],
        }
    }
    assert any(each["kind"] == "cpu_torch" for each in report["findings"]) == (
        not torch.version.cuda
    )


def test_it_names_what_cannot_build(doctor):
    source = """\
#include <THC/THC.h>
#include <THC/THCSortUtils.cuh>
#include <ATen/CUDAGenerator.h>
#include "own.h"
void f(const at::Type &type, at::Tensor x) {
  THCudaTensor_nElement(state, 0);  // THCudaTensor_size
  at::_th_gather(x); at::own(x); at::zeros_like(x);
  AT_CHECK(x.type().ID()); AT_OWN(1); AT_NEVER_WAS(1);
  THFloatBlas_gemm(); THCudaBlas_Dgemv(); THCudaBlas_Sgetrf();
}
"""
    files = {
        "setup.py": GLOBBING,
        "csrc/a.cpp": source,
        "csrc/own.h": "#define AT_OWN(x)\nnamespace at { void own(Tensor); }\n",
        "csrc/cuda/k.cu": "void g() { THCudaTensor_data(0, 0); }",
        "tools/unbuilt.cpp": "#include <ATen/Gone.h>",
    }
    on_cpu = {
        ("csrc/a.cpp", line, detail)
        for line, details in {
            2: "THC/THCSortUtils.cuh",
            3: "ATen/CUDAGenerator.h",
            5: "at::Type",
            6: "THCudaTensor_nElement",
            7: "at::_th_gather",
            8: "type().ID AT_NEVER_WAS",
            9: "THCudaBlas_Sgetrf",
        }.items()
        for detail in details.split()
    }
    assert blockers(doctor(files)) == on_cpu
    assert blockers(doctor(files, gpu=True)) == {
        *on_cpu,
        ("csrc/cuda/k.cu", 1, "THCudaTensor_data"),
    }


def test_a_module_that_compiles_as_it_is_imported(doctor):
    loader = "from torch.utils import cpp_extension as c\nc.load(name='abn', sources=['k.cu'])\n"
    files = {"lib/abn/__init__.py": "", "lib/abn/functions.py": loader, "lib/abn/k.cu": ""}
    report = doctor(files, gpu=True)
    command = "(cd ./lib && th-compat exec python -c 'import abn.functions')"
    assert commands(report) == {"abn": {"cuda": [command]}}


def test_a_library_that_cmake_builds_first(doctor):
    setup = (
        "from torch.utils.cpp_extension import CppExtension\n"
        "setup(ext_modules=[CppExtension('m', ['m.cpp'], libraries=['ctc'])])\n"
    )
    files = {
        "CMakeLists.txt": "ADD_LIBRARY(ctc SHARED c.cpp)",
        "py/setup.py": setup,
        "py/m.cpp": "",
    }
    assert commands(doctor(files))["m"]["cpu"] == [
        "th-compat exec sh -c 'cmake -B build && cmake --build build'",
        f"(cd ./py && th-compat exec {PIP})",
    ]


@pytest.mark.parametrize(
    "name", ['f"{module}.{name}"', '"{}.{}".format(module, name)', 'module + "." + name']
)
def test_extensions_that_a_helper_makes_have_their_names(doctor, name):
    setup = (
        "from torch.utils.cpp_extension import CppExtension\n"
        f"def make(name, module): return CppExtension(name={name}, sources=['m.cpp'])\n"
        "setup(ext_modules=[make('nms', 'ops'), make(module='ops.roi', name='align'),\n"
        "                   make(unknown, 'ops')])\n"
    )
    report = doctor({"setup.py": setup, "m.cpp": ""})
    assert set(commands(report)) == {"ops.nms", "ops.roi.align", "ops"}


def test_other_functions_called_load_are_no_extensions(doctor):
    program = "from json import load\nfrom torch.utils.cpp_extension import CUDA_HOME\nload(f)\n"
    assert not doctor({"main.py": program})["extensions"]


@pytest.mark.parametrize(
    ("wrapper", "in_place"), [("from . import op", True), ("import op", False)]
)
def test_a_module_that_is_imported_from_the_checkout_is_built_there(doctor, wrapper, in_place):
    setup = (
        "from torch.utils.cpp_extension import CppExtension\nN = 'op'\nCppExtension(N, ['m.cpp'])"
    )
    report = doctor({"fast/setup.py": setup, "fast/m.cpp": "", "fast/__init__.py": wrapper})
    [command] = commands(report)["op"]["cpu"]
    assert command.endswith("build_ext --inplace)" if in_place else f"{PIP})")


def test_sources_that_need_cudas_headers_get_no_cpu_build(doctor):
    files = {"setup.py": GLOBBING, "csrc/a.cpp": "#include <cuda_runtime.h>", "csrc/cuda/k.cu": ""}
    assert list(commands(doctor(files))["ops._C"]) == ["cuda"]
