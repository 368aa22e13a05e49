"""How `th-compat run` chooses the release of torch and the Python."""

import os
import subprocess

import pytest

from th_compat._old import settings
from th_compat._old.engine import launch
from th_compat._old.reading import names
from th_compat._old.releases import RELEASES

HEAD = "import torch, torch.nn.functional as F; from torch import nn\n"
VARIABLE = "from torch.autograd import Variable as V; "
NORM = "nn.BatchNorm2d(2)(torch.tensor([1.0]))"  # its first weights changed in 1.2


@pytest.fixture
def plan(program, monkeypatch):
    def make(code, files=(), command=("main.py",), folder="."):
        program.write({"main.py": code, **dict(files)})
        monkeypatch.chdir(program.folder / folder)
        monkeypatch.setenv("XDG_CACHE_HOME", str(program.folder.parent))
        return launch.plan(launch.find_target(command, False), settings.Settings(), None, None)

    return make


@pytest.mark.parametrize(
    ("name", "keyword", "first", "last"),
    [
        ("torch.nn.SiLU", "", "1.7", "2"),
        ("torch.Tensor.item", "", "0.4.0", "2"),
        ("torch.nn.functional.cross_entropy", "label_smoothing", "1.10", "2"),
        ("torch.sum", "keepdim", "0.2", "2"),
        ("torch.gesv", "", "0.1", "1.1"),
        ("torch.fft.rfft", "", "1.7", "2"),
        ("torch.backends.cudnn.benchmark", "", "0.1", "2"),
        ("torchvision.transforms.InterpolationMode", "", "1.8", "2"),
    ],
)
def test_the_table(name, keyword, first, last):
    spans = [set(span) for _, span in names.spans_of(name, [keyword])]
    fits = sorted(set(range(len(RELEASES))).intersection(*spans))
    assert (RELEASES[fits[0]], RELEASES[fits[-1]]) == (first, last)


@pytest.mark.parametrize(
    ("code", "release", "reason"),
    [
        ("total += loss.data[0]", "0.3", "main.py:2 has .data[0]"),
        (VARIABLE + "V(x)", "0.3", "has torch.autograd.Variable"),
        (VARIABLE + "V(x, volatile=True); length.to('cm'); table.item()", "0.3", "has volatile"),
        (VARIABLE + "V(x, volatile=True); torch.no_grad()", "0.4", "has torch.no_grad"),
        (VARIABLE + "z = V(x); z - z.mean(1).expand_as(z)", "0.1", "kept dimension"),
        (VARIABLE + "V(x).mean(1, keepdim=True).expand_as(x)", "0.3", "Variable"),
        (VARIABLE + "V(x); action.reinforce(1)", "0.2", "reinforce"),
        (VARIABLE + "V(x, volatile=True); torch.linalg.norm(x)", "1.13", "fits 1.7 to 2"),
        (VARIABLE + "V(x); torch.compile(f)", "2", "has torch.compile"),
        ("torch.gesv(b, a); torch.bool", "1.1", "has torch.gesv"),
        ("torch.gesv(b, a); torch.compile(f)", "2", "although main.py:2 has torch.gesv"),
        ("def f(**k): return nn.RMSNorm(**k)", "2", "RMSNorm"),
        ("def f(**k): torch.optim.Adam(p, **k)\nf(decoupled_weight_decay=1)", "2", "main.py:3"),
        ("first = nn.Linear(2, 2)(x).data.numpy()[0]", "1.13", "no line is seen"),
        ("print 1", "1.4", "Python 2"),
    ],
)
def test_what_the_code_shows(plan, code, release, reason):
    made = plan(HEAD + code)
    assert made.settings.release == release and reason in made.reasons[0]


@pytest.mark.parametrize(
    "code",
    [
        "if torch.__version__ >= '2': torch.compile(f)",
        "hasattr(torch, 'compile') and torch.compile(f)",
        "try: from torch import compile as c\nexcept ImportError: c = None\nc(f)",
        "def f():\n if OLD_VERSION: return 1\n return torch.compile(g)",
        "torch.compile = lambda f: f\ntorch.compile(f)",
        "def f(torch): torch.compile(g)",
        "import re; re.compile('torch.compile')  # torch.compile",
    ],
)
def test_names_that_do_not_count(plan, code):
    assert plan(HEAD + code, {"requirements.txt": "torch==1.4.0"}).settings.release == "1.4"


@pytest.mark.parametrize(
    ("files", "release"),
    [
        ({"requirements.txt": "\ufeffnumpy==1.19\r\ntorch==1.5.1+cu101\r\n".encode()}, "1.5"),
        ({"requirements.txt": "# torch==1.1\ntorch-scatter==1.3.0\ntorch~=1.6.0"}, "1.6"),
        ({"requirements/gpu.txt": "torch == 1.9.0"}, "1.9"),
        ({"requirements.txt": "torch\ntorchvision==0.5.0"}, "1.4"),
        ({"requirements.txt": "torch>=1.1", "README.md": "We ran it on PyTorch v1.3."}, "1.3"),
        ({"requirements.txt": "torch==1.8.1", "README.md": "PyTorch 1.3"}, "1.8"),
        ({"requirements.txt": "torch>=1.6.1", "README.md": "PyTorch 1.3"}, "1.6"),
        ({"requirements.txt": "torch>=1.2,<1.9"}, "1.2"),
        ({"requirements.txt": "torch==2.1.0"}, "2"),
        ({"requirements.txt": "torch==0.3.1"}, "0.4"),  # the code needs more
        ({"environment.yml": "- pytorch-lightning=1.0.8\n- pytorch=1.7.0=py3.8_0"}, "1.7"),
        ({"pyproject.toml": 'python = "^3.7"\ntorch = "^1.7.1"'}, "1.7"),
        ({"setup.py": "setup(install_requires=['torch>=1.10'])"}, "1.10"),
        ({"README.md": "* [PyTorch](http://pytorch.org/2.0) (0.4.0), CUDA 1.2"}, "0.4.0"),
        ({"README.md": "PyTorch 1.0 is on a branch.\n# Requirements\n**PyTorch**: 1.2"}, "1.2"),
        ({"README.md": "PyTorch 1.6", "third_party/x/README.md": "PyTorch 0.4"}, "1.6"),
        ({"docs/install.md": "pip install http://a.org/torch-0.4.1-cp36.whl"}, "0.4"),
        ({"Dockerfile": "FROM pytorch/pytorch:1.6.0-cuda10.1"}, "1.6"),
    ],
)
def test_what_the_repository_states(plan, files, release):
    assert plan(HEAD + NORM, files).settings.release == release


def test_a_download_is_judged_by_the_readme_of_the_folder_that_it_is_started_in(plan):
    files = {"tools/go.py": HEAD + NORM, "README.md": "PyTorch 1.1"}
    assert plan("", files, ["tools/go.py"]).settings.release == "1.1"


def test_the_last_commit_is_an_upper_bound(plan, program):
    date = dict.fromkeys(["GIT_COMMITTER_DATE", "GIT_AUTHOR_DATE"], "2018-06-01T12:00Z")
    script = "git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a"
    subprocess.run(script, shell=True, check=True, cwd=program.folder, env=os.environ | date)
    assert plan(HEAD + NORM).settings.release == "0.4.0"
    assert plan(HEAD + NORM, {"README.md": "Get PyTorch 2.7"}).settings.release == "0.4.0"
    assert plan(HEAD + "nn.SiLU()").settings.release == "1.13"


@pytest.mark.parametrize(
    "code",
    [
        NORM,
        "def f(x, width):\n best = torch.argmax(x); return best / 3\nf(1, 2)",
        "_, best = x.float().max(1)\nbest / len(x)",
        "\nF.grid_sample(x, grid)",
        "o = torch.optim.SGD(p, 1)\no.zero_grad()",
    ],
)
def test_with_no_evidence_a_line_that_depends_on_the_release_stops_it(plan, code):
    line = 3 if "\n" in code else 2
    with pytest.raises(launch.LaunchError, match=rf"(?s)main.py:{line}: .*--torch"):
        plan(HEAD + code)


@pytest.mark.parametrize(
    "code",
    [
        "nn.SiLU(); " + NORM,
        "index / 2",
        "torch.jit.script(f); nn.Dropout2d()(x)",
        "torch.ones(2) / 2",
        "F.grid_sample(x, grid, align_corners=True)",
        "F.grid_sample(x, grid, **options)",
        f"def never_called(): {NORM}",
    ],
)
def test_similar_lines_that_are_not_seen_to_depend_on_it(plan, code):
    assert plan(HEAD + code).settings.release == "1.13"


def test_a_script_without_torch_is_never_stopped(plan):
    assert plan("from PIL import Image\nImage.open('a').resize((2, 2))").reasons == []


def test_the_command_says_why_or_stops_before_the_program_starts(program):
    program.write({"main.py": f"print('started')\ndef f():\n {HEAD} {NORM}\nf"})
    done = program.run("--quiet", "main.py", status=2)
    assert not done.stdout and "main.py:4: BatchNorm" in done.stderr
    program.write({"README.md": "Needs PyTorch 1.1."})
    said = "th-compat run: torch 1.1, because README.md:1 says PyTorch 1.1\n"
    assert program.run("main.py").stderr == said


@pytest.mark.parametrize(
    ("code", "files", "python"),
    [
        ("#!/usr/bin/env python2.7\n", {}, 2),
        ("#!/usr/bin/python2\nf''", {}, 3),
        ("#!/usr/bin/python3\nxrange(1)", {}, 3),
        ("xrange(1)", {}, 2),
        ("def unused(): xrange(1)", {}, 3),
        ("import lib", {"lib.py": "def f(): xrange(1)"}, 2),
        ("from six.moves import xrange; import six; xrange(1); six.iteritems(d)", {}, 3),
        ("d.iteritems()", {}, 2),
        ("import lib; row.iteritems()", {"lib.py": "import pandas"}, 3),
        ("import pandas; d = {}; d.iteritems()", {}, 2),
        ("", {"README.md": "* Python 2.7"}, 2),
        ("", {"README.md": "* Python 2.7 or 3.6"}, 3),
        ("super().f()", {"README.md": "* Python 2.7"}, 3),
    ],
)
def test_the_python(plan, code, files, python):
    assert plan(code, files).settings.python == python


@pytest.mark.parametrize(
    ("script", "folder", "python"),
    [
        ("# python old/a.py\ncp old/a.py b\npython main.py", ".", 3),
        ("cd old && CUDA_VISIBLE_DEVICES=0 python -u \\\n a.py > log", ".", 2),
        ("cd ..\r\npython main.py\r\n", "jobs", 3),
        ("cd ..; python -m old.a", "jobs", 2),
        ('cd "$(dirname "$0")/.."; F=main.py; python $F', ".", 3),
        ("(cd old; ls)\npython $ROOT/main.py", ".", 3),
        ("bash jobs/go.sh; bash jobs/inner.sh", ".", 2),
    ],
)
def test_a_shell_script_is_judged_by_the_files_that_it_runs(plan, script, folder, python):
    files = {"old/a.py": "print 1", "jobs/inner.sh": "python old/a.py", "jobs/a.py": "print 1"}
    files |= {"jobs/go.sh": script.encode(), "a_first.py": "print 1" if python == 3 else "f''"}
    command = [os.path.relpath("jobs/go.sh", folder)]
    assert plan("", files, command, folder).settings.python == python
