"""What the CUDA tests share."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

needs_nvcc = pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not on PATH")


def th_compat_exec(*command, **options):
    """Run `th-compat exec` and capture its output."""
    return subprocess.run(
        [sys.executable, "-m", "th_compat", "exec", *map(str, command)],
        capture_output=True,
        text=True,
        check=False,
        **options,
    )


def build_old_project(folder):
    """Build cuda_project/ in `folder`, by its own script, and import it."""
    shutil.copytree(Path(__file__).with_name("cuda_project"), folder, dirs_exist_ok=True)
    environment = {**os.environ, "PYTHON": sys.executable}
    result = th_compat_exec("bash", "make.sh", cwd=folder, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    sys.modules.pop("old_cuda", None)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("old_cuda")


def check_linear_layer(extension, to_cuda):
    """An old-style Function with a resize, gemm and backward, against torch's own layer."""
    import torch
    import torch.utils.ffi

    class Linear(torch.autograd.Function):
        def forward(self, x, weight):
            self.save_for_backward(x, weight)
            output = to_cuda(x.new())
            extension.linear(x, weight, output)
            return output

        def backward(self, grad_output):
            grads = [to_cuda(grad_output.new()) for _ in range(2)]
            extension.linear_backward(*self.saved_tensors, to_cuda(grad_output), *grads)
            return tuple(grads)

    generator = torch.Generator().manual_seed(0)
    plain = [torch.randn(7, 5, generator=generator).t(), torch.randn(3, 7, generator=generator)]
    placed = [to_cuda(plain[0].t().clone()).t(), to_cuda(plain[1].clone())]
    placed = [tensor.requires_grad_() for tensor in placed]
    expected = torch.nn.functional.linear(*(tensor.requires_grad_() for tensor in plain))
    actual = Linear()(*placed)
    for output in (expected, actual):
        output.square().sum().backward()
    torch.testing.assert_close(actual.cpu(), expected, rtol=1e-4, atol=1e-4)
    for ours, theirs in zip(placed, plain, strict=True):
        torch.testing.assert_close(ours.grad.cpu(), theirs.grad, rtol=1e-4, atol=1e-4)
