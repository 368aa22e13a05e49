"""Torch7's layers, optimizers and files, which PyTorch had until 1.0."""

from th_compat._old.releases import until
from th_compat._old.rule import Rule

rule = Rule(__name__)
rule.change(until("0.4"), "`torch.legacy` had Torch7's `nn` and `optim`.").alias_modules(
    {"torch.legacy": ".torch_then.legacy"}
)
rule.change(until("0.4"), "`load_lua` opened Torch7's files and models.").alias_modules(
    {"torch.utils.serialization": ".torch_then.lua_files"}
)
