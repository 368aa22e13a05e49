"""torch.distributed as it was called then."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from th_compat._old.conditions import Kind, argument
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, OldIdiomError, Rule
from th_compat._old.scope import here

rule = Rule(__name__)
groups = rule.change(
    until("0.4"), "There was a `tcp` backend, for which gloo stands in, and ranks were optional."
)
local_rank = rule.change(until("1.13"), "The launcher passed `--local_rank`.")
positions = rule.change(
    any_release("torch 2.6"), "DistributedDataParallel's sixth argument was the process group."
)
counts = rule.change(
    any_release("torch 1.9"), "SyncBatchNorm was told how many GPUs its process had."
)

_WRAPPING = "torch.nn.parallel.DistributedDataParallel.__init__"
_LATER_ARGUMENTS = "process_group bucket_cap_mb find_unused_parameters check_reduction"


@groups.wraps("torch.distributed.init_process_group")
def init_process_group(
    today: Function, backend: str, init_method: str = "env://", **options: int
) -> None:
    if init_method != "env://" and options.get("rank", -1) < 0:
        if "RANK" not in os.environ and options.get("world_size") != 1:
            raise OldIdiomError(
                f"{here()}init_process_group no longer chooses a rank for each process. "
                "Set the variable RANK to another number in each, starting from 0."
            )
        options["rank"] = int(os.environ.get("RANK", 0))
    start = {} if "store" in options else {"init_method": init_method}
    today("gloo" if backend == "tcp" else backend, **start, **options)


@positions.extends(_WRAPPING, when=argument(6, Kind.UNKNOWN & ~Kind.BOOL))
def by_name(today: Function, *arguments: object, **keywords: object) -> None:
    later = zip(_LATER_ARGUMENTS.split(), arguments[6:], strict=False)
    today(*arguments[:6], **dict(later), **keywords)


@local_rank.prepares("sys")
def respell(module: ModuleType) -> None:
    if "LOCAL_RANK" in os.environ and sys.argv[1:2] == [f"--local-rank={os.environ['LOCAL_RANK']}"]:
        sys.argv[1] = sys.argv[1].replace("local-rank", "local_rank")


counts.alias("torch.nn.SyncBatchNorm", __name__, "_specify_ddp_gpu_num=count_gpus")


def count_gpus(layer: object, gpu_size: int) -> None:
    if gpu_size > 1:
        raise ValueError("SyncBatchNorm needs a process for each GPU")
