"""Replays the recorded cases under the engine. Each run is a fork, so torch is imported once.

python replay.py on [RULE ...]     prints the cases that differ from their results
python replay.py off [RULE ...]    prints the changes that no case misses when they are off
python replay.py moved [RULE ...]  as `on`, with the cases' tensors on a GPU

With GPU=1 in the environment, `on` and `off` take only the results labelled `+gpu`. Without it,
they take only the others. Asking torch for a GPU would keep the forks from using it.
"""

import importlib
import json
import os
import re
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import recorded_cases
from recorded_cases import MISSING

from th_compat._old import rules, settings
from th_compat._old.releases import Stack

IS_MOVED = sys.argv[1:2] == ["moved"]
SLOW_TO_IMPORT = """torch._dynamo PIL.Image th_compat._old.engine.start
th_compat._bridge.patches.functions th_compat._old.torch_then.checkpoints"""


def stack_of(label):
    release, _, option = label.partition("+")
    is_python_2 = release == "py2"
    release, python = ("0.4", 2) if is_python_2 else (release, 3)
    return Stack(release, python, option == "cpu", option == "intel")


def run_here(label, cases, off):
    stack = stack_of(label)
    chosen = settings.Settings(*stack, roots=(os.getcwd(),), search_path=tuple(sys.path))
    os.environ |= {settings.VARIABLE: chosen.encode(), "_TH_COMPAT_START": "_old.engine.start"}
    os.environ["LOCAL_RANK"], sys.argv[1:] = "0", ["--local-rank=0"]  # as under a launcher
    settings.current.cache_clear()
    if off:
        rules.changes().remove(off)
    importlib.import_module("th_compat._old.engine.start").start()
    Path("cases.py").write_text(recorded_cases.program(label, cases, moved=IS_MOVED))
    sys.path.insert(0, os.getcwd())
    importlib.import_module("cases")


def differences(label, cases, off=None):
    cases = [each for each in cases if label in each.results()]
    with tempfile.TemporaryDirectory() as folder:
        if not (child := os.fork()):
            try:
                os.chdir(folder)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                run_here(label, cases, off)
            except BaseException:
                off or traceback.print_exc()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        output = Path(folder, "results")
        lines = output.read_text().splitlines() if output.exists() else []
    for case, line in zip(cases, lines or ['"no result"'] * len(cases), strict=True):
        if not recorded_cases.agree(json.loads(case.results()[label]), json.loads(line)):
            yield case, line


def labels_of(cases):
    labels = dict.fromkeys(label for case in cases for label in case.results())
    return [each for each in labels if each.endswith("+gpu") == ("GPU" in os.environ)]


def replay(cases):
    found = {}
    for label in labels_of(cases):
        for case, line in differences(label, cases):
            found.setdefault((case.rule, case.text, case.results()[label], line), []).append(label)
    for (rule, text, then, now), labels in found.items():
        print(f"{rule} on {' '.join(labels)}: {text}\n  then {then}\n  now  {now}")


def switch_off(cases, names):
    for change in rules.changes():
        if change.rule in (names or [change.rule]) and (change.mends or change.rewrites_of):
            own = [each for each in cases if each.rule == change.rule]
            labels = [each for each in labels_of(own) if change.span.holds(stack_of(each))]
            if labels_of(own) and not any(any(differences(label, own, change)) for label in labels):
                print(f"{change.rule}: {change.then}")


if __name__ == "__main__":
    mode, *names = sys.argv[1:]
    warnings.simplefilter("ignore")
    for name in (*SLOW_TO_IMPORT.split(), *{"torchvision"}.difference(MISSING)):
        importlib.import_module(name)
    rules.changes()
    chosen = [
        case
        for case in recorded_cases.all_cases()
        if case.rule in (names or [case.rule]) and not any(name in case.text for name in MISSING)
    ]
    if IS_MOVED:  # the null GPU has no sparse tensors
        chosen = [case for case in chosen if not re.search("^[2~]: |sparse", case.text)]
    switch_off(chosen, names) if mode == "off" else replay(chosen)
