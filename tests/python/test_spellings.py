"""Calls as torch's users write them. Each must give torch's result or its class of error."""

import numpy as np
import pytest
import torch
from support import twins

import th_compat as th

CALLS = """
t.view(dtype=m.int32)
m.view_copy(t, dtype=m.int32)
m.split(tensor=t, split_size_or_sections=[1, 2], dim=1)[1]
m.empty_like(t, layout=m.strided, pin_memory=False).zero_()
m.arange(0, 3, 0.5, dtype=m.int64)
m.tensor(torch.empty(0, 3))
m.tensor([np.empty((0, 3), np.float32)])
m.tensor(np.array([1, 2], dtype=np.uint16), dtype=m.int32)
m.Tensor(t.long())
t.new(0, 2, device="cpu")
t.set_(t.untyped_storage(), 1, (2,), None)
(t == 1).resize_(20)[:6]
m.tensor([t.nbytes, t.itemsize, t.is_cpu, t.untyped_storage().is_cuda])
m.tensor([t.is_set_to(other) for other in (t.detach(), t.t(), t[1:], t.clone())])
m.tensor(m.UntypedStorage([1, 2, 3])[1:].tolist())
m.UntypedStorage([1, 2, 3])[::2]
m.sparse_coo_tensor([[0]], [1.0], (2,), check_invariants=True).to_dense()
m.sparse_coo_tensor([[0]], [1.0], check_invariants=True).__dlpack__()
m.ops.aten.clone(m.sparse_coo_tensor([[0]], [1.0], check_invariants=True)).to_dense()
t.indices()
t.values()
m.frombuffer(bytearray(8), dtype=None)
m.from_dlpack(t.numpy(), device="cpu")
m.from_dlpack(t.numpy(), copy=True).zero_().copy_(t)
"""


def outcome(module, call):
    grid = module.arange(6, dtype=module.float32).view(2, 3)
    try:
        result = eval(call, {"m": module, "t": grid, "np": np, "torch": torch})
    except (RuntimeError, TypeError, ValueError, BufferError) as error:
        return twins.builtin_class(error)
    return str(result.dtype).partition(".")[2], tuple(result.shape), result.tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("call", CALLS.strip().splitlines())
def test_the_answer_is_that_of_torch(call):
    assert outcome(th, call) == outcome(torch, call)
