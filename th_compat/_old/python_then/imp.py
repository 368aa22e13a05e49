"""What programs used of the `imp` module, which went with Python 3.12."""

import os
import sys
from importlib import reload
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType

__all__ = ["load_source", "new_module", "reload"]

new_module = ModuleType


def load_source(name: str, pathname: str, file: object = None) -> ModuleType:
    loader = SourceFileLoader(name, os.path.abspath(pathname))
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module
