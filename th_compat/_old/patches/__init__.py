"""The changes to torch that old Python wrappers need. Importing torch.utils.ffi makes them."""

import functools


@functools.cache
def install() -> None:
    """Revive instance-style Functions and resizing through `.data`. Later calls do nothing."""
    from th_compat._old.patches import data_aliases, functions

    data_aliases.install()
    functions.install()
    _restore_get_all_dtypes()


def _restore_get_all_dtypes() -> None:
    """The test suites of old extensions loop over it, and expect the eight types of torch 0.4."""
    import torch

    names = ("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
    vars(torch.testing).setdefault("get_all_dtypes", lambda: [getattr(torch, n) for n in names])
