"""The rows for convolutions, LAPACK and files run. Our own library stands in as the peer."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import pathlib, families, th_compat
rows = families.Families(pathlib.Path(th_compat.library_path()))
print(*(table(0).is_compared for table in (rows.convolutions, rows.lapack, rows.files)))
"""


def test_every_row_runs():
    folder = Path(__file__).parents[2] / "benchmarks"
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=folder, text=True)
    assert output == "True True True\n"
