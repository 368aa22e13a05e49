"""Programs branch on the version of torch."""

from __future__ import annotations

from th_compat._old import settings
from th_compat._old.releases import until
from th_compat._old.rule import Rule

rule = Rule(__name__)
shown = rule.change(
    until("1.13"), "`torch.__version__` was that of the program's release.", silent=True
)

# The last version of each release of torch, and the torchvision that went with it.
_VERSIONS = {
    "0.1": ("0.1.12", "0.1.8"), "0.2": ("0.2.0", "0.1.9"), "0.3": ("0.3.1", "0.2.0"),
    "0.4.0": ("0.4.0", "0.2.1"), "0.4": ("0.4.1", "0.2.1"), "1.0": ("1.0.1", "0.2.1"),
    "1.1": ("1.1.0", "0.3.0"), "1.2": ("1.2.0", "0.4.0"), "1.3": ("1.3.1", "0.4.2"),
    "1.4": ("1.4.0", "0.5.0"), "1.5": ("1.5.1", "0.6.1"), "1.6": ("1.6.0", "0.7.0"),
    "1.7": ("1.7.1", "0.8.2"), "1.8": ("1.8.1", "0.9.1"), "1.9": ("1.9.1", "0.10.1"),
    "1.10": ("1.10.2", "0.11.3"), "1.11": ("1.11.0", "0.12.0"), "1.12": ("1.12.1", "0.13.1"),
    "1.13": ("1.13.1", "0.14.1"),
}  # fmt: skip


@shown.attribute("torch.__version__ torch.version.__version__")
def of_torch(today: str) -> str:
    return _VERSIONS[settings.current().release][0]


@shown.attribute("torchvision.__version__ torchvision.version.__version__")
def of_torchvision(today: str) -> str:
    return _VERSIONS[settings.current().release][1]
