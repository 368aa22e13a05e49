"""The only module of ours that a model saved under `th-compat run` names. It cannot change."""

from th_compat._old.engine.meaning import restore
from th_compat._old.torch_then.kinds import call_hook
from th_compat._old.torch_then.names import blank

__all__ = ["blank", "call_hook", "restore"]
