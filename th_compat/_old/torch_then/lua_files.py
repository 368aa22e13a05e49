"""torch.utils.serialization, whose `load_lua` read the files of Torch7."""

from __future__ import annotations

import os
import sys
import warnings
from typing import NamedTuple

import torch
from torch.utils.dlpack import from_dlpack

import th_compat
from th_compat._nn.fields import gradient_name, modernized
from th_compat._nn.module import Value
from th_compat._old.torch_then import names
from th_compat._old.torch_then.legacy import nn
from th_compat._old.torch_then.legacy.nn.layer import Layer
from th_compat._old.torch_then.thnn.fields import field_names
from th_compat._t7 import T7Key, T7Object, load_t7

__all__ = ["LuaFunction", "T7ReaderException", "TorchObject", "hashable_uniq_dict", "load_lua"]


class T7ReaderException(ValueError):
    pass


class LuaFunction(NamedTuple):
    size: int
    dumped: bytes
    upvalues: Value


class hashable_uniq_dict(dict[Value, Value]):
    """A Lua table. Its fields are attributes too, and one that it lacks is None."""

    __hash__, __eq__, __ne__ = object.__hash__, object.__eq__, object.__ne__  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Value:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.get(name)

    def __reduce__(self) -> tuple[object, ...]:
        return (
            names.blank,
            ("lua", "hashable_uniq_dict"),
            vars(self) or None,
            None,
            iter(self.items()),
        )


class TorchObject:
    """An object of a class that torch.legacy lacked. A field that it lacks is None."""

    def __init__(self, typename: str, obj: hashable_uniq_dict) -> None:
        self._typename, self._obj = typename, obj

    def __getattr__(self, name: str) -> Value:
        if name.startswith("__") or name == "_obj":
            raise AttributeError(name)
        return self._obj.get(name)

    def __getitem__(self, key: Value) -> Value:
        return self._obj.get(key)

    def __dir__(self) -> list[str]:
        return [*self._obj, "torch_typename"]

    def __repr__(self) -> str:
        return f"TorchObject({self._typename}, {self._obj!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return names.blank, ("lua", "TorchObject"), vars(self)

    def torch_typename(self) -> str:
        return self._typename


SAVED = {each.__name__: each for each in (hashable_uniq_dict, TorchObject)}
read_lua_file = sys.modules[__name__]
names.split_into(__name__, ["read_lua_file"])


def _finish_layer(layer: Value, class_name: str) -> None:
    """Give a layer the fields of torch.legacy in place of those of Torch7."""
    fields = modernized(class_name, layer.__dict__)
    if class_name in ("nn.View", "nn.Reshape", "nn.CMul"):
        fields["size"] = torch.Size(fields["size"])
    if class_name == "nn.Copy":  # between equal types, it carried a shortcut in Lua
        fields = {key: each for key, each in fields.items() if not isinstance(each, LuaFunction)}
    if class_name == "nn.PartialLinear":
        table = fields["network"].get(0).get(1)
        fields |= {"weight": table.weight, "gradWeight": table.gradWeight}
        fields["partition"] = fields["partition"].long()
    if isinstance(layer, Layer):
        function = type(layer)._function
        optional = [name for name in ("weight", "bias") if name in field_names(function)]
        fields = dict.fromkeys([*optional, *map(gradient_name, optional)]) | fields
    layer.__dict__ = {"output": torch.empty(0), "gradInput": torch.empty(0)} | fields


class _Translation:
    """Makes each value first and fills it later, since tables may form a circle or nest deeply."""

    def __init__(self, list_heuristic: bool, int_heuristic: bool, unknown_classes: bool) -> None:
        self._lists, self._ints, self._unknown = list_heuristic, int_heuristic, unknown_classes
        self._forms: dict[int, Value] = {}
        self._unfilled: list[Value] = []

    def whole(self, saved: Value) -> Value:
        result = self._form(saved)
        for value in self._unfilled:
            form = self._form(value)
            if isinstance(form, list):
                form.extend(map(self._form, value))
                continue
            table = form._obj if isinstance(form, TorchObject) else form
            pairs = enumerate(value, 1) if isinstance(value, list) else value.items()
            fields = table if isinstance(table, dict) else table.__dict__
            fields.update({self._key(key): self._form(each) for key, each in pairs})
        for value in reversed(self._unfilled):
            if isinstance(value, T7Object) and not isinstance(self._form(value), TorchObject):
                _finish_layer(self._form(value), value.class_name)
        return result

    def _key(self, key: Value) -> Value:
        form = self._form(key.value) if isinstance(key, T7Key) else key
        return key if isinstance(form, list) else form

    def _form(self, value: Value) -> Value:
        if type(value) is int and not self._ints:
            return float(value)
        if not isinstance(value, dict | list | th_compat.Tensor | th_compat.TypedStorage):
            return value
        if id(value) not in self._forms:
            self._forms[id(value)] = form = self._empty_form(value)
            if isinstance(value, dict | list) and not isinstance(form, LuaFunction):
                self._unfilled.append(value)
        return self._forms[id(value)]

    def _empty_form(self, value: Value) -> Value:
        if isinstance(value, th_compat.Tensor):
            return from_dlpack(value)
        if isinstance(value, th_compat.TypedStorage):
            return getattr(torch, type(value).__name__)(value.tolist())
        if not isinstance(value, T7Object):
            return [] if isinstance(value, list) and self._lists else hashable_uniq_dict()
        if value.class_name == "function":
            return LuaFunction(
                len(value["bytecode"]), value["bytecode"], self._form(value["upvalues"])
            )
        package, _, name = value.class_name.partition(".")
        if package == "nn" and name in nn.SAVED:
            return object.__new__(nn.SAVED[name])
        if not self._unknown:
            raise T7ReaderException(
                f"don't know how to deserialize Lua class {value.class_name}. Pass "
                "unknown_classes=True to get its fields, or run it with th_compat.load_t7_model."
            )
        return TorchObject(value.class_name, hashable_uniq_dict())


def load_lua(
    filename: str | os.PathLike[str],
    *,
    list_heuristic: bool = True,
    int_heuristic: bool = True,
    unknown_classes: bool = False,
    long_size: int | None = None,
) -> Value:
    saved = load_t7(filename, long_size=long_size or 8)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "TypedStorage is deprecated")
        return _Translation(list_heuristic, int_heuristic, unknown_classes).whole(saved)
