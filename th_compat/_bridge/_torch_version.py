"""The oldest torch that th_compat works with."""

import re

OLDEST = 2, 11


def require_recent_torch() -> None:
    """Call this before importing any module here that imports torch."""
    import torch

    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < OLDEST:
        oldest = ".".join(map(str, OLDEST))
        raise ImportError(
            f"th_compat needs torch {oldest} or later, and this is torch {torch.__version__}. "
            f"Run: pip install 'torch>={oldest}'"
        )
