"""What the test suites of old extensions need."""

import torch


def restore_get_all_dtypes() -> None:
    """They loop over it, and expect the eight types of torch 0.4."""
    names = ("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
    vars(torch.testing).setdefault("get_all_dtypes", lambda: [getattr(torch, n) for n in names])
