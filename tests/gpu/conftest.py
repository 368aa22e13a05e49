"""These tests need a GPU, a CUDA build of torch, and nvcc."""

import shutil

import pytest
import torch
from support.cuda import build_old_project


@pytest.fixture(scope="session", autouse=True)
def _needs_gpu():
    if not torch.cuda.is_available():
        pytest.skip("torch sees no GPU")


@pytest.fixture(scope="session")
def extension(_needs_gpu, tmp_path_factory):
    if shutil.which("nvcc") is None:
        pytest.skip("nvcc is not on PATH")
    return build_old_project(tmp_path_factory.mktemp("old_cuda"))


@pytest.fixture(autouse=True)
def backend():
    """The real backend, which the test device may have replaced earlier in the run."""
    from th_compat._bridge import _placement

    return _placement.current.backend
