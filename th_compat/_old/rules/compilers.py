"""A compiler reads the source, and would silently give it today's meaning."""

from __future__ import annotations

from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule

rule = Rule(__name__)
eager = rule.change(until("1.13"), "There was no `torch.compile`, so it leaves the code as it is.")


@eager.wraps("torch.compile")
def as_it_is(today: Function, model: object = None, **options: object) -> object:
    return (lambda function: function) if model is None else model
