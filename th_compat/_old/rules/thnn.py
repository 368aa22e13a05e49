"""The private kernels and Functions that torch's own layers were made of."""

from th_compat._old.releases import until
from th_compat._old.rule import Rule

rule = Rule(__name__)
rule.change(until("1.2"), "`torch._thnn` had the kernels of THNN.").alias_modules(
    {"torch._thnn": ".torch_then.thnn"}
)
rule.change(
    until("1.2"), "`torch.nn._functions` had the recurrent cells and the Functions of the layers."
).alias_modules(
    dict.fromkeys(["torch.nn._functions", "torch.nn.backends"], ".torch_then.functions")
)
rule.change(until("1.2"), "Every module had those Functions in its `_backend`.").alias(
    "torch.nn.Module", ".torch_then.functions", "_backend=backend"
)
