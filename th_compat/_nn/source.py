"""Writing a converted model as a Python file that needs only torch."""

from __future__ import annotations

import collections
import inspect
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType

import torch
from torch import Tensor, nn

from th_compat._nn import layers, module
from th_compat._nn.module import Layer, Value

_WIDTH = 100
_START = (
    '''"""A model of Torch7, converted by th-compat. `load()` returns it with its weights."""'''
)
_IMPORTS = {
    "import inspect\n": "import inspect\nimport math\n",
    "from typing": "from pathlib import Path\nfrom typing",
    "import torch\n": "import torch\nimport torch.nn.functional as F\n",
}
_END = '''def learned(*size: int, dtype: torch.dtype = torch.float32) -> nn.Parameter:
    return nn.Parameter(torch.zeros(size, dtype=dtype), dtype.is_floating_point)


def fixed(*size: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.zeros(size, dtype=dtype)


def build() -> nn.Module:
    """The model, with zeros for its weights."""
{body}


def load(weights: str | Path = Path(__file__).with_suffix(".pth")) -> nn.Module:
    model = build()
    model.load_state_dict(torch.load(weights, weights_only=True))
    return model
'''


def write_model(model: nn.Module, code: Path, weights: Path) -> None:
    code.write_text(_python_source(model), encoding="utf-8")
    with weights.open("wb") as file:
        torch.save(model.state_dict(), file)


def _python_source(model: nn.Module) -> str:
    """The text of the file. Functions that the user supplied are imported from their module."""
    head = _START + inspect.getsource(module).split('"""', 2)[2]
    functions: dict[Callable[..., Value], None] = {}
    for each in model.modules():
        if isinstance(each, Layer):
            _add_with_helpers(each.function, functions)
    own = [each for each in functions if _is_own(each)]
    imports = [f"from {f.__module__} import {f.__name__}\n" for f in functions if f not in own]
    for old, new in _IMPORTS.items():
        head = head.replace(old, new, 1)
    head = head.replace("\nValue =", "".join(["\n", *imports, "\n" * bool(imports), "Value ="]), 1)
    speller = _Speller(model)
    result = speller.spell(model, 4, training=True)
    body = "".join(f"    {line}\n" for line in speller.shared) + f"    return {result}"
    return "\n\n".join([head, *map(inspect.getsource, own), _END.format(body=body)])


def _is_own(function: object) -> bool:
    return inspect.isfunction(function) and function.__module__.startswith(layers.__name__)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _add_with_helpers(
    function: Callable[..., Value], found: dict[Callable[..., Value], None]
) -> None:
    if function not in found:
        found[function] = None
        for name in _global_names(function.__code__) if _is_own(function) else ():
            if _is_own(helper := function.__globals__.get(name)):
                _add_with_helpers(helper, found)  # type: ignore[arg-type]


def _parts(owner: nn.Module) -> list[tuple[str, object]]:
    """The arguments that make a module, each with its keyword and "=", if it has one."""
    if not isinstance(owner, Layer):
        return [("", child) for child in owner._modules.values()]
    fields = [(f"{name}=", getattr(owner, name)) for name in owner.field_names]
    return [*(("", child) for child in owner.branches()), *fields]


class _Speller:
    """Spells values as expressions. A module or tensor that is used twice gets a variable."""

    def __init__(self, model: nn.Module) -> None:
        self.shared: list[str] = []
        self._variables: dict[int, str] = {}
        parts = (id(part) for each in model.modules() for _, part in _parts(each))
        self._uses = collections.Counter(parts)

    def spell(self, value: object, indent: int, training: bool) -> str:
        if isinstance(value, tuple):
            entries = [self.spell(each, indent + 4, training) for each in value]
            return _bracketed("", entries, indent, comma=len(entries) == 1)
        if not isinstance(value, Tensor | nn.Module):
            return (
                f'float("{value}")'
                if isinstance(value, float) and not math.isfinite(value)
                else repr(value)
            )
        if self._uses[id(value)] < 2:
            return self._construct(value, indent, training)
        if id(value) not in self._variables:
            text = self._construct(value, 4, training)
            self._variables[id(value)] = f"shared_{len(self.shared) + 1}"
            self.shared.append(f"{self._variables[id(value)]} = {text}")
        return self._variables[id(value)]

    def _construct(self, value: Tensor | nn.Module, indent: int, training: bool) -> str:
        if isinstance(value, Tensor):
            dtype = [] if value.dtype == torch.float32 else [f"dtype={value.dtype}"]
            maker = "learned" if isinstance(value, nn.Parameter) else "fixed"
            return f"{maker}({', '.join([*map(str, value.shape), *dtype])})"
        parts = [key + self.spell(part, indent + 4, value.training) for key, part in _parts(value)]
        ending = ".eval()" if training and not value.training else ""
        if not isinstance(value, Layer):
            return _bracketed("nn.Sequential", parts, indent, tall=True) + ending
        parts.insert(0, value.function.__name__)
        text = _bracketed("Layer", parts, indent, tall=value.child_count > 0)
        return text + ".in_place()" * value.inplace + ending


def _bracketed(
    start: str, parts: list[str], indent: int, tall: bool = False, comma: bool = False
) -> str:
    """On one line if that fits. Otherwise a line for each part if `tall`, or else full lines."""
    line = f"{start}({', '.join(parts)}{',' * comma})"
    if not parts or (not tall and indent + len(line) < _WIDTH):
        return line
    rows = [parts[0] + ","]
    for part in parts[1:]:
        if tall or indent + len(rows[-1]) + len(part) + 6 > _WIDTH:
            rows.append(f"{part},")
        else:
            rows[-1] += f" {part},"
    margin = " " * indent
    return "".join([f"{start}(\n", *(f"{margin}    {row}\n" for row in rows), f"{margin})"])
