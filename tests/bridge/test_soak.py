"""Long runs, threads, other processes, and the end of the interpreter."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

PROGRAMS = Path(__file__).parent / "programs"


def test_memory_stays_flat(run_script):
    calls = os.environ.get("TH_COMPAT_SOAK_CALLS", "50000")
    report = run_script(PROGRAMS / "soak.py", calls).stdout
    print(report)
    assert report.startswith(f"{calls} calls")


def test_threads_share_inputs_and_keep_their_errors_apart(probe):
    shared = torch.ones(64)

    def work(number):
        for _ in range(300):
            output = torch.empty(0)
            probe.square_forward(shared, output, number)
            assert probe.sum(probe.doubled(output)) == 128 * number
            with pytest.raises(torch.FatalError, match=f"^thread {number} "):
                probe.fail(b"thread %d" % number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))


def test_one_thread_grows_a_retained_tensor_while_others_call(probe):
    tensor = torch.ones(1)
    probe.keep(tensor)

    def grow():
        for count in range(1, 200_000, 500):
            probe.kept_resize(count)
            assert probe.kept_sum() == 2 * count

    with ThreadPoolExecutor(1) as pool:
        growth = pool.submit(grow)
        while not growth.done():
            assert probe.dimensions(torch.ones(1)) == 1
        growth.result()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader_workers(run_script, method):
    run_script(PROGRAMS / "data_loader.py", method)


def test_distributed_data_parallel(run_script):
    output = run_script(PROGRAMS / "distributed.py").stdout
    assert "rank 0 agrees" in output and "rank 1 agrees" in output


def test_interpreter_exit(run_script):
    process = run_script("""
        import atexit, torch, bridge_probe as probe

        class Late:
            def __del__(self, resize=probe.resize, output=torch.empty(0)):
                resize(output, 2, 2, 1)
                print("finalizer", output.numel(), flush=True)

        late, result = Late(), probe.make(3)
        atexit.register(lambda: print("atexit", probe.kept_sum(), flush=True))
        probe.keep_until_exit(torch.ones(5))
    """)
    assert process.stdout.splitlines() == [
        "atexit 5.0",
        "finalizer 4",
        "sum 5",
        "cannot resize Python's memory after Python has exited",
    ]
    assert not process.stderr
