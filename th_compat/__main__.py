"""`python -m th_compat` is the `th-compat` command."""

import os
import sys
from importlib import import_module

if sys.path[0] == os.getcwd():  # an old program's own random.py must not hide Python's
    sys.path[0] = os.path.dirname(sys.executable)
sys.exit(import_module("th_compat.cli").main())
