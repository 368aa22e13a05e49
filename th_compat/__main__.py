"""`python -m th_compat` is the `th-compat` command."""

import sys

from th_compat.cli import main

sys.exit(main())
