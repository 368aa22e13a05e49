"""What `th-compat run` costs: a training step against a hand port, and the start of a program."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Figures

FILES = 200
STARTS = 5

# The two differ only in what fills the braces.
TRAINING = """
import torch, torch.nn as nn, torch.nn.functional as F
from torch.autograd import Variable

class Net(nn.Module):
    def __init__(self):
        super(Net, self).__init__()
        self.first, self.norm = nn.Conv2d(1, 10, 5), nn.BatchNorm2d(10)
        self.second, self.score = nn.Conv2d(10, 20, 5), nn.Linear(320, 10)

    def forward(self, x):
        x = F.relu(F.max_pool2d(self.norm(self.first(x)), 2))
        x = F.relu(F.max_pool2d(self.second(x), 2))
        return F.log_softmax(self.score(x.view(x.size(0), -1)), dim=1)

def make_step(batch):
    net = Net()
    optimizer = torch.optim.SGD(net.parameters(), lr=0.001, momentum=0.5)
    images, labels = torch.randn(batch, 1, 28, 28), torch.zeros(batch).long()

    def step():
        optimizer.zero_grad()
        output = net({wrap}(images))
        loss = F.nll_loss(output, {wrap}(labels))
        loss.backward()
        optimizer.step()
        return loss{value}, (output.data.max(1)[1] == labels).sum(){count}

    return step
"""
# The port is outside the program's folder, so both run in one process and can take turns.
RACE = """
import sys, time, torch, old, port
torch.set_num_threads(1)
for batch in map(int, sys.argv[1:]):
    steps, best = [old.make_step(batch), port.make_step(batch)], [1e9, 1e9]
    for _ in range(150):
        for index, step in enumerate(steps):
            start = time.process_time()
            step()
            best[index] = min(best[index], time.process_time() - start)
    print(*best)
"""
MODULE = "def scaled(values, n):\n    return [each * n / 2 for each in values[1:]]\n" * 50
BATCHES = ("64", "8")
RUN = [sys.executable, "-m", "th_compat", "run", "--quiet"]


def _steps(folder: Path, environment: dict[str, str]) -> list[list[str]]:
    old = TRAINING.format(wrap="Variable", value=".data[0]", count="")
    (folder / "program" / "old.py").write_text(old)
    (folder / "port.py").write_text(TRAINING.format(wrap="", value=".item()", count=".item()"))
    (folder / "program" / "race.py").write_text(RACE)
    command = [*RUN, "--torch", "0.3", str(folder / "program" / "race.py"), *BATCHES]
    output = subprocess.check_output(command, env=environment | {"PYTHONPATH": str(folder)})
    rows = []
    for batch, line in zip(BATCHES, output.splitlines(), strict=True):
        ours, port = map(float, line.split())
        name = f"A training step of a small conv net, batch of {batch}"
        rows.append([name, f"{ours * 1e3:.2f} ms", f"{port * 1e3:.2f} ms", f"{ours / port:.2f}x"])
    return rows


def _cpu_seconds(command: list[str], environment: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=environment, check=True, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _start(folder: Path, environment: dict[str, str]) -> list[str]:
    for number in range(FILES):
        (folder / f"part{number}.py").write_text(MODULE)
    script = folder / "start.py"
    script.write_text("".join(f"import part{number}\n" for number in range(FILES)))
    ours, plain = (
        min(_cpu_seconds([*command, str(script)], environment) for _ in range(STARTS))
        for command in (RUN, [sys.executable])
    )
    name = f"A second start of {FILES} files"
    return [name, f"{ours:.2f} s", f"{plain:.2f} s", f"{ours - plain:+.2f} s"]


def old_programs() -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "program").mkdir()
        environment = dict(os.environ, XDG_CACHE_HOME=scratch)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        rows = [*_steps(folder, environment), _start(folder / "program", environment)]
    header = ["CPU time", "`th-compat run`", "Plain Python, ported by hand", "Cost"]
    return Figures("Old programs", header, rows)
