"""`async` was an ordinary name. The parser takes it as one, and this passes it on to torch."""

from __future__ import annotations

from th_compat._old.conditions import passes
from th_compat._old.releases import any_release
from th_compat._old.rule import Rule, each
from th_compat._old.today import Tensor, Today

rule = Rule(__name__)
keyword = rule.change(any_release("Python 3.7"), "`x.cuda(async=True)` was valid.")


@keyword.wraps(each("torch.Tensor", "cuda copy_ type to"), when=passes("async"))
def non_blocking(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, non_blocking=bool(keywords.pop("async")), **keywords)
