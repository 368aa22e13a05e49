"""The doctor and the manual, which read the same rules as the runner."""

import json
import os
import sys
from pathlib import Path

import pytest

from th_compat._doctor import environment
from th_compat._old.reading import patterns as rules
from th_compat.cli import main

ROOT = Path(__file__).parents[2]
OLD = "V(x, volatile=True)"  # so that the rules for torch 0.3 apply
HEAD = "import collections, scipy.misc as m, torch, yaml; from torch.autograd import Variable as V"

FOUND = {
    "python_syntax": "print 'hello'",
    "async_argument": "x.cuda(async=True)",
    "python_division": "pad = (k - 1) / 2; xrange",
    "python_builtins": "d.keys()[0]; xrange",
    "moved_module": "from torch._six import inf",
    "removed_name": "collections.Iterable",
    "numpy_names": "np.zeros(3, np.float)",
    "scipy_images": "m.imread(f)",
    "pillow_names": "from PIL.Image import ANTIALIAS",
    "torchvision_names": "from torchvision import transforms as t; t.Scale(3)",
    "yaml_load": "yaml.load(open(f, 'r'))",
    "checkpoints": "torch.load(f)",
    "scalar_index": "total += loss.data[0]",
    "numbers": "correct += guess.eq(target.data).sum()",
    "volatile": "x.volatile = False",
    "type_tests": "type(h) == V",
    "empty_tensors": "if found.dim() == 0: pass",
    "byte_masks": "(a < hi) + (a >= lo) == 2",
    "integer_arithmetic": "row = index / width",
    "integer_gradient": "nn.Parameter(torch.IntTensor(3))",
    "factory_types": "torch.arange(0, x.size(0))",
    "contiguous_results": "correct[:k].view(-1)",
    "data_resize": "w.data.resize_(3)",
    "align_corners": "nn.Upsample(scale_factor=2, mode='bilinear')",
    "changed_defaults": "F.dropout(F.relu(x, True), 0.5)",
    "initial_weights": "nn.BatchNorm2d(8)",
    "state_keys": "net.state_dict().items()",
    "losses": "nn.BCELoss()",
    "optimizers": "optim.Adam(p)",
    "schedulers": "optim.lr_scheduler.StepLR(o, 1)",
    "functions": "class A(Function):\n def forward(self): pass",
    "reserved_attribute": "ctx.metadata = 1",
    "conv_arguments": "class A(nn.modules.conv._ConvNd): pass",
    "packed_pairs": "nn.utils.rnn.PackedSequence(a, b)",
    "removed_functions": "torch.gesv(b, a)",
    "distributed": "parser.add_argument('--local_rank')",
    "removed_module": "from torch import legacy",
    "reinforce": "action.reinforce(1)",
    "tensorflow_1": "import tensorflow as tf; tf.summary.FileWriter(d)",
    "cython_build": "from Cython.Distutils import build_ext",
}


@pytest.fixture
def doctor(program, capsys, monkeypatch):
    monkeypatch.setattr(environment, "has_gpu", lambda: False)

    def examine(files):
        program.write(files)
        main(["doctor", "--json", str(program.folder)])
        return json.loads(capsys.readouterr().out)

    return examine


def found(report):
    return {(each["line"], each["kind"]) for each in report["findings"]}


def test_each_rule_that_can_be_found_has_a_case():
    unseen = {rule.name for rule in rules.RULES} - FOUND.keys()
    assert unseen == {"implicit_import", "same_count", "on_cpu"}


@pytest.mark.parametrize(("kind", "line"), FOUND.items())
def test_it_finds_each_change_and_blocks_only_on_what_is_lost(doctor, kind, line):
    report = doctor({"train.py": f"{HEAD}; {OLD}\n{line}\n"})
    assert (2, kind) in found(report)
    assert report["ok"] == (kind != "removed_module")


@pytest.mark.parametrize(
    "text",
    [
        "# loss.data[0]\n'volatile=True, print x'",
        "n = weight.data[0].nelement(); x.data[0] = 1; self.data[0]; x.data[1]",
        "x = Variable(x, volatile=False)",
        "try:\n    import cPickle\nexcept ImportError:\n    pass",
        "if sys.version_info[0] < 3:\n    text = unicode",
        "from six.moves import xrange\nxrange(3); six.iteritems(table)",
        "nn.Parameter(torch.IntTensor(3), requires_grad=False); Variable(x.long())",
        "from .torch import legacy",
        "F.dropout(x, training=self.training); F.grid_sample(x, g, align_corners=True); a / b",
        "from __future__ import division\nimport yaml\nyaml.load(f, yaml.SafeLoader)",
    ],
)
def test_sound_python(doctor, text):
    assert doctor({"train.py": text})["findings"] == []


def test_invalid_python_blocks_and_hides_nothing_else(doctor):
    report = doctor({"train.py": "x = = 1\nfor x in y:\n    z = loss.data[0]\n"})
    assert (found(report), report["ok"]) == ({(1, "invalid_python"), (3, "scalar_index")}, False)


def test_too_few_gradients(doctor):
    text = """
        class Add(Function):
            def forward(self, a, b): pass
            def backward(self, grad): return grad_input
        class Sound(Function):
            def forward(self, a, b): pass
            def backward(self, grad): return grad, None
    """
    assert [line for line, kind in found(doctor({"a.py": text})) if kind == "gradient_count"] == [3]


def test_the_command_that_it_gives_runs_the_program(doctor, program):
    files = {
        "a $(b)/train.py": "import pkg\ndef later(x): return x.cuda(), x.data[0]\nprint pkg.N",
        "a $(b)/pkg/__init__.py": "from inner import N",
        "a $(b)/pkg/inner.py": "N = 7 / 2",
    }
    report = doctor(files)
    assert report["ok"] and (1, "implicit_import") in found(report)
    [command] = [each["command"] for each in report["commands"]]
    assert command.endswith("th-compat run --torch 0.3 --cpu train.py)")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
    assert program.start(["sh", "-c", command], PATH=path).stdout == "3\n"


def test_a_package_that_the_repository_installs_is_named(doctor):
    files = {
        "install/setup.py": "",
        "install/ops/__init__.py": "",
        "demo/main.py": "import torch, ops",
    }
    [command] = doctor(files)["commands"]
    assert "--package ops main.py" in command["command"]


def test_an_extension_that_is_built_elsewhere_is_put_on_the_path(doctor):
    script = "from torch.utils.ffi import create_extension\ncreate_extension('ops', [], [])"
    [command] = doctor({"csrc/build.py": script, "demo/main.py": "import torch, ops"})["commands"]
    assert "&& PYTHONPATH=../csrc th-compat run" in command["command"]


def test_a_build_script_in_python_2_is_run_too(doctor):
    script = "from torch.utils.ffi import create_extension\nprint 1\ncreate_extension('a', [], [])"
    [extension] = doctor({"build.py": script})["extensions"]
    assert extension["commands"]["cpu"] == ["th-compat run python build.py"]
