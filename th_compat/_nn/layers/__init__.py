"""The one definition of each layer: a function of its input and its fields, named as in Torch7.

Autograd gives the backward. Dimensions and positions count from 0. Where it can, a function lists
its fields as `torch.legacy.nn`'s constructor took them. Generated files get copies of these
functions, so they use only `math`, `torch`, `F`, the names in `module.py`, and each other.
"""

from __future__ import annotations

from collections.abc import Callable

from th_compat._nn.layers import convolutions, normalizations, pointwise, pooling, shapes, tables
from th_compat._nn.module import Value

LAYERS: dict[str, Callable[..., Value]] = {
    name: function
    for module in (convolutions, normalizations, pointwise, pooling, shapes, tables)
    for name, function in vars(module).items()
    if name[0].isupper() and getattr(function, "__module__", None) == module.__name__
}
