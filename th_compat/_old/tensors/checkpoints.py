"""`torch.load`, for files that hold whole models, and for those that torch 0.3 or 0.4 saved."""

from __future__ import annotations

import inspect
import re
import warnings
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn
from torch.serialization import SourceChangeWarning

from th_compat._old import journal, settings
from th_compat._old.reading import patterns as rules
from th_compat._old.stand_ins.pickles import RestrictedUnpickler
from th_compat._old.tensors import classes, kinds, layers, losses, optimizers

_TENSOR_PARTS = re.compile(
    r"torch\._utils\._rebuild_(tensor|tensor_v[23]|parameter|parameter_with_state|sparse_tensor)|"
    r"torch\._tensor\._rebuild_from_type_v2|torch\.serialization\._get_layout|"
    r"torch\.(Size|device|Tensor|u?int\d+|b?float\d+|complex\d+|bool)|"
    r"torch(\.cuda)?\.[A-Z][a-z]+(Tensor|Storage)|torch\.nn\.parameter\.Parameter|"
    r"torch\.nn\.utils\.(weight_norm\.WeightNorm|spectral_norm\.SpectralNorm\w*)|"
    r"torch\._C\._nn\.(gelu|softplus|log_sigmoid)"
)
_ACTIVATIONS = re.compile(
    r"(torch\.nn\.functional\.|th_compat\._old\.tensors\.api\.torch:(nn:functional:)?)"
    r"(relu6?|leaky_relu|s?elu|tanh|sigmoid|softplus|(log_)?softmax|\w+_loss|cross_entropy|"
    r"(max|avg)_pool\dd|dropout)"
)
_CLASS_HOMES = re.compile(
    r"(torch\.nn|torch\.optim|torchvision\.(models|ops)|th_compat\._old\.tensors)(\.\w+)*"
)
_CLASS_BASES = (
    nn.Module,
    torch.optim.Optimizer,
    torch.optim.lr_scheduler.LRScheduler,
    optimizers._LRScheduler,
)


class _SavedVariable:
    """Pickle makes a Variable with `__new__`, and then gives it its flags."""

    def __new__(cls, data: Any = None) -> Any:
        return classes.Variable(data)


def _no_backend() -> None:
    """Every module of that time held THNN's table of functions."""


_GONE = {
    "torch.autograd.variable.Variable": _SavedVariable,
    "torch.nn.backends.thnn._get_thnn_function_backend": _no_backend,
    "torch.nn.modules.loss.NLLLoss2d": nn.NLLLoss,
    "torch.tensor.Tensor": torch.Tensor,
}


class _Unpickler(RestrictedUnpickler):
    def find_trusted(self, module: str, name: str) -> Any:
        dotted = f"{module}.{name}"
        if dotted in _GONE:
            return classes.old_form(_GONE[dotted])
        if _TENSOR_PARTS.fullmatch(dotted) or _ACTIVATIONS.fullmatch(dotted):
            return self.find_any(module, name)
        if _CLASS_HOMES.fullmatch(module) and name.isidentifier():
            found = self.find_any(module, name)
            is_class = isinstance(found, type) and issubclass(found, _CLASS_BASES)
            if is_class and _CLASS_HOMES.fullmatch(found.__module__):
                return classes.old_form(found) if issubclass(found, nn.Module) else found
        return super().find_trusted(module, name)

    def load(self) -> Any:
        result = super().load()
        for each in self.memo.copy().values():
            if isinstance(each, nn.Module) and "_backend" in vars(each):
                _modernise(each)
        return result


def _modernise(module: Any) -> None:
    """Give a module that an old torch saved the attributes that today's methods read."""
    state = vars(module)
    del state["_backend"]
    if isinstance(module, nn.modules.loss._Loss) and "reduction" not in state:
        flags = (state.pop(name, None) for name in ("size_average", "reduce"))
        state["reduction"] = losses.reduction_of(*flags)
    if isinstance(module, nn.Upsample) and "linear" in module.mode:
        state.setdefault("align_corners", True)
    if isinstance(module, nn.modules.batchnorm._NormBase):
        module._buffers.setdefault(layers.COUNTER, None if kinds.HAS_VARIABLES else torch.tensor(0))
    for cls in type(module).__mro__:
        if cls.__module__.startswith("torch.nn.") and "__init__" in vars(cls):
            for name, parameter in inspect.signature(vars(cls)["__init__"]).parameters.items():
                is_setting = parameter.default is not parameter.empty and name[0] != "_"
                if is_setting and name not in ("device", "dtype") and not hasattr(module, name):
                    state[name] = parameter.default


_PICKLE: Any = SimpleNamespace(
    __name__="pickle",
    Unpickler=_Unpickler,
    load=lambda file, **keywords: _Unpickler(file, **keywords).load(),
)


def _refuse_script(file: Any) -> None:
    """torch.load hands a TorchScript archive, which is a program, to its own interpreter."""
    reading: Any = torch.serialization
    with reading._open_file_like(file, "rb") as stream:
        start = stream.tell()
        if reading._is_zipfile(stream):
            with reading._open_zipfile_reader(stream) as archive:
                if reading._is_torchscript_zip(archive):
                    raise journal.OldIdiomError(
                        f"{journal.here()}this file is TorchScript, which runs code as it loads. "
                        "If you trust the file, pass --trust-pickles to th-compat run."
                    )
        stream.seek(start)


@classes.replaces(torch.load)
def load(f: Any, map_location: Any = None, pickle_module: Any = None, **keywords: Any) -> Any:
    chosen, file = settings.current(), getattr(f, "buffer", f)
    map_location = "cpu" if chosen.cpu else map_location
    if keywords.pop("weights_only", False):
        return torch.load(file, map_location, weights_only=True, **keywords)
    journal.note(rules.CHECKPOINTS)
    if not chosen.trust_pickles:
        _refuse_script(file)
    reader = pickle_module if chosen.trust_pickles and pickle_module else _PICKLE
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SourceChangeWarning)  # torch's own classes have all changed
        warnings.filterwarnings("ignore", "Couldn't retrieve source code")
        options = {"encoding": "latin1", **keywords}
        return torch.load(file, map_location, reader, weights_only=False, **options)
