"""`torch.load`, for files that hold whole models, and for those that an old torch saved."""

from __future__ import annotations

import enum
import inspect
import re
import warnings
from types import SimpleNamespace
from typing import IO, Any

import torch
from torch import nn
from torch.serialization import SourceChangeWarning

from th_compat._old import settings
from th_compat._old.python_then.pickles import RestrictedUnpickler, refusal, tracing, unwatched
from th_compat._old.rule import Function
from th_compat._old.scope import as_program
from th_compat._old.torch_then import names

_SAVED = "th_compat._old.saved"
_PARTS = re.compile(
    r"torch\._utils\._rebuild_(tensor|tensor_v[23]|parameter|parameter_with_state|sparse_tensor)|"
    r"torch\._tensor\._rebuild_from_type_v2|torch\.serialization\._get_layout|"
    r"torch\.(Size|device|Tensor|u?int\d+|b?float\d+|complex\d+|bool)|"
    r"torch(\.cuda)?\.[A-Z][a-z]+(Tensor|Storage)|torch\.nn\.parameter\.Parameter|"
    r"torch\.nn\.utils\.(weight_norm\.WeightNorm|spectral_norm\.SpectralNorm\w*)|"
    r"torch\.nn\.modules\.module\._WrappedHook|torch(\._C)?\._VariableFunctions(Class)?|"
    rf"{_SAVED}\.(blank|call_hook)|th_compat\._old\.tensors\.gradients\._call_hook"
)
_OPERATIONS = re.compile(
    r"(relu6?|leaky_relu|[csg]?elu|silu|mish|tanh|(hard|log_?)?sigmoid|hardswish|hardtanh|softplus|"
    r"(log_)?softmax|\w+_loss|\w*cross_entropy\w*|(adaptive_)?(max|avg)_pool\dd|dropout(\dd)?|"
    r"interpolate|upsample|pad|normalize|exp|log|abs|sin|cos|sqrt|add|mul|cat|stack|mean|sum|max|"
    r"\w*(uniform|normal|constant|orthogonal|zeros|ones)_?)"
)
_FUNCTION_HOMES = ("torch", "torch.nn.functional", "torch.nn.init", "torch._C._nn")
_CLASS_HOMES = re.compile(
    r"(torch\.nn|torch\.optim|torchvision\.(models|ops|transforms)|"
    r"th_compat\._old\.(tensors|stand_ins))(\.\w+)*"
)
_CLASS_BASES = (nn.Module, torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler, enum.Enum)


class _SavedVariable:
    """Pickle makes a Variable with `__new__`, and then gives it its flags."""

    def __new__(cls, data: torch.Tensor | None = None) -> Any:
        variable = as_program(getattr, torch.autograd, "Variable")
        return variable(torch.Tensor() if data is None else data)


def _rebuild_early_tensor(storage: Any, offset: int, size: Any, stride: Any) -> object:
    """Before 0.4, a tensor without dimensions was empty. Today it would hold one element."""
    rebuild: Function = torch._utils._rebuild_tensor
    return rebuild(storage, offset, size or (0,), stride or (1,))


def _no_backend() -> None:
    """Every module of that time held THNN's table of functions."""


class _Unpickler(RestrictedUnpickler):
    def find_renamed(self, module: str, name: str) -> object:
        match f"{module}.{name}":
            case "torch.autograd.variable.Variable":
                return _SavedVariable
            case "torch.nn.backends.thnn._get_thnn_function_backend":
                return _no_backend
            case "torch._utils._rebuild_tensor":
                return _rebuild_early_tensor
            case "torch._thnn.utils._unpickle_backend":
                return lambda kind: names.blank("thnn", "Backend")
            case _ if module == f"torch.legacy.nn.{name}":
                return names.member("nn", name)
            case _ if module == "torch.utils.serialization.read_lua_file":
                return names.member("lua", name)
            case "torch.tensor.Tensor" | "torch.Tensor":
                return torch.Tensor
            case dotted if re.fullmatch(r"torch(\.cuda)?\.[A-Z][a-z]+Tensor", dotted):
                return getattr(torch.cuda if "cuda" in module else torch, name, None)
        return None

    def find_trusted(self, module: str, name: str) -> object:
        if (module, name) == (_SAVED, "restore"):
            return self.restore
        if module == "th_compat._old.tensors.api":
            is_known = self.find_trusted(*name.replace(":", ".").rpartition(".")[::2])
            return is_known and self.find_any(module, name)
        if (module, name) == ("th_compat._old.running.views", "import_module"):
            return self.import_module
        is_operation = module in _FUNCTION_HOMES and _OPERATIONS.fullmatch(name)
        if is_operation or _PARTS.fullmatch(f"{module}.{name}"):
            return self.find_any(module, name)
        if _CLASS_HOMES.fullmatch(module) and name.isidentifier():
            found = self.find_any(module, name)
            if isinstance(found, type) and _CLASS_HOMES.fullmatch(found.__module__):
                is_transform = found.__module__.startswith("torchvision.transforms")
                return found if is_transform or issubclass(found, _CLASS_BASES) else None
        return super().find_trusted(module, name)

    def restore(self, release: str, dotted: str) -> object:
        self.find_class(*dotted.rpartition(".")[::2])
        return self.find_any(_SAVED, "restore")(release, dotted)  # type: ignore[operator]

    def import_module(self, name: str) -> object:
        if name not in _FUNCTION_HOMES:
            raise refusal(f"imports {name}")
        return self.find_any("importlib", "import_module")(name)  # type: ignore[operator]

    def member(self, owner: object, name: str) -> object:
        """That is also how a pickle names a function such as `torch.tanh`."""
        is_table = owner is torch._C._VariableFunctions or owner is torch._C._VariableFunctionsClass  # type: ignore[attr-defined]
        if is_table and _OPERATIONS.fullmatch(name):
            return self.find_any("torch", name)
        if isinstance(owner, nn.Module) and name == "forward":
            return owner.forward
        return super().member(owner, name)

    def load(self) -> object:
        result = super().load()
        for each in self.memo.copy().values():
            if isinstance(each, nn.Module):
                _modernise(each)
        return result


def _modernise(module: nn.Module) -> None:
    """Give a module that an old torch saved the attributes that today's methods read."""
    state = vars(module)
    is_older_than_1_2 = state.pop("_backend", module) is not module
    if isinstance(module, nn.modules.loss._Loss) and "reduction" not in state:
        average, reduce = (state.pop(name, True) for name in ("size_average", "reduce"))
        state["reduction"] = ("mean" if average else "sum") if reduce else "none"
    if isinstance(module, nn.Upsample) and "linear" in module.mode:
        state.setdefault("align_corners", True)
    if isinstance(module, nn.modules.batchnorm._NormBase) and is_older_than_1_2:
        module._buffers.setdefault("num_batches_tracked", torch.tensor(0))
    for cls in type(module).__mro__:
        if cls.__module__.startswith(("torch.nn.", "torchvision.")) and "__init__" in vars(cls):
            for name, parameter in inspect.signature(cls.__init__).parameters.items():  # type: ignore[misc]
                is_setting = parameter.default is not parameter.empty and name[0] != "_"
                is_known = name in ("device", "dtype", "size_average", "reduce") or hasattr(
                    module, name
                )
                if is_setting and not is_known and name in _names_read(cls):
                    state[name] = parameter.default


def _names_read(cls: type) -> set[str]:
    methods = (getattr(cls, name) for name in vars(cls) if name != "__init__")
    return {
        name for each in methods for name in getattr(getattr(each, "__code__", 0), "co_names", ())
    }


_PICKLE = SimpleNamespace(
    __name__="pickle",
    Unpickler=_Unpickler,
    load=lambda file, **keywords: _Unpickler(file, **keywords).load(),
)


def _refuse_script(file: str | IO[bytes]) -> None:
    """torch.load hands a TorchScript archive, which is a program, to its own interpreter."""
    reading: Any = torch.serialization
    with reading._open_file_like(file, "rb") as stream:
        start = stream.tell()
        if reading._is_zipfile(stream):
            with reading._open_zipfile_reader(stream) as archive:
                if "constants.pkl" in archive.get_all_records():
                    raise refusal("is TorchScript")
        stream.seek(start)


def load(
    today: Function,
    f: Any,
    map_location: object = None,
    pickle_module: object = None,
    **named: object,
) -> object:
    chosen, file = settings.current(), unwatched(getattr(f, "buffer", f))
    if not chosen.trust_pickles:
        _refuse_script(file)
    if chosen.cpu:
        map_location = "cpu"
    elif callable(map_location):  # the program's own choice, not the file's
        map_location = tracing(None)(map_location)
    reader = pickle_module if chosen.trust_pickles and pickle_module else _PICKLE
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SourceChangeWarning)  # torch's own classes have all changed
        warnings.filterwarnings("ignore", "Couldn't retrieve source code")
        return today(
            file, map_location, reader, **{"encoding": "latin1", **named, "weights_only": False}
        )
