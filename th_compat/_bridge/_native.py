"""The functions of cdef/glue/bridge_call.c, which adds them to this module."""

import sys
from collections.abc import Callable
from typing import Any

from th_compat._lib import lib

invoke: Callable[..., Any]
# What lent the C storage at this address, or None.
owner_of: Callable[[int], Any]
count_loans: Callable[[], int]

if lib.thx_glue_bridge_export(id(sys.modules[__name__])):
    raise ImportError("the bridge's C functions could not be loaded")
