"""What `th-compat run` costs: the program's own code, a library's code, and the start."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Figures

FILES = 300
TURNS = 3  # of whole processes

# Each function prepares a piece of work. All of it means the same in every release.
WORK = '''
import numpy as np, torch, torch.nn as nn, torch.nn.functional as F
from torch.autograd import Variable

def sorting():
    """A loop with comparisons and indexing"""
    def work():
        values = [n * 37 % 101 for n in range(120)]
        for end in range(1, len(values)):
            while end > 0 and values[end] < values[end - 1]:
                values[end], values[end - 1] = values[end - 1], values[end]
                end -= 1
    return work

def counting():
    """Counting words"""
    lines = ["The quick fox number %d jumps over the dog" % (n % 40) for n in range(400)]
    def work():
        counts = {}
        for line in lines:
            for word in line.lower().split():
                counts[word] = counts.get(word, 0) + 1
    return work

def appending():
    """Adding to a string"""
    def work():
        text = ""
        for n in range(3000):
            text += "line %d of a long report that grows\\n" % n
    return work

def arrays():
    """Small NumPy operations"""
    points = np.linspace(0, 1, 200).reshape(100, 2)
    return lambda: [np.sqrt(((points - point) ** 2).sum(1)).max() for point in points]

def elements():
    """Single elements of a tensor"""
    labels = torch.zeros(300).long()
    def work():
        for n in range(300):
            labels[n] = int(labels[n - 1]) + 1
    return work

def tiny():
    """Operations on 8 elements"""
    a, b = Variable(torch.ones(2, 4)), Variable(torch.ones(2, 4))
    return lambda: [((a + b) * a).sigmoid().view(a.size(0), -1).t() for _ in range(100)]

def cell():
    """A small recurrent cell, with backward"""
    layer, steps = nn.Linear(64, 64), Variable(torch.ones(25, 4, 32))
    def work():
        state = Variable(torch.zeros(4, 32))
        for step in steps:
            gate, new = layer(torch.cat([step, state], 1)).chunk(2, 1)
            state = gate.sigmoid() * state + new.tanh()
        state.sum().backward()
    return work

def training():
    """A training step of a small conv net"""
    net = nn.Sequential(nn.Conv2d(1, 10, 5), nn.BatchNorm2d(10), nn.MaxPool2d(2), nn.ReLU())
    optimizer = torch.optim.Adam(net.parameters(), 1e-4)
    images, labels = Variable(torch.randn(8, 1, 28, 28)), Variable(torch.zeros(8).long())
    def work():
        optimizer.zero_grad()
        F.cross_entropy(net(images).view(8, -1), labels).backward()
        optimizer.step()
    return work

ROWS = [sorting, counting, appending, arrays, elements, tiny, cell, training]
'''
# `library` is outside the program's folder, so both copies run in one process and take turns.
RACE = """
import importlib, json, sys, time, torch
torch.set_num_threads(1)
seconds = {}
for rows in zip(*[importlib.import_module(name).ROWS for name in sys.argv[1:]]):
    works, best = [row() for row in rows], [1e9] * len(rows)
    for _ in range(60):
        for index, work in enumerate(works):
            start = time.process_time()
            work()
            best[index] = min(best[index], time.process_time() - start)
    seconds[rows[0].__doc__] = best
print(json.dumps(seconds))
"""
MODULE = "def show(values, n):\n    print [each * n / 2 for each in values[1:]]\n" * 85
STACKS = {
    "torch 1.7": ["--torch", "1.7", "--python", "3"],
    "torch 0.4": ["--torch", "0.4", "--python", "3"],
    "torch 0.3": ["--torch", "0.3", "--python", "3"],
    "0.3 and Python 2": ["--torch", "0.3", "--python", "2"],
}
RUN = [sys.executable, "-m", "th_compat", "run"]


def _race(command: list[str], folder: Path, environment: dict[str, str]) -> dict[str, list[float]]:
    output = subprocess.check_output(
        command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
    )
    seconds: dict[str, list[float]] = json.loads(output)
    return seconds


def _costs(folder: Path, environment: dict[str, str]) -> list[list[str]]:
    (folder / "own.py").write_text(WORK)
    (folder / "race.py").write_text(RACE)
    (folder.parent / "library.py").write_text(WORK)
    environment = environment | {"PYTHONPATH": str(folder.parent)}
    (folder / ".git").mkdir()
    commands = {name: [*RUN, *flags, "race.py", "own", "library"] for name, flags in STACKS.items()}
    commands["plain"] = [sys.executable, "race.py", "library"]
    turns = [{n: _race(c, folder, environment) for n, c in commands.items()} for _ in range(TURNS)]
    rows = []
    for work in turns[0]["plain"]:
        plain = min(turn["plain"][work][0] for turn in turns)
        own = [min(turn[name][work][0] for turn in turns) for name in STACKS]
        library = min(turn["torch 0.3"][work][1] for turn in turns)
        rows.append([work, *(f"{each / plain:.2f}x" for each in (*own, library))])
    return rows


def _cpu_seconds(command: list[str], environment: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=environment, check=True, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _starts(folder: Path, environment: dict[str, str]) -> list[list[str]]:
    for number in range(FILES):
        (folder / f"part{number}.py").write_text(MODULE)
    script = folder / "start.py"
    script.write_text("".join(f"import part{number}\n" for number in range(FILES)))
    first, *later = (_cpu_seconds([*RUN, str(script)], environment) for _ in range(1 + TURNS))
    files = f"{FILES} files of Python 2"
    starts = {f"A first start of {files}": first, "A later start": min(later)}
    return [[name, *[""] * (len(STACKS) - 1), f"{s:.1f} s", ""] for name, s in starts.items()]


def old_programs() -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "program")
        folder.mkdir()
        environment = dict(os.environ, XDG_CACHE_HOME=scratch)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        rows = [*_costs(folder, environment), *_starts(folder, environment)]
    return Figures("Old programs", ["CPU time over plain Python's", *STACKS, "In a library"], rows)
