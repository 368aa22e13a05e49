"""Prints, as JSON, the names of the installed torch and torchvision, and the keywords of each.

names_table.py runs this with each old Python, so it has to be valid in Python 3.6.
"""

import glob
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
import warnings

# The modules whose members are listed. Their submodules are listed by name only.
MODULES = """
    torch torch.amp torch.autograd torch.backends
    torch.cuda torch.cuda.amp torch.distributed torch.distributions torch.fft torch.hub torch.jit
    torch.linalg torch.nn torch.nn.functional torch.nn.init torch.nn.parallel torch.nn.utils
    torch.nn.utils.rnn torch.optim torch.optim.lr_scheduler torch.utils torch.utils.checkpoint
    torch.utils.data torchvision torchvision.datasets torchvision.io torchvision.models
    torchvision.ops torchvision.transforms torchvision.transforms.functional torchvision.utils
"""
# torch's argument parser keeps the signature of each function that is written in C++ as a string.
SIGNATURE = re.compile(rb"\0([a-z]\w*)\(([ -~]*)\)(?:\|\w+)?(?=\0)")


def compiled_keywords(folder: str) -> "dict[str, set[str]]":
    found: "dict[str, set[str]]" = {}  # noqa: UP037
    for library in glob.glob(os.path.join(folder, "lib", "libtorch_python.so")):
        with open(library, "rb") as file:
            for name, parameters in SIGNATURE.findall(file.read()):
                keywords = re.findall(r"[\w\]?] (\w+)(?:[=,]|$)", parameters.decode())
                found.setdefault(name.decode(), set()).update(keywords)
    return found


def keywords_of(value: object, compiled: "dict[str, set[str]]") -> "list[str] | None":
    """None stands for any keyword."""
    if inspect.isbuiltin(value) or inspect.ismethoddescriptor(value):
        return sorted(compiled.get(getattr(value, "__name__", ""), ())) or None
    try:
        parameters = inspect.signature(value).parameters.values() if callable(value) else None
    except (TypeError, ValueError):
        return None
    if parameters is None or any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    return [each.name for each in parameters]


def main() -> None:
    warnings.simplefilter("ignore")
    torch = importlib.import_module("torch")
    compiled = compiled_keywords(torch.__path__[0])
    owners = [("torch.nn.Module", torch.nn.Module), ("torch.Tensor", torch.Tensor)]
    owners += [("torch.Tensor", torch.autograd.Variable)] * (torch.__version__ < "0.4")
    names: "dict[str, list[str] | None]" = {}  # noqa: UP037
    for prefix in MODULES.split():
        try:
            module = importlib.import_module(prefix)
        except ImportError:
            continue
        owners.append((prefix, module))
        for _, name, _ in pkgutil.iter_modules(getattr(module, "__path__", [])):
            names[f"{prefix}.{name}"] = None
    for prefix, owner in owners:
        for name in dir(owner):
            value = getattr(owner, name, None)
            if not inspect.ismodule(value) or value.__name__.startswith("torch"):
                full = f"{prefix}.{name}"
                keywords = keywords_of(value, compiled)
                if str(getattr(value, "__module__", None)).startswith(("torch", "None", "_")):
                    names[full] = None if full in names and prefix == "torch.Tensor" else keywords
    json.dump(names, sys.stdout)


if __name__ == "__main__":
    main()
