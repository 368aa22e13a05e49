"""Names that Python and its standard library have lost."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import io
import os
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from th_compat._old.python_then import strings
from th_compat._old.releases import PYTHON_2, any_release
from th_compat._old.rule import Function, Rule
from th_compat._old.scope import as_program, own_frame

rule = Rule(__name__)
of_python_2 = rule.change(
    any_release("Python 3.0"), "`xrange`, `d.iteritems()`, `it.next()` and others existed."
)
unbound = rule.change(PYTHON_2, "An exception had a `message`, and a dict `viewkeys`.")
of_python_3 = rule.change(
    any_release("Python 3.8 to 3.13"), "`collections.Iterable`, `time.clock` and others existed."
)

of_python_2.alias(
    "builtins",
    "builtins",
    "xrange=range unicode=str basestring=str long=int unichr=chr raw_input=input "
    "StandardError=Exception file=open",
)
of_python_2.alias("builtins", "functools", "reduce")
of_python_2.alias("builtins", "sys", "intern")
of_python_2.alias("builtins", __name__, "apply reload execfile")
of_python_2.alias("builtins", ".rules.python_order", "cmp")
of_python_2.alias("itertools", "builtins", "izip=zip imap=map ifilter=filter")
of_python_2.alias("itertools", "itertools", "izip_longest=zip_longest ifilterfalse=filterfalse")
of_python_2.alias("urllib", "urllib.request", "urlopen urlretrieve")
of_python_2.alias("urllib", "urllib.parse", "quote unquote urlencode quote_plus")
of_python_2.alias(
    "string", "string", "letters=ascii_letters lowercase=ascii_lowercase uppercase=ascii_uppercase"
)
of_python_2.alias("string", "builtins", "atoi=int atol=int atof=float")
of_python_2.alias("string", ".python_then.strings", "join")
for _name in ("split", "strip", "lstrip", "rstrip", "lower", "upper", "replace", "find", "zfill"):
    of_python_2.alias("string", "builtins", f"{_name}=str.{_name}")
of_python_2.alias("os", "os", "getcwdu=getcwd")
of_python_2.alias("sys", "sys", "maxint=maxsize")
of_python_2.alias("sys", __name__, "setdefaultencoding")
of_python_3.alias(
    "collections",
    "collections.abc",
    "Callable Container Generator Hashable Iterable Iterator Mapping MutableMapping "
    "MutableSequence MutableSet Sequence Set Sized KeysView ItemsView ValuesView Reversible",
)
of_python_3.alias("time", "time", "clock=process_time")
of_python_3.alias("fractions", "math", "gcd")
of_python_3.alias("inspect", __name__, "getargspec")
of_python_3.alias("configparser", "configparser", "SafeConfigParser=ConfigParser")
of_python_3.alias(
    "configparser.RawConfigParser", "configparser", "readfp=RawConfigParser.read_file"
)
of_python_3.alias("base64", "base64", "encodestring=encodebytes decodestring=decodebytes")
of_python_3.alias("threading.Thread", "threading", "isAlive=Thread.is_alive")
for _old, _new in {
    "Equals": "Equal", "NotEquals": "NotEqual", "AlmostEquals": "AlmostEqual", "_": "True",
    "RaisesRegexp": "RaisesRegex", "RegexpMatches": "Regex", "ItemsEqual": "CountEqual",
}.items():  # fmt: skip
    of_python_3.alias("unittest.TestCase", "unittest", f"assert{_old}=TestCase.assert{_new}")
of_python_3.alias_modules({"os.errno": "errno"})


@of_python_2.attribute("*.next()")
@unbound.attribute("*.next")
def next_item(iterator: object) -> object:
    return getattr(iterator, "__next__", NotImplemented)


def _iterating(name: str) -> Function:
    def member(table: object) -> object:
        method = getattr(table, name, None)
        return (lambda: iter(method())) if method else NotImplemented

    return member


for _name in ("items", "values", "keys"):
    of_python_2.attribute(f"*.iter{_name}")(_iterating(_name))
    unbound.attribute(f"*.view{_name}")(lambda table, n=_name: getattr(table, n, NotImplemented))


@of_python_2.attribute("*.has_key")
def has_key(table: object) -> object:
    return table.__contains__ if isinstance(table, Mapping) else NotImplemented


@unbound.attribute("*.message")
def message(error: object) -> object:
    return (*error.args, "")[0] if isinstance(error, BaseException) else NotImplemented


def apply(function: Function, arguments: Sequence[object] = (), keywords: Any = None) -> object:
    return as_program(function, *arguments, **(keywords or {}))


def reload(module: ModuleType) -> ModuleType:
    """`reload(sys)` only served to bring `setdefaultencoding` back."""
    return module if module.__name__ == "sys" else importlib.reload(module)


def execfile(file: str, *namespaces: dict[str, object]) -> None:
    caller = own_frame()
    assert caller
    with open(file, "rb") as source:
        code = as_program(compile, source.read(), os.path.abspath(file), "exec")
    exec(code, *(namespaces or (caller.f_globals, caller.f_locals)))


def setdefaultencoding(encoding: str) -> None:
    """Python 2 then mixed `str` and `unicode` freely, which is as if both were text."""
    strings.encoding = "ascii" if encoding == "ascii" else "utf-8"
    if isinstance(sys.stdin, io.TextIOWrapper):
        with contextlib.suppress(io.UnsupportedOperation):  # once it has been read from
            sys.stdin.reconfigure(encoding="utf-8", errors=strings.ESCAPES)
    sys.argv[1:] = map(strings.as_str, sys.argv[1:])


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[object, ...] | None


def getargspec(function: Function) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(function)[:4])
