"""Import time, memory, and how costs grow with size. Each figure comes from a fresh interpreter."""

from __future__ import annotations

import os
import subprocess
import sys

from timing import Figures

MODULES = {"th_compat": "th_compat", "torch": "torch", "NumPy": "numpy"}
IMPORTS = 7
SCALING_RUNS = 3

PRELUDE = """
import os, sys, time
def resident():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
start = time.perf_counter()
lib = __import__(sys.argv[1])
import_seconds = time.perf_counter() - start
"""
IMPORT = "print(import_seconds, resident())"
# Both print processor seconds and bytes, per tensor or per element. Elapsed time would count other
# processes against the longer run.
LIVE_TENSORS = """
count = int(sys.argv[2])
live = [None] * count
before, start = resident(), time.process_time()
for index in range(count):
    live[index] = lib.empty((2, 3), dtype=lib.float32)
print((time.process_time() - start) / count, (resident() - before) / count)
"""
NEW_TENSOR = """
count, best = int(sys.argv[2]), float("inf")
lib.set_num_threads(1)
source = lib.empty((count // 4000, 4000)).fill_(1)
for _ in range(3):
    result = None
    before, start = resident(), time.process_time()
    result = {}
    best = min(best, time.process_time() - start)
print(best / count, (resident() - before) / count)
"""
SCALING = {
    "live 2x3 tensors": (LIVE_TENSORS, 100_000),
    "elements, clone": (NEW_TENSOR.format("source.clone()"), 10_000_000),
    "elements, transposed copy": (NEW_TENSOR.format("source.t().contiguous()"), 10_000_000),
    "elements, cast to float64": (NEW_TENSOR.format("source.to(lib.float64)"), 10_000_000),
}


def measure(script: str, module: str, count: int = 0) -> tuple[float, float]:
    command = [sys.executable, "-c", PRELUDE + script, module, str(count)]
    # An installed package has its bytecode; an editable one must be allowed to write it.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    seconds, nbytes = subprocess.check_output(command, env=environment).split()
    return float(seconds), float(nbytes)


def footprint() -> Figures:
    rows = []
    for name, module in MODULES.items():
        seconds, resident = min(measure(IMPORT, module) for _ in range(IMPORTS))
        _, per_tensor = measure(LIVE_TENSORS, module, 300_000)
        rows.append([name, f"{seconds * 1e3:.1f}", f"{resident / 2**20:.0f}", f"{per_tensor:.0f}"])
    header = ["", "Import, ms", "Interpreter after import, MiB", "Bytes per live 2x3 tensor"]
    return Figures("Import and memory", header, rows)


def scaling() -> Figures:
    rows = []
    for name, (script, count) in SCALING.items():
        runs = [
            min(measure(script, "th_compat", size) for _ in range(SCALING_RUNS))
            for size in (count, 10 * count)
        ]
        times = [f"{seconds * 1e9:.2f}" for seconds, _ in runs]
        rows.append([f"{count:,} {name}", *times, *(f"{nbytes:.1f}" for _, nbytes in runs)])
    header = ["", "ns each", "ns each, ten times as many", "Bytes each", "Bytes each, ten times"]
    return Figures("Ten times the size", header, rows)
