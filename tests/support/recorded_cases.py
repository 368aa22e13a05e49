"""Reads and records tests/run/recorded/RULE.txt, the cases for each rule of `th-compat run`.

A case is a line of statements and then an expression, with `; ` between them. A line that starts
with `| ` continues it, for statements that need a block. Below it stand its results:

    0.3-1.5 => ...    what these real releases gave; `py2` is Python 2.7
    0.4+cpu ~> ...    not recorded, but read in that release's source or promised by the manual
    0.4+gpu ~> ...    the same, for a case that needs two GPUs: tests/gpu runs it

A release on which the case raises has no result. To record, give a Python for each release:

    python recorded_cases.py 0.3=PYTHON 1.0=PYTHON py2=PYTHON ... [RULE ...]

A case that starts with `2: ` is recorded on Python 2.7 alone, and one with `~: ` not at all.
"""

import importlib.util
import math
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parents[1] / "run" / "recorded"
REAL = ["0.3", *(f"1.{minor}" for minor in range(14)), "py2"]
# A case that names one of these is left out where it is not installed.
OPTIONAL = ("torchvision", "scipy", "skimage", "matplotlib", "Cython")
MISSING = [name for name in OPTIONAL if not importlib.util.find_spec(name)]
DRIVER = """
def run_cases(sources):
    for source in sources:
        try:
            names = dict(globals())
            exec(compile(source, "<case>", "exec"), names)
            yield json.dumps(show(names["case"]()))
        except Exception as error:
            yield json.dumps({"raises": repr(error)})
"""


class Case(NamedTuple):
    rule: str
    comments: list
    text: str
    recorded: dict  # the JSON of each release's result
    stated: dict

    def source(self):
        text = self.text[3:] if self.text.startswith(("2: ", "~: ")) else self.text
        *blocks, last = text.split("\n| ")
        *statements, result = last.split("; ")
        return "\n    ".join(["def case():", *blocks, *statements, f"return {result}"]) + "\n"

    def results(self):
        return {**self.recorded, **self.stated}


def agree(expected, got):
    if isinstance(expected, list):
        return type(got) is list and len(got) == len(expected) and all(map(agree, expected, got))
    if isinstance(expected, float) and type(got) is float:
        is_close = math.isclose(expected, got, rel_tol=2e-4, abs_tol=2e-5)
        return is_close or (math.isnan(expected) and math.isnan(got))
    return (type(got), got) == (type(expected), expected)


def _releases(label):
    first, _, last = label.partition("-")
    return REAL[REAL.index(first) : REAL.index(last) + 1] if last else [first]


def read(path):
    cases, comments = [], []
    for line in path.read_text().splitlines():
        if line.startswith("#"):
            comments.append(line)
        elif line.startswith("| "):
            cases[-1] = cases[-1]._replace(text=f"{cases[-1].text}\n{line}")
        elif line.startswith("  "):
            label, arrow, result = line.split(maxsplit=2)
            results = cases[-1].recorded if arrow == "=>" else cases[-1].stated
            results.update(dict.fromkeys(_releases(label), result))
        elif line:
            cases.append(Case(path.stem, comments, line, {}, {}))
            comments = []
    return cases


def all_cases():
    paths = sorted(each for each in FOLDER.glob("*.txt") if not each.stem.startswith("prelude"))
    return [case for path in paths for case in read(path)]


def prelude(label, moved=False):
    names = ["prelude"] if label.startswith("py2") else ["prelude", "prelude_torch"]
    names += ["prelude_cuda"] * moved
    return "".join((FOLDER / f"{name}.txt").read_text() for name in names) + DRIVER


def program(label, cases, output="results", moved=False):
    sources = [case.source() for case in cases]
    last_line = f"open({output!r}, 'w').write('\\n'.join(run_cases({sources!r})))"
    return f"{prelude(label, moved)}\n{last_line}\n"


def _record(label, python, cases):
    cases = [each for each in cases if not each.text.startswith("~: ")]
    cases = [each for each in cases if each.text.startswith("2: ") == (label == "py2")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cases.py").write_text(program(label, cases))
        subprocess.run([python, "-W", "ignore", "cases.py"], cwd=folder, check=True, stdout=-3)
        results = Path(folder, "results").read_text().splitlines()
    for case, result in zip(cases, results, strict=True):
        case.recorded[label] = result
        if result.startswith('{"raises"'):
            del case.recorded[label]
    return {case.text: result for case, result in zip(cases, results, strict=True)}


def _lines(case):
    yield from [*case.comments, case.text]
    for result, group in groupby(REAL, case.recorded.get):
        first, *rest = group
        if result:
            yield f"  {'-'.join([first, *rest[-1:]])} => {result}"
    yield from (f"  {label} ~> {result}" for label, result in case.stated.items())


def record(*words):
    pythons = dict(each.split("=") for each in words if "=" in each)
    rules = [each for each in words if "=" not in each]
    cases = [each for each in all_cases() if each.rule in (rules or [each.rule])]
    with ThreadPoolExecutor(2) as pool:
        seen = list(pool.map(lambda label: _record(label, pythons[label], cases), pythons))
    for rule, group in groupby(cases, lambda case: case.rule):
        lines = [line for case in group for line in _lines(case)]
        (FOLDER / f"{rule}.txt").write_text("\n".join([*lines, ""]))
    for case in cases:
        if not case.results():
            print("No result:", case.text, *{each.get(case.text, "") for each in seen}, sep="\n  ")


if __name__ == "__main__":
    record(*sys.argv[1:])
