"""Old code gives what it gave on each real release."""

import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import recorded_cases, rule_table

from th_compat._old import rules
from th_compat._old.releases import TODAY

REPLAY = Path(recorded_cases.__file__).with_name("replay.py")


def test_each_case_gives_its_result_on_each_release():
    done = subprocess.run([sys.executable, REPLAY, "on"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr


@pytest.mark.parametrize("release", ["0.3", "1.7"])
def test_the_command_gives_those_results_too(program, release):
    """There torch is imported after the engine has started, and not before."""
    chosen = ("integer_arithmetic", "numbers", "optimizers", "schedulers")
    cases = [c for c in recorded_cases.all_cases() if c.rule in chosen and release in c.results()]
    program.lines(recorded_cases.program(release, cases), "--torch", release)
    got = (program.folder / "results").read_text().splitlines()
    for case, line in zip(cases, got, strict=True):
        assert recorded_cases.agree(json.loads(case.results()[release]), json.loads(line)), (
            case.text
        )


def test_every_case_has_a_result_and_belongs_to_a_rule():
    names = {change.rule for change in rules.changes()}
    for case in recorded_cases.all_cases():
        assert case.results() and case.rule in names, case


def test_no_silent_change_reaches_a_program_for_torch_2():
    for change in rules.changes():
        assert not change.silent or change.span.python2 or TODAY not in change.span.releases


def test_the_rules_import_no_large_library():
    code = "import sys, th_compat._old.rules as rules; rules.changes(); "
    code += "print({'torch', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_manual_has_every_change():
    assert rule_table.PAGE.read_text() == rule_table.page(), "run tests/support/rule_table.py"


def test_every_alias_leads_somewhere():
    for mend in (mend for change in rules.changes() for mend in change.mends):
        needs = mend.target.partition(".")[0]
        is_installed = needs not in recorded_cases.MISSING
        if getattr(mend, "new", "") and is_installed and mend.new != "tkinter:":
            assert pkgutil.resolve_name(mend.new) is not None, mend.target
