"""TorchScript would give the code today's meaning, and the newest torch lacks it."""

from th_compat._old.releases import any_release, until
from th_compat._old.rule import Rule

rule = Rule(__name__)
scripts = rule.change(
    until("1.13", "torch 1.6 and 2.16"),
    "`torch.jit.script`, `trace` and `ScriptModule` had the meaning of their release.",
    silent=True,
)
weak = rule.change(any_release("torch 1.2"), "`weak_module` and `weak_script_method` existed.")

scripts.alias(
    "torch.jit",
    ".torch_then.scripts",
    "script trace trace_module ScriptModule CompilationUnit save load fork wait "
    "script_method=unchanged interface=unchanged freeze=unchanged optimize_for_inference=unchanged",
)
weak.alias(
    "torch._jit_internal",
    ".torch_then.scripts",
    "weak_module=unchanged weak_script_method=unchanged weak_script=unchanged",
)
