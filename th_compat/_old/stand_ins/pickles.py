"""Opens old pickles. A checkpoint may name only data, torch's classes and the program's own."""

from __future__ import annotations

import _compat_pickle
import importlib.util
import io
import pickle
import re
import sys
from typing import Any

from th_compat._old import journal, settings

_DATA = re.compile(
    r"builtins\.(set|frozenset|list|tuple|dict|int|float|bool|str|complex|slice|range|object|"
    r"bytes|bytearray)|collections\.(OrderedDict|defaultdict|deque|Counter)|_codecs\.encode|"
    r"copyreg\.(_reconstructor|__newobj__)|argparse\.Namespace|easydict\.EasyDict|"
    r"datetime\.(datetime|date|timedelta)|numpy\.(ndarray|dtype)|"
    r"numpy\._?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer)"
)


class RestrictedUnpickler(pickle.Unpickler):
    """Reads Python 2's strings, which NumPy's arrays are made of, as Latin-1."""

    def __init__(self, file: Any, **keywords: Any) -> None:
        super().__init__(file, **{"encoding": "latin1", **keywords})

    def find_class(self, module: str, name: str) -> Any:
        module, name = _compat_pickle.NAME_MAPPING.get((module, name), (module, name))
        module = _compat_pickle.IMPORT_MAPPING.get(module, module)
        if module.startswith("numpy.core.") and importlib.util.find_spec("numpy._core.numeric"):
            module = module.replace("core", "_core", 1)
        if (found := self.find_trusted(module, name)) is not None:
            return found
        if settings.current().trust_pickles:
            return self.find_any(module, name)
        raise pickle.UnpicklingError(
            f"{journal.here()}this file names {module}.{name}, which could run any code as it "
            "loads. If you trust the file, pass --trust-pickles to th-compat run."
        )

    def find_any(self, module: str, name: str) -> Any:
        return super().find_class(module, name)

    def find_trusted(self, module: str, name: str) -> Any:
        if _DATA.fullmatch(f"{module}.{name}"):
            return self.find_any(module, name)
        if _is_own(module):
            # Not what the module has imported, and no function: a pickle may call what it names.
            found = self.find_any(module, name)
            if isinstance(found, type) and _is_own(found.__module__):
                return found
        return None


def _is_own(module: str) -> bool:
    """Whether a module is the program's. It imports no package but the program's own."""
    parent = module.rpartition(".")[0]
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
        if file:
            return settings.current().owns(file, module)
    if not module or (parent and not _is_own(parent)):
        return False
    spec = importlib.util.find_spec(module) if module != "__main__" else None
    places = (
        [spec.origin] if spec and spec.has_location else spec and spec.submodule_search_locations
    )
    return bool(places) and all(settings.current().owns(str(p), module) for p in places or ())


def load(file: Any, **keywords: Any) -> Any:
    """pickle.load, for a file that Python 2 may have written, or opened as text."""
    return pickle.load(getattr(file, "buffer", file), **{"encoding": "latin1", **keywords})


def loads(data: bytes, /, **keywords: Any) -> Any:
    return load(io.BytesIO(data), **keywords)
