"""Shows modules under other names, for as long as one import statement runs."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType


@contextlib.contextmanager
def lent(modules: Mapping[str, ModuleType]) -> Iterator[None]:
    """Libraries must not find them later: some take `import Queue` for a sign of Python 2."""
    hidden = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)
