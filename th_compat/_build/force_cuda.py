"""`th-compat exec --cuda`: build scripts take their CUDA branch on a machine with no GPU."""

from __future__ import annotations

import functools
import os
import sys
from types import ModuleType

import wrapt


def _claim_a_gpu(cuda: ModuleType) -> None:
    really_available = cuda.is_available
    torch_folder = os.path.dirname(cuda.__path__[0]) + os.sep

    def is_available() -> bool:
        # torch itself must hear the truth, or it would go on to use the GPU.
        caller = sys._getframe(1).f_code.co_filename
        return not caller.startswith(torch_folder) or really_available()

    cuda.is_available = is_available  # type: ignore[attr-defined]


@functools.cache  # a virtual environment reads its .pth files twice
def start() -> None:
    wrapt.register_post_import_hook(_claim_a_gpu, "torch.cuda")
