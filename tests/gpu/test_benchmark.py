"""The CUDA rows of the benchmark run, and both sides compute the same. No timing is judged."""

import importlib
from pathlib import Path

from support.cuda import needs_nvcc


@needs_nvcc
def test_every_row_runs(gpu, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    cuda_calls = importlib.import_module("cuda_calls")
    monkeypatch.setattr(cuda_calls, "LEAST_CALLS", 1)
    table = cuda_calls.calls(0, gpu.place, [8])
    assert len(table.speedups()) == len(cuda_calls.IN_TORCH) + 2
