"""Each change has a recorded case that fails when the change is switched off."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import recorded_cases

IS_NEWEST = sys.version_info >= (3, 14) and torch.__version__ >= "2.16"


@pytest.mark.skipif(not IS_NEWEST, reason="some changes have not reached this Python or torch")
def test_every_change_is_needed():
    replay = Path(recorded_cases.__file__).with_name("replay.py")
    done = subprocess.run([sys.executable, replay, "off"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr
