"""Modules that have another name now, or are gone."""

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule

rule = Rule(__name__)
rule.change(
    any_release("Python 3.0"), "`cPickle`, `Queue`, `urllib2` and others could be imported."
).alias_modules({
    "cPickle": "pickle", "Queue": "queue", "ConfigParser": "configparser", "copy_reg": "copyreg",
    "__builtin__": "builtins", "thread": "_thread", "urlparse": "urllib.parse",
    "httplib": "http.client", "commands": "subprocess", "SocketServer": "socketserver",
    "HTMLParser": "html.parser", "Tkinter": "tkinter", "urllib2": "urllib.request",
    "StringIO": ".python_then.files", "cStringIO": ".python_then.files",
})  # fmt: skip
rule.change(any_release("Python 3.12"), "`imp` could be imported.").alias_modules(
    {"imp": ".python_then.imp"}
)
rule.change(
    any_release("torch 1.9 to 2.0"), "`torch._six` and `torch.tensor` could be imported."
).alias_modules({
    "torch._six": ".torch_then.six",
    "torch.tensor": "torch",
})  # fmt: skip
