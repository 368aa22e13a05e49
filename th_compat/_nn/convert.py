"""Turning a model that Torch7 saved into a module."""

from __future__ import annotations

import inspect
import keyword
import os
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.dlpack import from_dlpack

import th_compat
from th_compat._nn import fields as lua_fields
from th_compat._nn.layers import pointwise, tables
from th_compat._nn.module import Layer, Value
from th_compat._nn.overwriting import keep_visible_writes
from th_compat._t7 import T7Object, load_t7

MAX_DEPTH, MAX_LAYERS = 90, 100_000
Supplied = Mapping[str, Callable[..., Value]]

_SEQUENCES = {"nn.Sequential", "nn.SpatialLPPooling", "nn.Maxout", "nn.LayerNormalization"}
# These only placed, copied or watched their first module.
_WRAPPERS = {"nn.DataParallelTable", "nn.GPU", "nn.Decorator", "nn.DontCast", "nn.Serial", "nn.NaN"}
_FROM_LAYER = ("modules", "train", "kept")


def load_t7_model(
    source: str | os.PathLike[str] | T7Object, *, layers: Supplied | None = None, long_size: int = 8
) -> nn.Module:
    """Return a model of Torch7 as a `torch.nn.Module`, on the cpu and in the mode it was saved in.

    `source` is a file that holds one model, or a model from `load_t7`. `layers` maps the name of a
    Lua class to a function that runs it: the function takes the input, and then fields by name.
    No Lua code is run. A model that cannot be converted raises ValueError.
    """
    if not isinstance(source, T7Object):
        source = find_model(load_t7(source, long_size=long_size))
    converter = _Converter(layers or {})
    model = converter.module(source, "model")
    if converter.uncovered:
        places = "".join(f"\n  {name!r} at {place}" for name, place in converter.uncovered.items())
        raise ValueError(
            f"the model has layers that th_compat does not know:{places}\nWrite a function for "
            "each, and pass them as `layers`, or to the command with --layers."
        )
    try:
        keep_visible_writes(model, converter.writers)
    except (IndexError, TypeError) as error:
        raise ValueError(f"the tables of the model do not fit its layers: {error}") from None
    moody = (each for each in model.modules() if isinstance(each, Layer) and "train" in each.wanted)
    return model if any(each.training for each in moody) else model.eval()


def find_model(saved: object, key: str | None = None) -> T7Object:
    """The only model in a file's tables, or the one at a key such as "protos.rnn"."""
    found: dict[str, T7Object] = {}
    seen, waiting = set(), [("", saved)]
    for place, value in waiting:
        if isinstance(value, T7Object):
            name = value.class_name
            if place == key or (name.startswith(("nn.", "cudnn.")) and "Criterion" not in name):
                found[place] = value
        elif isinstance(value, dict | list) and id(value) not in seen and len(place) < 1000:
            seen.add(id(value))
            entries = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [(f"{place}.{name}" if place else str(name), each) for name, each in entries]
    if key in found or (key is None and len({id(each) for each in found.values()}) == 1):
        return found[key or next(iter(found))]
    if not found:
        raise ValueError("the file holds no model. `load_t7` opens it as data.")
    raise ValueError(
        f"the file has models at {list(found)[:20]}. Choose one with the command's --key, or "
        "take it from the result of `load_t7`."
    )


class _Converter:
    def __init__(self, supplied: Supplied) -> None:
        self.uncovered: dict[str, str] = {}  # each class, and its first place
        self.writers: set[nn.Module] = set()  # the layers that worked in place
        self._supplied = supplied
        self._modules: dict[int, tuple[nn.Module, int]] = {}  # with the number of layers in each
        self._tensors: dict[object, Tensor] = {}
        self._depth = self._count = 0

    def module(self, saved: object, place: str) -> nn.Module:
        if not isinstance(saved, T7Object):
            raise ValueError(f"{place} is not a layer")
        if self._depth > MAX_DEPTH:
            raise ValueError(f"the model holds itself, or is nested more than {MAX_DEPTH} deep")
        before = self._count
        if id(saved) not in self._modules:
            self._depth += 1
            try:
                made = self._make(saved, place)
            except (AttributeError, LookupError, TypeError) as error:
                cause = f"{saved.class_name!r} at {place} has a missing or wrong field: {error}"
                raise ValueError(cause) from None
            self._depth -= 1
            self._modules[id(saved)] = made, self._count - before + 1
        made, size = self._modules[id(saved)]
        self._count = before + size
        if self._count > MAX_LAYERS:
            raise ValueError(f"the model has more than {MAX_LAYERS} layers")
        return made

    def _children(self, saved: T7Object, place: str) -> list[nn.Module]:
        children = enumerate(saved.get("modules", []))
        return [self.module(child, f"{place}.{number}") for number, child in children]

    def _make(self, saved: T7Object, place: str) -> nn.Module:
        name = saved.class_name
        fields = {key: self._as_torch(value) for key, value in saved.items()}
        if name in self._supplied:
            return self._layer(self._supplied[name], saved, fields, place)
        if any(method in saved for method in ("forward", "updateOutput")) and name != "nn.Copy":
            self.uncovered.setdefault(name, f"{place}, where a Lua function replaces its forward")
        if name in _SEQUENCES:
            return nn.Sequential(*self._children(saved, place))
        if name in _WRAPPERS:
            return self.module(saved["modules"][0], place)
        if name == "nn.gModule":
            return self._graph(saved, place)
        if not (found := lua_fields.definition(name)):
            self.uncovered.setdefault(name, f"{place}, with the fields {_field_names(saved)}")
            return nn.Sequential(*self._children(saved, place))
        fields = lua_fields.modernized(name, fields) | found[1] | {"first_index": 1}
        layer = self._layer(found[0], saved, fields, place)
        if saved.get("inplace") is True:
            self.writers.add(layer)
        return layer

    def _layer(
        self, function: Callable[..., Value], saved: T7Object, fields: lua_fields.Fields, place: str
    ) -> Layer:
        taken: dict[str, object] = {}
        parameters = dict(list(inspect.signature(function).parameters.items())[1:])
        for name, parameter in parameters.items():
            value = fields.get(name)
            if isinstance(value, Tensor) and not value.numel():  # Torch7's way to clear a field
                value = None
            if name in _FROM_LAYER or (value is None and parameter.default is not parameter.empty):
                continue
            if value is None:
                raise KeyError(name)
            if isinstance(value, Tensor):
                learned = name in lua_fields.LEARNED or lua_fields.gradient_name(name) in saved
                taken[name] = self._own_tensor(value, learned)
            elif isinstance(value, T7Object):
                taken[name] = self.module(value, f"{place}.{name}")
            elif value != parameter.default:
                taken[name] = _plain(value, name, text=saved.class_name in self._supplied)
        children = self._children(saved, place) if "modules" in parameters else []
        layer = Layer(function, *children, **taken)
        layer.training = "train" not in parameters or bool(saved.get("train"))
        return layer

    def _graph(self, saved: T7Object, place: str) -> Layer:
        numbers = {id(saved["innode"]["data"]): 0}
        modules: list[nn.Module] = []
        sources = []
        last = saved["outnode"]["data"]
        nodes = [node["data"] for node in saved["forwardnodes"] if node["data"] is not last]
        for data in [*nodes, last]:
            if id(data) in numbers:
                continue
            links = data.get("mapindex") or {}  # from each position to a node, and back
            positions = sorted(key for key in links if isinstance(key, int))
            sources.append(tuple(numbers[id(links[position])] for position in positions))
            if "module" in data:
                modules.append(self.module(data["module"], f"{place}.{len(modules)}"))
            elif "selectindex" in data:
                modules.append(Layer(tables.SelectTable, index=data["selectindex"] - 1))
            else:
                modules.append(Layer(pointwise.Identity))
            numbers[id(data)] = len(modules)
        return Layer(tables.Graph, *modules, sources=tuple(sources))

    @staticmethod
    def _as_torch(value: object) -> object:
        return from_dlpack(value) if isinstance(value, th_compat.Tensor) else value

    def _own_tensor(self, view: Tensor, learned: bool) -> Tensor:
        """A copy, since all weights may lie in one storage. Layers that shared one still do."""
        if 0 in view.stride() and view.numel() > 1 << 20:
            raise TypeError(f"a tensor of size {list(view.shape)} repeats its elements")
        key = view.data_ptr(), view.shape, view.stride(), view.dtype, learned
        if key not in self._tensors:
            copy = view.clone(memory_format=torch.contiguous_format)
            self._tensors[key] = nn.Parameter(copy, copy.is_floating_point()) if learned else copy
            self._tensors[key, "view"] = view  # so that no other tensor gets its address
        return self._tensors[key]


def _field_names(saved: T7Object) -> list[str]:
    names = (key for key in saved if isinstance(key, str) and not keyword.iskeyword(key))
    return sorted(key for key in names if not key.startswith(("_", "grad", "output")))[:20]


def _plain(value: Any, name: str, text: bool, depth: int = 0) -> Any:
    """A field as numbers and tuples, which a generated file can spell."""
    if isinstance(value, th_compat.TypedStorage):
        return tuple(value.tolist())
    if isinstance(value, list) and depth < 2:
        return tuple(_plain(each, name, text, depth + 1) for each in value)
    if isinstance(value, int | float) or (text and isinstance(value, str)):
        return value
    raise TypeError(f"{name} is a {type(value).__name__}")
