"""`torch.legacy`, THNN and `torch.nn._functions` give what they gave on PyTorch 0.3.1."""

import json
import re
from pathlib import Path

import pytest
from support.old_program import Program
from support.recorded_cases import agree

from th_compat._old.torch_then.legacy import nn

PROGRAM = Path(__file__).with_name("program.txt").read_text()
RECORDED = json.loads(Path(__file__).with_name("torch_0.3.json").read_text())


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("legacy"))
    return json.loads("".join(program.lines(PROGRAM, "--torch", "0.3")))


@pytest.mark.parametrize("case", RECORDED)
def test_the_result_is_the_recorded_one(case, results):
    assert RECORDED[case] != "fails"
    assert agree(RECORDED[case], results[case]), results[case]


def test_every_class_is_there_and_has_a_case():
    assert len(nn.SAVED) == 143
    assert {name for name in nn.SAVED if not re.search(rf"\b{name}\(", PROGRAM)} == {
        *("Container", "Criterion", "Module"),
        "TemporalMaxPooling",  # it raised on 0.3.1, so test_lua_files.py compares it with Torch7
    }


def test_saved_legacy_models_open(tmp_path):
    """Each is Linear(2, 1) with weights of 2 and a bias of 1, then ReLU, and has empty buffers."""
    paths = sorted(map(str, Path(__file__).parent.glob("*.pth")))
    source = f"""
        import torch
        for path in {paths}:
            net = torch.load(path)
            print(net.output.numel(), net.forward(torch.ones(1, 2)).tolist())
    """
    assert Program(tmp_path).lines(source, "--torch", "0.3") == ["0 [[5.0]]"] * 2
