"""Torch 0.3 had a class for Variables, and one for the tensors of each element type."""

from __future__ import annotations

import ast
import sys

from th_compat._old.conditions import Kind, argument
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, Source, each
from th_compat._old.today import Tensor, body, torch
from th_compat._old.torch_then import kinds

rule = Rule(__name__)
classes = rule.change(
    until("0.3"),
    "Variables and tensors were different classes, with one class for each element type.",
    silent=True,
).by_result()

_variables = body("torch_then.variables")
_NAMES = " ".join(f"{name}Tensor" for name in "Byte Char Short Int Long Half Float Double".split())  # noqa: SIM905
_ONLY_ON_VARIABLES = ("requires_grad", "volatile", "grad", "grad_fn", "backward", "detach", "data")

classes.alias("torch.autograd", ".torch_then.variables", "Variable")
classes.alias("torch", ".torch_then.variables", "_TensorBase")


@classes.attribute("".join(each(f"torch{m}", _NAMES) for m in ("", ".cuda", ".sparse")))
def tensor_class(today: type) -> object:
    return _variables.tensor_class(f"{today.__module__}.{today.__name__}")


@classes.attribute("torch.Tensor")
def default_class(today: type) -> object:
    return _variables.tensor_class(torch.Tensor().type())


@classes.attribute("*._TensorBase")
def base_class(module: object) -> object:
    """`torch.tensor` was the module that had it."""
    return _variables._TensorBase if module == torch.tensor else NotImplemented


@classes.wraps("torch.set_default_tensor_type", when=~argument(0, Kind.TEXT))
def set_default(today: Function, t: type) -> None:
    today(getattr(t, "today", t))


@classes.attribute("torch.Tensor.__class__")
def class_of(value: Tensor) -> object:
    if type(value) is not torch.Tensor:
        return type(value)
    return _variables.Variable if kinds.kind_of(value) else _variables.tensor_class(value.type())


def old_type(function: Function, value: object) -> object:
    if function is type and "torch" in sys.modules and type(value) is torch.Tensor:
        classes.note()
        return class_of(value)
    return function(value)


def old_hasattr(function: Function, value: object, name: str) -> object:
    if function is hasattr and "torch" in sys.modules and isinstance(value, torch.Tensor):
        return bool(kinds.kind_of(value))
    return function(value, name)


@classes.rewrites(ast.Call)
def ask_about_class(node: ast.Call, source: Source) -> ast.expr | None:
    if node.keywords or any(isinstance(argument, ast.Starred) for argument in node.args):
        return None
    match getattr(node.func, "id", ""), node.args:
        case "type", [_]:
            return ast.Call(source.helper(old_type), [node.func, *node.args], [])
        case "hasattr", [_, ast.Constant(name)] if name in _ONLY_ON_VARIABLES:
            return ast.Call(source.helper(old_hasattr), [node.func, *node.args], [])
    return None


@classes.wraps("torch.is_tensor", when=argument(0, Kind.TENSOR))
def is_tensor(today: Function, obj: Tensor) -> bool:
    return not kinds.kind_of(obj)


@classes.wraps("torch.typename", when=argument(0, Kind.TENSOR))
def typename(today: Function, tensor: Tensor) -> object:
    is_variable = type(tensor) is torch.Tensor and kinds.kind_of(tensor)
    return "torch.autograd.variable.Variable" if is_variable else today(tensor)
