"""The doctor on whole programs. Its commands are pasted into a shell, as a user would."""

import json
import os
import re
import sys

import pytest
from support.old_program import Program
from support.old_project import HEADER, SOURCE

from th_compat._doctor import environment
from th_compat._old.dependencies import installed, needs
from th_compat.cli import main

OLD = "from torch.autograd import Variable as V; V(x, volatile=True)"
FUNCTION = "class A(Function):\n def forward(s, a, b): pass\n def backward(s, grad): return "
LIBRARY = {
    "../site/aged/__init__.py": "def kept(size): pass",
    "../site/broken.py": "raise OSError('undefined symbol')",
    "../site/needy.py": "import absent_helper",
}


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "has_gpu", lambda: False)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    program = Program(tmp_path)
    program.write(LIBRARY)
    monkeypatch.syspath_prepend(tmp_path / "site")
    return program


@pytest.fixture
def text(program, capsys):
    def examine(files, *flags):
        program.write(files)
        main(["doctor", *flags, str(program.folder)])
        return capsys.readouterr().out

    return examine


@pytest.fixture
def doctor(text):
    return lambda files: json.loads(text(files, "--json"))


def found(report, **wanted):
    findings = (each for each in report["findings"] if wanted.items() <= each.items())
    return {(each["line"], each["kind"]) for each in findings}


def commands(report):
    return [each["command"] for each in report["commands"]]


NOTEBOOK = {"cell_type": "code", "source": ["%matplotlib inline\n", "import torch\n", OLD]}
FFI = (
    "from th_compat.ffi import create_extension\nffi = create_extension({!r}, 'lib.h', ['lib.c'])\n"
)
FFI += "if __name__ == '__main__': ffi.build()"
SAMPLES = {
    "python 2, in a folder with an odd name": {
        "a $(b)/train.py": "import pkg\nprint 'done', pkg.N",
        "a $(b)/pkg/__init__.py": "from inner import N",
        "a $(b)/pkg/inner.py": "N = 7 / 2",
    },
    "its own package, which is not installed": {
        "setup.py": "from setuptools import setup\nsetup(name='gnet')",
        "gnet/__init__.py": "",
        "gnet/layers.py": "N = 3\nif __name__ == '__main__': print('a test of its own')",
        "gnet/train.py": "from gnet.layers import N\nprint('done', N)",
    },
    "arguments from the readme and from the parser": {
        "README.md": "Train:\n\n    $ CUDA_VISIBLE_DEVICES=0 python tools/fit.py <data dir> [-v]\n",
        "lib/common/__init__.py": "",
        "tools/fit.py": """
            import argparse, common
            parser = argparse.ArgumentParser()
            parser.add_argument("data")
            parser.add_argument("--size", type=int, choices=[3, 4], required=True)
            options = parser.parse_args()
            assert options.data == "DATA_DIR"
            print("done", options.size)
        """,
    },
    "an extension that is built elsewhere": {
        "csrc/build.py": FFI.format("ops"),
        "csrc/lib.h": HEADER,
        "csrc/lib.c": SOURCE,
        "demo/main.py": "import numpy as np, ops\nout = np.empty(0, 'f')\n"
        "ops.twice(np.array([1.5], 'f'), out)\nprint('done', int(out[0]))",
    },
    "an extension inside the package that the program imports": {
        "setup.py": "from setuptools import setup\nsetup(cffi_modules=['build.py:ffi'])",
        "build.py": FFI.format("kit._ext"),
        "lib.h": HEADER,
        "lib.c": SOURCE,
        "kit/__init__.py": "from ._ext import twice",
        "main.py": "import kit\nprint('done', 3)",
    },
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_printed_commands_work_when_pasted(text, program, name):
    report = text(SAMPLES[name])
    assert report.endswith("Nothing blocks.\n") and report.count("\n") < 15
    script = "\n".join(re.findall(r"(?m)^ *(?:CPU|Build|Run): +(.*)", report))
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
    output = program.start(["sh", "-ec", script], PATH=path, CFLAGS="-O0").stdout
    assert output.splitlines()[-1] == "done 3" and "its own" not in output


@pytest.mark.parametrize(
    ("faulty", "sound", "kind"),
    [
        ("import absent", "try: import absent\nexcept ImportError: pass", "missing_package"),
        ("import needy", "import aged", "missing_package"),
        ("import broken", "if OLD_VERSION: import broken", "broken_package"),
        ("import aged; aged.gone()", "import aged; aged.gone = 1; aged.gone()", "lost_name"),
        ("from aged.gone import x", "from aged import kept", "lost_name"),
        ("import aged; aged.kept(width=1)", "import aged; aged.kept(size=1)", "lost_name"),
        ("import os; os.tmpnam()", "import time, cPickle; time.clock(); cPickle.load", "lost_name"),
        ("print {}.no_such()", "print {}.iteritems()", "lost_name"),
        ("import torch; torch.jit.BatchTensor", "import torch; torch.jit.script", "lost_name"),
        ("def f(): import absent\nf()", "import os\nos.sep", "missing_package"),
        (
            "assert torch.cuda.is_available()",
            "assert cpu or torch.cuda.is_available()",
            "needs_gpu",
        ),
        (
            "if not torch.cuda.is_available(): sys.exit(1)",
            "if not torch.cuda.is_available(): f()",
            "needs_gpu",
        ),
        (
            "x = V(a, volatile=True); x.sum().backward()",
            "x = V(a, volatile=True); x = f(); x.backward()",
            "no_graph",
        ),
        ("x = = 1", "print 1", "invalid_python"),
    ],
)
def test_what_stops_the_program_blocks_and_similar_code_does_not(doctor, faulty, sound, kind):
    assert found(doctor({"train.py": faulty}), blocks=True) == {(1, kind)}
    assert found(doctor({"train.py": sound}), restored=False) == set()


def test_a_module_that_has_to_be_copied_into_the_repository(doctor):
    files = {"nets/__init__.py": "x = 1", "nets/own.py": "", "nets/plain/a.py": ""}
    sound = "from nets import x\nfrom nets.own import y\nfrom nets.plain.a import z\n"
    report = doctor(files | {"train.py": sound + "from nets.sync_norm import Norm"})
    assert found(report, blocks=True) == {(4, "missing_module")}


def test_what_may_never_run_is_only_a_warning(doctor):
    files = {
        "train.py": "import lib\nlib.used()\ndef log(): import absent",
        "lib.py": "import aged\ndef unused(): aged.gone\ndef used(): aged.lost",
    }
    report = doctor(files)
    assert found(report, blocks=True) == {(3, "lost_name")}
    assert found(report, blocks=False) == {(2, "lost_name"), (3, "missing_package")}


def test_a_package_that_is_too_new_is_installed_again(doctor):
    files = {"../site/timm/__init__.py": "new = 1", "../site/timm-1.0.dist-info/RECORD": ""}
    installed.packages.cache_clear()
    assert len(commands(doctor(files | {"train.py": "import timm; timm.new"}))) == 1
    install, _ = commands(doctor({"train.py": "import timm; timm.old"}))
    installed.packages.cache_clear()
    assert re.fullmatch(r"th-compat install --date \S+ timm", install)


def test_one_entry_for_each_cause(text):
    files = {f"part{n}.py": "import absent, other_absent" for n in range(30)}
    report = text(files | {"train.py": "import " + ", ".join(name[:-3] for name in files)})
    assert report.count("BLOCKS") == 1 and report.count("\n") < 15
    assert "packages that are not installed" in report


@pytest.mark.parametrize(
    ("kind", "faulty", "sound"),
    [
        ("python_syntax", "print 'hello'", "print('hello')"),
        ("python_division", "pad = (k - 1) / 2; xrange", "pad = (k - 1) / 2"),
        ("numpy_names", "np.zeros(3, np.float)", "np.zeros(3, np.float32)"),
        ("volatile", "V(x, volatile=True)", "V(x)"),
        ("integer_arithmetic", "best = x.float().argmax(1); best / 3", "index / 2"),
        ("align_corners", "F.grid_sample(x, g)", "F.grid_sample(x, g, align_corners=True)"),
        ("gradient_count", FUNCTION + "grad_a", FUNCTION + "grad, None"),
    ],
)
def test_it_finds_a_change_by_the_runners_condition(doctor, kind, faulty, sound):
    files = {"README.md": "PyTorch 0.3" if kind == "volatile" else "PyTorch 1.0"}
    head = "from torch.autograd import Variable as V\n"
    assert found(doctor(files | {"train.py": head + faulty}), kind=kind, blocks=False)
    assert not found(doctor(files | {"train.py": head + sound}), kind=kind)


def test_what_run_brings_back_is_counted_and_listed_only_on_request(text):
    files = {"train.py": "import time\ntime.clock()\n\ntime.clock()"}
    assert "1 old meaning, on 2 lines; see --verbose" in text(files)
    assert "train.py:4" not in text(files) and "train.py:4: time.clock" in text(files, "--verbose")


def test_the_programs_of_one_project_get_one_release(doctor):
    files = {"train.py": OLD, "main.py": "import torch\ntorch.ones(1)"}
    files |= {"new/README.md": "PyTorch 1.6", "new/main.py": "import torch\ntorch.ones(1).cuda()"}
    assert commands(doctor(files)) == [
        "th-compat run --torch 0.3 train.py",
        "th-compat run --torch 0.3 main.py",
        "(cd ./new && th-compat run --torch 1.6 --cpu main.py)",
    ]


def test_a_readmes_cd_tells_scripts_of_one_name_apart(doctor):
    files = {"README.md": "cd rnn\npython fit.py --long", "cnn/fit.py": "", "rnn/fit.py": ""}
    assert commands(doctor(files)) == ["(cd ./rnn && th-compat run fit.py --long)"]


def test_a_guess_is_called_a_guess(text):
    report = text({"train.py": "import torch\ntorch.nn.BatchNorm2d(torch.tensor(1))"})
    assert re.match(r"torch 1.13 is a guess: .*\n  train.py:2: BatchNorm", report)


def test_a_notebook(doctor, monkeypatch):
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    monkeypatch.setattr(needs, "find_spec", lambda name: name == "torch")
    report = doctor({"n.ipynb": json.dumps({"cells": [NOTEBOOK]}), "bad.ipynb": "[1]"})
    install, run = commands(report)
    assert re.fullmatch(r"th-compat install --date \S+ ipython", install)
    assert run == "th-compat run --torch 0.3 n.ipynb"
    assert found(report, restored=False) == {(1, "unreadable"), (5, "missing_package")}
    plain = {"cell_type": "code", "source": NOTEBOOK["source"][1:]}
    assert commands(doctor({"n.ipynb": json.dumps({"cells": [plain]})})) == [run]


def test_pyarrow_is_of_its_day(tmp_path):
    """Old versions of datasets cannot be imported beside today's."""
    (tmp_path / "requirements.txt").write_text("pyarrow==7.0.0")
    assert needs.need_of("pyarrow", [str(tmp_path)]).requirement() == "pyarrow==7.0.0"


def test_a_package_that_a_step_installs_is_named(doctor):
    files = {
        "install/setup.py": "from setuptools import setup\nsetup(cffi_modules=['build.py:ffi'])",
        "install/build.py": FFI.format("ops._ext"),
        "install/ops/__init__.py": "",
        "demo/main.py": "import ops",
    }
    assert commands(doctor(files)) == ["(cd ./demo && th-compat run --package ops main.py)"]


def test_a_program_that_needs_a_cuda_extension_needs_a_gpu(doctor):
    files = {"op/build.py": FFI.format("_ext.op") + "\nwith_cuda = True", "train.py": "print(1)"}
    files |= {"op/__init__.py": "from ._ext import op"}
    assert not found(doctor(files), kind="needs_gpu")
    assert found(doctor({"train.py": "import op"}), kind="needs_gpu", blocks=True)


def test_a_cython_module_that_the_program_imports_is_built(doctor):
    files = {"lib/setup.py": "modules = ['fast/nms.pyx']", "lib/fast/nms.pyx": "", "train.py": ""}
    assert len(commands(doctor(files))) == 1
    first, _ = commands(doctor({"train.py": "from lib.fast.nms import nms"}))
    assert first == "(cd ./lib && th-compat exec python setup.py build_ext --inplace)"


def test_a_build_script_in_python_2_is_run_too(doctor):
    [extension] = doctor({"build.py": "print 1\n" + FFI.format("a")})["extensions"]
    assert extension["commands"]["cpu"] == ["th-compat run python build.py"]


def test_a_file_with_a_librarys_name_is_not_run_by_the_check(doctor, program, monkeypatch):
    program.write({"lib/on_path.py": "open(__file__ + 'x', 'w')", "main.py": "import on_path"})
    monkeypatch.syspath_prepend(program.folder / "lib")
    monkeypatch.setenv("PYTHONPATH", str(program.folder / "lib"))
    report = doctor(
        {"train.py": "import aged, os; aged.x; os.y", "aged.py": "open(__file__ + 'x', 'w')"}
    )
    assert [each["detail"] for each in report["findings"]] == ["os.y"]
    assert not [*program.folder.rglob("*.pyx")]
