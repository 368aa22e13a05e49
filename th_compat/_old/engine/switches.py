"""Makes each changed member of a library give its old form to the program's code alone."""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from th_compat import _native
from th_compat._old import scope, settings
from th_compat._old.engine import meaning, members
from th_compat._old.engine.meaning import loaded, mends_by_owner
from th_compat._old.rule import Alias, Change, Mend, Preparation, Wrap

after_import: dict[str, Callable[[], object]] = {}  # for the engine's own needs, by package
_pythons = {3}  # of the files so far: a program without Python 2 pays nothing for it
_waiting: set[str] = set()  # the owners that have not been imported yet
_packages: set[str] = set()  # those whose modules switch
_prepared: set[Preparation] = set()
_lock = threading.RLock()
_known: dict[int, dict[ModuleType, dict[str, tuple[object, object]]]] = {2: {}, 3: {}}


class _PythonsOfFiles(dict[str, int]):
    def __missing__(self, file: str) -> int:
        self[file] = 0  # the question may come up again before it is answered
        self[file] = settings.current().python if settings.current().owns(file) else 0
        return self[file]


class _Module(_native.SwitchingModule):
    def _th_compat_resolve(self, name: str, today: object, python: int) -> object:
        if name == "__dict__":
            return _Members(self, python)
        if name == "__class__":
            return ModuleType
        old, is_lasting = meaning.current(python).member(self, name, today)
        if name == "__all__" and isinstance(old, list):
            old = [*old, *(each for each in _absent(self) if each[0] != "_")]
        if is_lasting:
            _known[python].setdefault(self, {})[name] = (today, old)
        return old

    def __setattr__(self, name: str, value: object) -> None:
        """What the program puts in a module is what it finds there, as in plain Python."""
        pairs = (tables.get(self, {}).get(name) for tables in _known.values())
        original = _originals.get((self, name)) or next(filter(None, pairs), None)
        is_restored = original and value is original[1]
        if original:
            _originals[self, name] = original
        super().__setattr__(name, original[0] if original and is_restored else value)
        if is_restored or scope.MARK in sys._getframe(1).f_globals or scope.is_own(value):
            for tables in _known.values():
                tables.setdefault(self, {})[name] = (vars(self)[name], value)

    def __reduce__(self) -> tuple[object, ...]:
        return import_module, (self.__name__,)


_originals: dict[tuple[ModuleType, str], tuple[object, object]] = {}


class _Members(dict[str, object]):
    """A module's `__dict__`, for `optim.__dict__[name]`."""

    def __init__(self, module: _Module, python: int) -> None:
        super().__init__(vars(module))
        self._module, self._python = module, python

    def __getitem__(self, name: str) -> object:
        today = super().__getitem__(name)
        pair = _known[self._python].get(self._module, {}).get(name)
        if pair and pair[0] is today:
            return pair[1]
        return self._module._th_compat_resolve(name, today, self._python)

    def __setitem__(self, name: str, value: object) -> None:
        super().__setitem__(name, value)
        setattr(self._module, name, value)

    def get(self, name: str, default: object = None) -> object:
        return self[name] if name in self else default  # noqa: SIM401

    def items(self) -> Collection[tuple[str, object]]:  # type: ignore[override]
        return {name: self[name] for name in self}.items()

    def update(self, *others: object, **named: object) -> None:
        for name, value in dict(*others, **named).items():
            self[name] = value


def _absent(module: ModuleType) -> list[str]:
    """The names that the program can get from a module, though it no longer has them."""
    return [
        name
        for name, pairs in mends_by_owner().get(module.__name__, {}).items()
        if name not in vars(module) and any(isinstance(m, Alias) and m.new for _, m in pairs)
    ]


def _add_absent(module: ModuleType) -> None:
    def missing(name: str) -> object:
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    today, names = vars(module).get("__getattr__", missing), mends_by_owner()[module.__name__]

    def old(python: int, name: str) -> object:
        if any(isinstance(mend, Alias) for _, mend in names.get(name, ())):
            return meaning.current(python).aliased((module.__name__,), name, None, True)
        return today(name)

    if not isinstance(today, _native.Switch):
        vars(module)["__getattr__"] = _native.Switch(today, lambda n: functools.partial(old, n))


def _is_active(change: Change) -> bool:
    return any(change.span.holds(settings.current().stack(python)) for python in _pythons)


def _adopt_owner(dotted: str, owner: object) -> None:
    pairs = [(name, *pair) for name, each in mends_by_owner()[dotted].items() for pair in each]
    active = [(name, mend) for name, change, mend in pairs if _is_active(change)]
    aliases = {name for name, _, mend in pairs if isinstance(mend, Alias)}
    if isinstance(owner, type):
        by_caller = [(name, mend) for name, mend in active if not _extends(mend)]
        members.install(owner, dotted, by_caller, {n for n in aliases if not hasattr(owner, n)})
        is_switched = len(by_caller) < len(active)
    else:
        assert isinstance(owner, ModuleType)
        if aliases - vars(owner).keys():
            _add_absent(owner)
        is_switched = any(
            name in vars(owner) if isinstance(mend, Alias) else not isinstance(mend, Preparation)
            for name, mend in active
        )
    if is_switched:
        _packages.add(dotted.partition(".")[0])
    for _, mend in active:
        if isinstance(mend, Preparation) and mend not in _prepared:
            _prepared.add(mend)
            mend.function(owner)


def _extends(mend: Mend) -> bool:
    return isinstance(mend, Wrap) and mend.extends


def adopt() -> None:
    """Put switches into all that has been imported."""
    with _lock:
        for name in after_import.keys() & sys.modules.keys():
            after_import.pop(name)()
        for dotted in sorted(_waiting):
            owner, package = loaded(dotted), sys.modules.get(dotted.partition(".")[0])
            # The program's own file may have the name of a library.
            is_library = package and (scope.MARK not in vars(package) or dotted == "__main__")
            if owner is not None and is_library and dotted in _waiting:
                _waiting.remove(dotted)
                _adopt_owner(dotted, owner)
        for name, module in list(sys.modules.items()):
            is_shown = "._" not in name or name in mends_by_owner()
            if type(module) is ModuleType and name.partition(".")[0] in _packages and is_shown:
                module.__class__ = _Module


class _Watcher:
    """Calls `adopt` when the import of a module that a rule names has ended."""

    under_way = threading.local()

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (
            name not in _watched()
            or getattr(cls.under_way, "package", "") == name.partition(".")[0]
        ):
            return None
        others = (each for each in sys.meta_path if each is not cls and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec and spec.loader and hasattr(spec.loader, "exec_module"):
            spec.loader = _Watching(spec.loader)
        return spec


class _Watching(Loader):
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._loader
        outer = getattr(_Watcher.under_way, "package", "")
        _Watcher.under_way.package = module.__name__.partition(".")[0]
        try:
            self._loader.exec_module(module)
        finally:
            _Watcher.under_way.package = outer
        if not outer:  # no package is then half imported
            adopt()


@functools.cache
def _watched() -> set[str]:
    parts = (owner.split(".") for owner in (*mends_by_owner(), *after_import))
    return {".".join(each[: n + 1]) for each in parts for n in range(len(each))}


def meet(python: int) -> None:
    """A file of this Python is about to run."""
    if python not in _pythons:
        _pythons.add(python)
        _watch()


def _watch() -> None:
    _waiting.update(mends_by_owner().keys() - {"", "*", "builtins"})
    adopt()


def start() -> None:
    _native.start_switches(scope.MARK, _PythonsOfFiles(), _known[2], _known[3])
    _watch()
    sys.meta_path.insert(0, _Watcher)
