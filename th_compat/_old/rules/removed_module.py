"""Parts of torch that are not brought back."""

from th_compat._old.releases import until
from th_compat._old.rule import Rule, each

rule = Rule(__name__)
rule.change(
    until("1.2", "torch 1.0 to 1.3"),
    "`torch.legacy`, `torch._thnn`, `torch.nn._functions` and `torch.utils.trainer` could be "
    "imported.",
    advice="Write these layers with torch.nn or torch.nn.functional.",
).refuses(each("torch", "legacy _thnn nn._functions nn.backends utils.trainer"))
