"""The build commands that the doctor gives, for each way in which repositories build kernels."""

import os
import re
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.cuda import needs_nvcc
from support.old_project import Project

from th_compat._doctor import report, repository

BUILD = """\
import torch
from torch.utils.ffi import create_extension
sources, objects = ["src/lib.c"], []
if torch.cuda.is_available():
    objects += ["src/kernel.cu.o"]
create_extension("_ext.lib", "src/lib.h", sources, with_cuda=bool(objects), relative_to=__file__,
                 extra_objects=objects).build()
"""
NVCC = "nvcc -c -o kernel.cu.o kernel.cu -Xcompiler -fPIC -DN=7"
WHOLE = f"cd src\n{NVCC} -arch=sm_35\ncd ..\npython build.py\n"
PYTHON = "op: python build.py"
COPIED = [f"op/src: {NVCC}", PYTHON]
CMAKE = "sh -c 'cmake -B build && cmake --build build'"
PIP = "pip install --no-build-isolation --no-deps ."

CASES = {
    "own script": ({"op/make.sh": WHOLE}, ["op: bash make.sh"]),
    "crlf": ({"op/make.sh": "\ufeff" + WHOLE.replace("\n", "\r\n")}, ["op: bash make.sh"]),
    "nearest script": ({"op/make.sh": WHOLE, "all.sh": f"cd op\n{WHOLE}"}, ["op: bash make.sh"]),
    "nearest script makes another object": (
        {"op/make.sh": WHOLE.replace("kernel.cu.o", "old.o"), "all.sh": f"cd op\n{WHOLE}"},
        ["bash all.sh"],
    ),
    "script of another extension": (
        {"all.sh": f"cd other\n{WHOLE}", "other/src/a.h": "", "op/README.md": NVCC},
        COPIED,
    ),
    "script that is run from the root": ({"tools/b.sh": f"cd op\n{WHOLE}"}, ["bash tools/b.sh"]),
    "variables": (
        {"op/m.sh": f"R=$PWD\nN=nvcc\ncd $R/src\n$N \\\n{NVCC[4:]}\ncd $R; python build.py"},
        ["op: bash m.sh"],
    ),
    "kernel only": ({"op/src/make.sh": NVCC}, ["op/src: bash make.sh", PYTHON]),
    "readme": ({"README.md": f"Run:\n\n    cd src/\n    $ {NVCC} -arch=[arch]\n"}, COPIED),
    "readme in prose": ({"op/README.md": f"First run `{NVCC} -arch <yours>`."}, COPIED),
    "script that needs an argument": ({"op/m.sh": WHOLE.replace("sm_35", "$1")}, COPIED),
    "script that installs packages": ({"op/m.sh": f"sudo apt install a\n{WHOLE}"}, COPIED),
    "nested makefiles": (
        {
            "op/Makefile": "all:\n\t$(MAKE) -C src\n\tpython build.py",
            "op/src/Makefile": f"a:\n\t{NVCC}",
        },
        ["op: make"],
    ),
    "pattern rule": (
        {"op/Makefile": "B := build.py\na: k.o\n\tpython $(B)\n%.o: %.cu\n\t@$(NVCC) -o $@ $<"},
        ["op: make"],
    ),
    "targets that are not the default": (
        {"op/Makefile": f"help:\n\ttrue\ngpu:\n\tcd src; {NVCC}\nlib:\n\tpython build.py"},
        ["op: make gpu lib"],
    ),
    "cmake passes the objects": (
        {
            "op/build.py": BUILD.replace('["src/kernel.cu.o"]', "sys.argv[1:]"),
            "CMakeLists.txt": "cuda_compile(k a.cu)\nadd_custom_command(python ${D}/build.py ${k})",
        },
        [CMAKE],
    ),
    "cmake builds a library": (
        {
            "op/build.py": BUILD.replace("src/kernel.cu.o", "").replace(
                "extra_objects=objects", "libraries=['m', 'ctc']"
            ),
            "CMakeLists.txt": "CUDA_ADD_LIBRARY(ctc SHARED a.cu)",
        },
        [CMAKE, PYTHON],
    ),
    "script calls nvcc itself": ({"op/build.py": f"{BUILD}os.system('{NVCC}')"}, [PYTHON]),
    "setup.py": (
        {"op/src/m.sh": NVCC, "setup.py": "setup(cffi_modules=['op/build.py:ffi'])"},
        ["op/src: bash m.sh", PIP],
    ),
    "arguments and compiler from the readme": (
        {"op/build.py": f"{BUILD}sys.argv", "op/README": f"{NVCC}\nCC=g++ python build.py --gpu"},
        [COPIED[0], "op: env CC=g++ python build.py --gpu"],
    ),
    "objects that are not the project's to make": (
        {
            "op/build.py": BUILD + "x = [stem + '.cu.o', '/usr/lib/libz.a', '_lib.so']",
            "op/make.sh": WHOLE,
        },
        ["op: bash make.sh"],
    ),
    "committed object": ({"op/src/kernel.cu.o": ""}, [PYTHON]),
}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "op")
    project.write({"build.py": BUILD, "src/kernel.cu": ""})
    project.folder = tmp_path
    return project


def cuda_commands(project, gpu):
    [extension] = report.repository_json(repository.examine(project.folder, gpu))["extensions"]
    return extension["commands"]["cuda"]


@pytest.mark.parametrize("case", CASES)
def test_cuda_commands(project, case):
    files, expected = CASES[case]
    project.write({name: text.encode() for name, text in files.items()})
    commands = cuda_commands(project, gpu=True)
    assert all("th-compat exec " in command for command in commands)
    short = [re.sub(r"^\(cd \./(\S+) && (.*)\)$", r"\1: \2", command) for command in commands]
    assert [command.replace("th-compat exec ", "") for command in short] == expected


def test_an_object_with_no_source_blocks(project):
    (project.folder / "op/src/kernel.cu").rename(project.folder / "op/src/other.cu")
    verdict = repository.examine(project.folder, gpu=True)
    assert [(each.problem.kind, each.line) for each in verdict.blocking] == [("missing_file", 5)]


def test_a_readmes_text_stays_text(project):
    project.write({"README.md": f"{NVCC} '-DA=b c' -I$(touch${{IFS}}x) > log; touch y"})
    assert cuda_commands(project, gpu=True)[0].endswith(f"{NVCC} '-DA=b c')")


def test_variables_that_double_do_not_grow_without_end(project):
    project.write({"op/make.sh": "A=aaaa\n" + "A=$A$A\n" * 200 + WHOLE})
    assert cuda_commands(project, gpu=True) == ["(cd ./op && th-compat exec bash make.sh)"]


@needs_nvcc
@pytest.mark.parametrize("readme", [f"{NVCC} -arch=[arch]", "Compile the kernel."])
def test_the_commands_build_the_cuda_code_with_no_gpu(project, readme):
    kernel = '__global__ void k() {}\nextern "C" int seven(void) { return 7; }'
    project.write({"README.md": readme, "op/src/kernel.cu": kernel, "op/src/lib.h": "int seven();"})
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    project.command("sh", "-ec", "\n".join(cuda_commands(project, gpu=False)), PATH=path)
    code = "from _ext import lib; print(lib.seven())"
    assert project.python(code, cwd=project.folder / "op") == "7"


WORDS = r"""
    nvcc $(NVCC) -o -c -C -arch make cd mkdir .. - / . ../.. src op kernel.cu kernel.cu.o
    ../kernel.cu /src/kernel.cu $D/kernel.cu
    python build.py A= $A $1 $@ all: : ( ) ; && > ' " ` \ # m.sh
"""


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*WORDS.split(), "\n", "\n\t", NVCC]), max_size=25))
def test_any_script_gives_commands_that_a_shell_can_read(project, words):
    text = " ".join(words).encode()
    project.write(dict.fromkeys(["op/m.sh", "op/Makefile", "README.md"], text))
    project.command("sh", "-nc", "\n".join(cuda_commands(project, gpu=True)))
