"""A worker began as a copy of the program, and so saw all that the program had set."""

from __future__ import annotations

from types import ModuleType

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule

rule = Rule(__name__)
forking = rule.change(any_release("Python 3.14"), "`multiprocessing` forked its workers.")


@forking.prepares("multiprocessing.context")
def fork_by_default(context: ModuleType) -> None:
    """`set_start_method` would refuse the program's own choice later on."""
    context._default_context._default_context = context._concrete_contexts["fork"]
