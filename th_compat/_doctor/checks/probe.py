"""A script that tries the names of installed libraries, under `th-compat run`.

It reads pairs of a dotted name and its keywords, and appends a line of JSON for each that fails.
"""

import inspect
import json
import sys
from collections.abc import Iterator


def imported(module: str) -> object:
    """Only an import statement finds a module that has moved."""
    parent, _, last = module.rpartition(".")
    names: dict[str, object] = {}
    try:
        exec(f"import {module} as found", names)
    except ModuleNotFoundError as error:
        if not parent or not f"{module}.".startswith(f"{error.name}."):
            raise
        exec(f"from {parent} import {last} as found", names)
    return names["found"]


def failures(name: str, keywords: list[str]) -> Iterator[tuple[str, str]]:
    """Yield what is missing, and the error if a module is there but does not load."""
    parts, value = name.split("."), None
    for count, part in enumerate(parts, 1):
        path = ".".join(parts[:count])
        if count > 1 and not inspect.ismodule(value):
            return  # an object's members may come later
        try:
            value = getattr(value, part) if count > 1 and hasattr(value, part) else imported(path)
        except BaseException as error:
            missing = getattr(error, "name", None) if isinstance(error, ImportError) else None
            is_absent = count > 1 and f"{path}.".startswith(f"{missing}.")
            needs = isinstance(error, ModuleNotFoundError) and missing and "." not in missing
            told = f"needs {missing}" if needs else f"{type(error).__name__}: {error}"
            yield path, "" if is_absent else told
            return
    function = inspect.getattr_static(value, "__init__") if inspect.isclass(value) else value
    if inspect.isfunction(function):
        code = function.__code__
        taken = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        for keyword in () if code.co_flags & inspect.CO_VARKEYWORDS else keywords:
            yield from () if keyword in taken else [(f"{name}({keyword}=)", "")]


if __name__ == "__main__":
    with open(sys.argv[1]) as questions, open(sys.argv[2], "a") as answers:
        for name, keywords in json.load(questions):
            print(json.dumps([name, [*failures(name, keywords)]]), file=answers, flush=True)
