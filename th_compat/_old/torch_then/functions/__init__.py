"""torch.nn._functions, and the `_backend` of a module. One module stands for the whole package."""

from __future__ import annotations

import sys

from th_compat._nn.module import Value
from th_compat._old.torch_then import kinds, names
from th_compat._old.torch_then.functions import layers, recurrent
from th_compat._old.torch_then.thnn.fields import Function


class _OnVariables:
    """A function whose results are Variables, volatile ones if an argument is."""

    def __init__(self, name: str, function: Function) -> None:
        self.__name__, self._function = name, function

    def apply(self, *arguments: object, **keywords: object) -> Value:
        kind = kinds.highest_kind((*arguments, *keywords.values()))
        result = kinds.run(kind, self._function, arguments, keywords)
        return _OnVariables(self.__name__, result) if callable(result) else result

    __call__ = apply

    def __reduce__(self) -> tuple[object, ...]:
        if SAVED.get(self.__name__) is not self:
            raise TypeError(f"what {self.__name__} returns cannot be pickled")
        return names.blank, ("functions", self.__name__)


class _Function(_OnVariables):
    def __call__(self, *settings: object, **keywords: object) -> Value:
        """In the oldest style, the settings made an object, which was called on the tensors."""
        return lambda *tensors: self.apply(*tensors, *settings, **keywords)


class _Backend:
    def __getattr__(self, name: str) -> object:
        if name not in SAVED:
            raise AttributeError(f"th_compat does not have the Function {name}")
        return SAVED[name]

    def __reduce__(self) -> tuple[object, ...]:
        return names.blank, ("functions", "backend")


backend = _Backend()
SAVED: dict[str, object] = {
    **{name: _Function(name, each) for name, each in layers.FUNCTIONS.items()},
    **{name: _OnVariables(name, getattr(recurrent, name)) for name in recurrent.__all__},
    "backend": backend,
}
_SUBMODULES = """activation auto dropout fold linear loss normalization padding pooling rnn
rnnFusedPointwise sparse thnn upsampling vision""".split()  # noqa: SIM905
globals().update(SAVED, **dict.fromkeys([*_SUBMODULES, "fusedBackend"], sys.modules[__name__]))
names.split_into(__name__, _SUBMODULES)
__all__ = list(SAVED)
