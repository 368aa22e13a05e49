"""Gives the null GPU's operators their values.

Each one first runs torch's CUDA host code, with all of its checks. Its results are then overwritten
with those of the CPU's kernel.
"""

import ctypes
import re
import threading

import torch
import torch.cuda.nccl
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

# They launch no kernel, or, like cuDNN's recurrent layers, have none on the CPU.
_HOST_ONLY = {
    *("set_", "resize_", "resize_as_", "empty", "empty_like", "empty_strided", "new_empty"),
    *("new_empty_strided", "record_stream", "_local_scalar_dense", "is_pinned", "_pin_memory"),
    *("is_set_to", "is_same_size", "_lazy_clone", "_cudnn_rnn", "_cudnn_rnn_backward"),
    *("_cudnn_rnn_flatten_weight", "_cudnn_init_dropout_state"),
}
# Their host code waits for a kernel and reads what it wrote, so only the CPU's can run.
_READ_BACK = {"nonzero", "masked_select", "equal", "_unique2", "unique_consecutive", "bincount"}
_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # which they do for a mask
# Those of cuDNN, cuFFT and cuSOLVER.
_WITHOUT_STAND_IN = re.compile(r"_?(convolution|fft_|linalg_(?!vector)|cholesky|geqrf|ormqr).*")
_CPU = torch.device("cpu")
_storage_at = torch._C._construct_storage_from_data_pointer


def _on_host(tensor):
    """Return a CPU tensor on the same memory."""
    if not tensor.is_cuda:
        return tensor
    storage, view = tensor.untyped_storage(), torch.empty(0, dtype=tensor.dtype, device=_CPU)
    if not tensor.numel():
        return view.new_empty(tensor.shape)
    memory = _storage_at(storage.data_ptr(), _CPU, storage.nbytes())
    return view.set_(memory, tensor.storage_offset(), tensor.shape, tensor.stride())


def _device_of(value):
    return value.device if isinstance(value, torch.Tensor) else value


def _is_cuda(value):
    return isinstance(value, torch.Tensor | torch.device) and _device_of(value).type == "cuda"


def _reads_back(name, arguments):
    if name in _INDEXING and arguments[0].is_cuda:
        return any(each is not None and each.element_size() == 1 for each in arguments[1])
    return name in _READ_BACK


def _written(operator, arguments, keywords):
    parameters = operator._schema.arguments
    given = {**dict(zip((each.name for each in parameters), arguments, strict=False)), **keywords}
    written = [given.get(each.name) for each in parameters if each.is_write]
    if operator is torch.ops.aten.native_batch_norm.default:  # whose schema does not say so
        written = arguments[3:5]
    return [each for each in tree_leaves(written) if each is not None]


class _Operands:
    """The CPU's copies of one call's arguments, as they were before it."""

    def __init__(self, arguments, keywords):
        self.copies = {}
        self.arguments, self.keywords = tree_map(self._copy, (arguments, keywords))

    def _copy(self, value):
        if isinstance(value, torch.Generator) and value.device.type == "cuda":
            return None
        if not isinstance(value, torch.Tensor):
            return _CPU if _is_cuda(value) else value
        if id(value) not in self.copies:
            view = _on_host(value)
            # No copy can stand for an expanded tensor.
            self.copies[id(value)] = view if 0 in view.stride() else view.clone()
        return self.copies[id(value)]

    def run(self, operator, device):
        if torch.Tag.nondeterministic_seeded not in operator.tags:
            return operator(*self.arguments, **self.keywords)
        generator = torch.cuda.default_generators[device.index or 0]
        with torch.random.fork_rng([]):
            seed = hash((generator.initial_seed(), generator.get_offset()))
            torch.default_generator.manual_seed(seed)
            return operator(*self.arguments, **self.keywords)


class Values(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):  # which would import it, and that takes seconds
        return False

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        keywords, name = keywords or {}, operator.overloadpacket.__name__
        devices = [_device_of(x) for x in tree_leaves((arguments, keywords)) if _is_cuda(x)]
        is_view = operator.is_view or torch.Tag.inplace_view in operator.tags
        is_collective = operator.namespace == "c10d"  # gloo copies to the host by itself
        if not devices or types or is_view or is_collective or name in _HOST_ONLY:
            return operator(*arguments, **keywords)
        operands, reads_back = _Operands(arguments, keywords), _reads_back(name, arguments)
        has_host_code = not reads_back and not _WITHOUT_STAND_IN.fullmatch(name)
        results = operator(*arguments, **keywords) if has_host_code else None
        values = operands.run(operator, devices[0])
        written = _written(operator, arguments, keywords)
        for tensor in (each for each in written if 0 not in each.stride()):
            _on_host(tensor).copy_(operands.copies[id(tensor)])
        if reads_back:
            ctypes.CDLL(None).cudaDeviceSynchronize()
        if not has_host_code and written:
            return written[0] if len(written) == 1 else tuple(written)
        if not has_host_code:
            results = tree_map(lambda value: _empty_like(value, devices[0]), values)
        for result, value in zip(tree_leaves(results), tree_leaves(values), strict=True):
            is_new = isinstance(result, torch.Tensor) and all(result is not x for x in written)
            if is_new and value is not None and result.shape == value.shape:
                _on_host(result).copy_(value)
        return results


def _empty_like(value, device):
    return torch.empty_like(value, device=device) if isinstance(value, torch.Tensor) else value


# The CPU has no fused recurrent cells. Their last result is only for their own backward.


def _lstm_cell(from_input, from_state, cell, input_bias=None, state_bias=None):
    gates = from_input + from_state + (0 if input_bias is None else input_bias + state_bias)
    enter, forget, new, leave = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * new.tanh()
    return leave.sigmoid() * cell.tanh(), cell, gates


def _gru_cell(from_input, from_state, state, input_bias=None, state_bias=None):
    if input_bias is not None:
        from_input, from_state = from_input + input_bias, from_state + state_bias
    reset, update, _ = (from_input + from_state).sigmoid().chunk(3, 1)
    new = (from_input.chunk(3, 1)[2] + reset * from_state.chunk(3, 1)[2]).tanh()
    return new + update * (state - new), new


def _with_values(run):
    def run_with_values(thread):
        with Values():
            run(thread)

    return run_with_values


def _describe(tensor, describe=torch.Tensor.__repr__, **options):
    """Printing leaves every mode, and would read what no kernel has written."""
    if not tensor.is_cuda:
        return describe(tensor, **options)
    return f"{describe(tensor.detach().cpu())} on {tensor.device}"


_cells = torch.library.Library("aten", "IMPL")
_cells.impl("_thnn_fused_lstm_cell", _lstm_cell, "AutogradCUDA")
_cells.impl("_thnn_fused_gru_cell", _gru_cell, "AutogradCUDA")
torch.Tensor.__repr__ = _describe
torch.backends.cudnn.enabled = False  # a test may turn it on, and then gets no values from it
# NCCL has no stand-in, so DataParallel copies, as it does in a build without it.
torch.cuda.nccl.is_available = lambda tensors: False
torch._C._broadcast_coalesced = lambda tensors, devices, size: [
    [tensor.to(device) for tensor in tensors] for device in devices
]
threading.Thread._bootstrap_inner = _with_values(threading.Thread._bootstrap_inner)
Values().__enter__()
