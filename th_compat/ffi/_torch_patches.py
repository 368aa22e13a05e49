"""The changes to torch that old Python wrappers need. Importing torch.utils.ffi makes them."""

import functools


@functools.cache
def install() -> None:
    """Revive instance-style Functions and resizing through `.data`. Later calls do nothing."""
    from th_compat._bridge import _aliases
    from th_compat.ffi import _autograd

    _aliases.install()
    _autograd.install()
