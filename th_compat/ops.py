"""Operators by name, as in torch.ops: `th_compat.ops.aten.resize_.default.schema`."""

from th_compat._ops.registry import aten

__all__ = ["aten"]
