"""The streams themselves are in recorded/. These tests are of the whole command."""

import re
from pathlib import Path

import pytest

EXAMPLE = (Path(__file__).parents[2] / "examples/run/same_seed.py").read_text()
PRINTED = dict(re.findall(r"^ +(--torch .*): (.*)$", EXAMPLE, re.M))


def losses(line):
    return [float(each) for each in line.split()]


@pytest.mark.parametrize(
    "options", ["--torch 0.3 --processor amd", "--torch 1.7 --processor intel"]
)
def test_the_example_prints_the_losses_of_the_real_release(program, options):
    [line] = program.lines(EXAMPLE, *options.split())
    assert losses(line) == pytest.approx(losses(PRINTED[options]), abs=1.1e-4)


def test_dropout_follows_this_processor_by_default(program):
    maker = "intel" if "GenuineIntel" in Path("/proc/cpuinfo").read_text() else "amd"
    [line] = program.lines(EXAMPLE, "--torch", "1.7")
    then = PRINTED[f"--torch 1.7 --processor {maker}"]
    assert losses(line) == pytest.approx(losses(then), abs=1.1e-4)
