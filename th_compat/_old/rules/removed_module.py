"""Parts of torch that are not brought back."""

from th_compat._old.releases import until
from th_compat._old.rule import Rule

rule = Rule(__name__)
rule.change(
    until("0.4"), "`torch.utils.trainer` could be imported.", advice="Write the training loop out."
).refuses("torch.utils.trainer")
