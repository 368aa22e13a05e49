"""An attribute that torch has since taken for itself."""

from __future__ import annotations

from th_compat._old.releases import until
from th_compat._old.rule import Rule, each

rule = Rule(__name__)
metadata = rule.change(until("0.4"), "A Function could keep a value in `ctx.metadata`.")

_TARGETS = each("torch.autograd", "Function.metadata function.BackwardCFunction.metadata")


@metadata.attribute(_TARGETS)
def read(context: object) -> object:
    return vars(context).get("metadata")


@metadata.attribute(_TARGETS, sets=True)
def write(context: object, value: object) -> None:
    metadata.note()
    vars(context)["metadata"] = value
