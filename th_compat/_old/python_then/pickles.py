"""Opens a pickle that may be hostile. It can build data and objects, but cannot start code."""

from __future__ import annotations

import _compat_pickle
import contextlib
import functools
import gc
import importlib.util
import pickle
import re
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, SimpleNamespace
from typing import IO, Any

from th_compat._old import scope, settings
from th_compat._old.rule import Function

_DATA = re.compile(
    r"builtins\.(set|frozenset|list|tuple|dict|int|float|bool|str|complex|slice|range|object|"
    r"bytes|bytearray|Ellipsis)|collections\.(OrderedDict|defaultdict|deque|Counter)|_codecs\.encode|"
    r"copyreg\.(_reconstructor|__newobj__)|argparse\.Namespace|easydict\.EasyDict|"
    r"types\.SimpleNamespace|pathlib(\._local)?\.(Pure)?(Posix|Windows)?Path|decimal\.Decimal|"
    r"fractions\.Fraction|re\._compile|datetime\.(datetime|date|time|timedelta|timezone)|"
    r"numpy\.(ndarray|dtype|u?int\d+|float\d+)|"
    r"numpy\._?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer)|"
    r"numpy\.random\.(_pickle\.__(randomstate|bit_generator|generator)_ctor|_mt19937\.MT19937)"
)
# What pickle itself calls to fill an object in. No other code of the program's may run.
_PROTOCOL = re.compile(
    r"__([gs]etattr|getattribute|set(state|item)|hash|eq|len|bool)__|append|extend|add"
)


def refusal(what: str) -> pickle.UnpicklingError:
    return pickle.UnpicklingError(
        f"{scope.here()}this file {what}, which could run any code as it loads. "
        "If you trust the file, pass --trust-pickles to th-compat run."
    )


class _Started(BaseException):
    """No library's `except Exception` may swallow it."""


def _is_protocol(frame: FrameType) -> bool:
    code = frame.f_code
    owner = type(frame.f_locals.get(code.co_varnames[0])) if code.co_argcount else object
    methods = (vars(each).get(code.co_name) for each in owner.__mro__)
    return bool(_PROTOCOL.fullmatch(code.co_name)) and any(
        getattr(m, "__code__", 0) is code for m in methods
    )


@contextlib.contextmanager
def tracing(function: Any) -> Iterator[None]:
    earlier = sys.gettrace()
    sys.settrace(function)
    try:
        yield
    finally:
        sys.settrace(earlier)


@contextlib.contextmanager
def _without_own_code() -> Iterator[None]:
    """A pickle has many ways to call what it names, so the calls themselves are watched."""
    caller, was_collecting = scope.own_frame(), gc.isenabled()

    def watch(frame: FrameType, event: str, argument: object) -> None:
        is_first = scope.is_own_frame(frame) and scope.own_frame(frame.f_back) is caller
        if is_first and not _is_protocol(frame):
            raise _Started(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}")

    gc.disable()  # a finalizer of some other object would look like such a call
    try:
        with tracing(watch):
            yield
    except _Started as started:
        raise refusal(f"calls {started}") from None
    finally:
        if was_collecting:
            gc.enable()


def unwatched(file: IO[bytes]) -> Any:
    """The program may have written the file's own methods."""
    if not hasattr(file, "read") or isinstance(file.read, BuiltinMethodType):
        return file
    wanted = ("read", "readline", "readinto", "peek", "seek", "tell")
    names = (name for name in wanted if hasattr(file, name))
    return SimpleNamespace(**{name: tracing(None)(getattr(file, name)) for name in names})


class _Partial(functools.partial):  # type: ignore[type-arg]
    """With arguments of the file's choice, the program's code could do anything later on."""

    def __new__(cls, function: Function, /, *arguments: object, **keywords: object) -> _Partial:
        return super().__new__(cls, _not_own(function), *arguments, **keywords)

    def __setstate__(self, state: tuple[Function, ...]) -> None:
        super().__setstate__((_not_own(state[0]), *state[1:]))  # type: ignore[misc]

    def __reduce__(self) -> tuple[object, ...]:
        return (functools.partial, *super().__reduce__()[1:])


def _not_own(function: Function) -> Function:
    if not str(getattr(function, "__module__", "")).startswith(("torch", "th_compat._old.saved")):
        raise refusal(f"binds arguments to {function!r}")
    return function


class RestrictedUnpickler(pickle.Unpickler):
    """Reads Python 2's strings, which NumPy's arrays are made of, as Latin-1."""

    def __init__(self, file: IO[bytes], **keywords: Any) -> None:
        super().__init__(unwatched(file), **{"encoding": "latin1", **keywords})

    def load(self) -> object:
        with contextlib.nullcontext() if settings.current().trust_pickles else _without_own_code():
            return super().load()

    def find_class(self, module: str, name: str) -> object:
        module, name = _compat_pickle.NAME_MAPPING.get((module, name), (module, name))
        module = _compat_pickle.IMPORT_MAPPING.get(module, module)
        if module.startswith("numpy.core.") and importlib.util.find_spec("numpy._core.numeric"):
            module = module.replace("core", "_core", 1)
        with tracing(None):  # importing the module that defines a class runs it
            if (found := self.find_renamed(module, name)) is not None:
                return found
            if settings.current().trust_pickles:
                return self.find_any(module, name)
            if (found := self.find_trusted(module, name)) is not None:
                return found
        raise refusal(f"names {module}.{name}")

    def find_renamed(self, module: str, name: str) -> object:
        return None

    def find_any(self, module: str, name: str) -> object:
        """The old form, where there is one."""
        found = importlib.import_module(module)
        for part in name.split("."):
            found = scope.as_program(getattr, found, part)
        return found

    def find_trusted(self, module: str, name: str) -> object:
        if _DATA.fullmatch(f"{module}.{name}"):
            return self.find_any(module, name)
        if (module, name) == ("functools", "partial"):
            return _Partial
        if (module, name) == ("builtins", "getattr"):
            return self.member
        if _is_own(module) and _defines(module, name.partition(".")[0]):
            found = self.find_any(module, name)
            is_defined = isinstance(found, type | FunctionType) and _is_own(found.__module__)
            # A finalizer would run on whatever state the file gave its object.
            return found if is_defined and not hasattr(found, "__del__") else None
        return None

    def member(self, owner: object, name: str) -> object:
        """A pickle gets a bound method with `getattr`."""
        method = getattr(type(owner), name, None)
        if not (isinstance(method, FunctionType) and scope.is_own(method)) or name[:2] == "__":
            raise refusal(f"asks for {name} of a {type(owner).__name__}")
        return method.__get__(owner)


def _defines(module: str, name: str) -> bool:
    """Whether it is loaded, or else has this class or function. Only then is it run."""
    if module in sys.modules:
        return True
    spec = _spec_without_importing(module)
    code = spec and getattr(spec.loader, "get_code", lambda name: None)(spec.name)
    if not isinstance(code, CodeType) or name not in code.co_names:
        return False
    is_tuple = "namedtuple" in code.co_names and name in code.co_consts
    return is_tuple or any(getattr(each, "co_name", "") == name for each in code.co_consts)


def _is_own(module: str) -> bool:
    """Whether a module is the program's. It imports no package but the program's own."""
    parent = module.rpartition(".")[0]
    if file := getattr(sys.modules.get(module), "__file__", None):
        return settings.current().owns(file, module)
    if not module or module == "__main__" or (parent and not _is_own(parent)):
        return module == "__main__" and scope.MARK in vars(sys.modules[module])
    spec = _spec_without_importing(module)
    places = (
        [spec.origin] if spec and spec.has_location else spec and spec.submodule_search_locations
    )
    return bool(places) and all(settings.current().owns(str(p), module) for p in places or ())


def _spec_without_importing(module: str) -> ModuleSpec | None:
    parent, _, name = module.rpartition(".")
    if not parent or parent in sys.modules:
        return importlib.util.find_spec(module)
    above = _spec_without_importing(parent)
    folders = above and above.submodule_search_locations
    return PathFinder.find_spec(name, list(folders)) if folders else None
