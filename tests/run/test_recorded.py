"""Old torch code gives what it gave on the old torch, however it is spelled."""

import json

import pytest
from support import recorded_cases
from support.old_program import Program

RECORDED = {era: recorded_cases.recorded(era) for era in ("0.3", "0.4")}


def agree(expected, got):
    if isinstance(expected, list):
        return type(got) is list and len(got) == len(expected) and all(map(agree, expected, got))
    if isinstance(expected, float):
        return type(got) is float and got == pytest.approx(expected, rel=2e-4, abs=2e-5)
    return (type(got), got) == (type(expected), expected)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    found = {}
    for era, cases in RECORDED.items():
        program = Program(tmp_path_factory.mktemp("recorded"))
        lines = program.lines(recorded_cases.program(cases), "--torch", era)
        found[era] = dict(zip(cases, map(json.loads, lines), strict=True))
    return found


@pytest.mark.parametrize(
    ("era", "case"), [(era, case) for era, cases in RECORDED.items() for case in cases]
)
def test_case(era, case, results):
    expected, got = RECORDED[era][case], results[era][case]
    assert agree(expected, got), f"then: {expected}\nnow:  {got}"
