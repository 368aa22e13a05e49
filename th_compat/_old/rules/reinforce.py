"""Samples were nodes of the graph."""

from th_compat._old.releases import until
from th_compat._old.rule import Rule

rule = Rule(__name__)
rule.change(
    until("0.2"),
    "`action.reinforce(reward)` gave a sample its gradient.",
    advice="Use torch.distributions, and minimise -log_prob(action) * reward.",
).refuses("torch.Tensor.reinforce")
