"""Each operation passed on whether its operands were Variables, and whether they were volatile."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Iterable

from th_compat._old.conditions import Kind, argument
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, Source, each, functional
from th_compat._old.scope import MARK, is_own
from th_compat._old.today import Tensor, nn, torch
from th_compat._old.torch_then import kinds
from th_compat._old.torch_then.kinds import PLAIN, VARIABLE, VOLATILE
from th_compat._old.torch_then.results import EVERY_FUNCTIONAL, EVERY_OPERATION, QUERIES

rule = Rule(__name__)
spreads = rule.change(
    until("0.3"),
    "Nothing computed from a `volatile` Variable built a graph.",
    silent=True,
    shown_by="torch.autograd.Variable(volatile=)",
).by_result()
handed = rule.change(
    until("0.3"), "What torch handed to hooks and to `forward` was a Variable.", silent=True
).by_result()

_FOLLOW_FIRST = "type_as view_as expand_as resize_as_ new "
# The rest of nn.functional made Variables even of plain tensors.
_KEEP_THE_KIND = (
    "tanh sigmoid softsign tanhshrink linear normalize pairwise_distance cosine_similarity "
    "pixel_shuffle binary_cross_entropy_with_logits triplet_margin_loss "
)


@spreads.attribute("torch.Tensor.volatile")
def is_volatile(tensor: Tensor) -> bool:
    if not (kind := kinds.kind_of(tensor)):
        raise AttributeError("only a Variable has `volatile`")
    return kind == VOLATILE


@spreads.attribute("torch.Tensor.volatile", sets=True)
def set_volatile(tensor: Tensor, value: bool) -> None:
    kinds.mark(tensor, VOLATILE if value else VARIABLE)


def _giving(least: int) -> Function:
    def operation(today: Function, /, *arguments: object, **keywords: object) -> object:
        kind = kinds.highest_kind(
            (*arguments, *keywords.values()) if keywords else arguments, least
        )
        if kind == VOLATILE:
            spreads.note()
        return kinds.run(kind, today, arguments, keywords)

    return operation


giving, giving_variables = _giving(PLAIN), _giving(VARIABLE)
spreads.wraps(EVERY_OPERATION + functional(_KEEP_THE_KIND), but=QUERIES + _FOLLOW_FIRST)(giving)
spreads.wraps(EVERY_FUNCTIONAL, but=_KEEP_THE_KIND)(giving_variables)
spreads.wraps("torch.autograd.Function.apply torch.nn.parallel.data_parallel")(giving_variables)
spreads.wraps("torch.nn.Module.forward", overrides=True)(giving_variables)


@spreads.wraps(each("torch.Tensor", _FOLLOW_FIRST))
def following_first(today: Function, /, *arguments: Tensor, **keywords: object) -> object:
    return kinds.run(kinds.kind_of(arguments[0]), today, arguments, keywords)


@spreads.wraps("torch.Tensor.__setitem__", when=argument(2, Kind.TENSOR))
def assign(today: Function, tensor: Tensor, key: object, value: Tensor) -> None:
    kind = kinds.highest_kind((tensor, value))
    kinds.run(kind, today, (tensor, key, value), {})
    if kind == VOLATILE and kinds.kind_of(tensor) and not tensor.requires_grad:
        kinds.mark(tensor, VOLATILE)


@spreads.wraps("torch.nn.Module.__call__")
def call(today: Function, module: nn.Module, /, *arguments: object, **keywords: object) -> object:
    """The program's own `forward` passes the kinds on by itself."""
    if is_own(type(module).forward):
        return today(module, *arguments, **keywords)
    is_transform = type(module).__module__.startswith("torchvision.transforms")  # no Module then
    return (giving if is_transform else giving_variables)(today, module, *arguments, **keywords)


@spreads.wraps(
    each("torch.distributions.Distribution", "sample sample_n log_prob entropy"), overrides=True
)
def of_distribution(today: Function, /, *arguments: object, **keywords: object) -> object:
    kind = kinds.highest_kind((*arguments, *vars(arguments[0]).values()))
    return kinds.run(kind, today, arguments, keywords)


@handed.wraps(
    "torch.Tensor.register_hook "
    + each(
        "torch.nn.Module", "register_forward_hook register_forward_pre_hook register_backward_hook"
    )
)
def register(today: Function, owner: object, hook: Function, **keywords: object) -> object:
    return today(owner, functools.partial(kinds.call_hook, hook), **keywords)


def _mark_all(values: Iterable[object], kind: int) -> None:
    for value in values:
        if isinstance(value, torch.Tensor) and not kinds.kind_of(value):
            kinds.mark(value, kind)
        elif isinstance(value, tuple | list):
            _mark_all(value, kind)


def enter_forward(module: object, *inputs: object) -> None:
    """What a container such as Sequential passes to the program's module is a Variable."""
    if (
        "torch" not in sys.modules
        or kinds.highest_kind(inputs[:1])
        or not isinstance(module, nn.Module)
    ):
        return
    caller = sys._getframe(2)
    passing_on = ("torch.nn.modules.module", "th_compat.")
    while caller.f_back and caller.f_globals.get("__name__", "").startswith(passing_on):
        caller = caller.f_back
    if MARK not in caller.f_globals:
        _mark_all(inputs, kinds.present_kind())


@handed.rewrites(ast.FunctionDef)
def announce_forward(node: ast.FunctionDef, source: Source) -> None:
    parameters = [*node.args.args, *filter(None, [node.args.vararg])]
    if node.name == "forward" and len(parameters) > 1:
        names: list[ast.expr] = [ast.Name(each.arg, ast.Load()) for each in parameters]
        start = int(ast.get_docstring(node) is not None)
        node.body.insert(start, ast.Expr(ast.Call(source.helper(enter_forward), names, [])))
