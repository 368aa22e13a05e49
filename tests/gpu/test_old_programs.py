"""Old code on CUDA tensors, under the engine of `th-compat run`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import recorded_cases

REPLAY = Path(recorded_cases.__file__).with_name("replay.py")
# Those whose recorded values do not depend on the device, as random numbers and ties do.
MOVED = """
    align_corners byte_masks changed_defaults checkpoints contiguous_results conv_arguments
    data_resize empty_tensors factory_types functions gradients indexing integer_arithmetic
    integer_gradient losses modules numbers optimizers packed_pairs removed_functions same_count
    scalar_index type_tests volatile
"""


def replay(*arguments, **variables):
    command, environment = [sys.executable, REPLAY, *arguments], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr


@pytest.mark.parametrize("mode", ["on", "off"])
def test_the_cases_for_gpus_pass_and_need_their_changes(cuda, mode):
    if torch.cuda.device_count() < 2:
        pytest.skip("there is one GPU")
    replay(mode, GPU="1")


def test_the_recorded_cases_give_their_results_on_a_gpu(cuda):
    replay("moved", *MOVED.split())
