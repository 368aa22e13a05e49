"""torch.distributed as it was called then."""

from __future__ import annotations

import os
from typing import Any

from torch import distributed
from torch.nn import parallel

from th_compat._old import journal, settings
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.classes import replaces

_ON_CPU = settings.current().cpu


@replaces(distributed.init_process_group)
def init_process_group(backend: str, init_method: str = "env://", **options: Any) -> None:
    if backend == "tcp" or (backend == "nccl" and _ON_CPU):
        journal.note(rules.DISTRIBUTED)
        backend = "gloo"
    if init_method != "env://" and options.get("rank", -1) < 0:
        if "RANK" not in os.environ and options.get("world_size") != 1:
            raise journal.OldIdiomError(
                f"{journal.here()}init_process_group no longer chooses a rank for each process. "
                "Set the variable RANK to another number in each, starting from 0."
            )
        options["rank"] = int(os.environ.get("RANK", 0))
    distributed.init_process_group(backend, init_method, **options)


@replaces(parallel.DistributedDataParallel)
class DistributedDataParallel(parallel.DistributedDataParallel):
    def __init__(self, module: Any, *arguments: Any, **keywords: Any) -> None:
        if _ON_CPU:
            arguments = (None, None, *arguments[2:]) if arguments else ()
            keywords = {
                k: v for k, v in keywords.items() if k not in ("device_ids", "output_device")
            }
        super().__init__(module, *arguments, **keywords)
