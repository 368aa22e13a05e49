"""Turns tests/run/recorded/torch_ERA.txt into a program that prints one result for each case.

A case is one line: statements and then an expression, with `; ` between them. The line below it,
after `=> `, is what it gave on PyTorch 0.3.1, or on 1.0.0 for the cases in which that agrees with
the source of 0.4.1. `python recorded_cases.py ERA PYTHON` records them again with that Python.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "run" / "recorded"
ARROW = "  => "
MAIN = """
for case in [value for name, value in list(globals().items()) if name.startswith("case_")]:
    try:
        print(json.dumps(show(case())))
    except Exception as error:
        print(json.dumps("raises {!r}".format(error)))
"""


def lines(era):
    return (FOLDER / f"torch_{era}.txt").read_text().splitlines()


def is_case(line):
    return not line.startswith(("#", ARROW))


def recorded(era):
    results = [json.loads(each[len(ARROW) :]) for each in lines(era) if each.startswith(ARROW)]
    return dict(zip(filter(is_case, lines(era)), results, strict=True))


def program(cases):
    parts = [(FOLDER / "prelude.txt").read_text()]
    for number, case in enumerate(cases):
        *statements, result = case.split("; ")
        parts.append("\n    ".join([f"def case_{number}():", *statements, f"return {result}"]))
    return "\n".join([*parts, MAIN])


def record(era, python):
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        print(program(filter(is_case, lines(era))), file=file, flush=True)
        output = subprocess.check_output([python, "-W", "ignore", file.name], text=True)
    results = iter(output.splitlines())
    kept = [each for each in lines(era) if not each.startswith(ARROW)]
    text = [f"{each}\n{ARROW}{next(results)}" if is_case(each) else each for each in kept]
    (FOLDER / f"torch_{era}.txt").write_text("\n".join([*text, ""]))


if __name__ == "__main__":
    record(*sys.argv[1:])
