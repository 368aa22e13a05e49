"""More names in format 1 of saved models: see tensors.py."""

from importlib import import_module

from th_compat._old.scope import as_program
from th_compat._old.tensors import forward

forward(__name__, "views runtime", {"import_module": import_module, "_call_later": as_program}.get)
