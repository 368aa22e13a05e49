"""The text that help() shows."""

from __future__ import annotations

from th_compat._cdll.objects import object_type
from th_compat._prototypes import marks, prototypes

_MEANINGS = {
    "retained": "Adds a reference to `{name}`.",
    "freed": "Drops a reference to `{name}`.",
    "stolen": "Takes over `{name}`, if it succeeds.",
    "shape": "`{name}` may be a tuple or a list of integers.",
    "length": "`{name}` may be an array, whose length is checked.",
}
_LIBRARY = """\
libTH, with its prototypes set. A TH error in a call is raised as th_compat.THError.

For one function, use help() on it, as in help(TH.THFloatTensor_add). The functions are:
"""


def prototype_text(name: str) -> str:
    """Return a function's prototype, or just its name if it is another library's."""
    if name not in prototypes():
        return name
    result, parameters, is_variadic = prototypes()[name]
    listed = [f"{spelling} {each}" for each, spelling in parameters] + ["..."] * is_variadic
    return f"{result} {name}({', '.join(listed) or 'void'})"


def documentation(name: str) -> str:
    if name not in prototypes():
        return f"{name} is not a function of TH: set its `argtypes` and `restype`."
    notes = [
        _MEANINGS[mark].format(name=parameter)
        for parameter, found in marks(name).items()
        for mark in found
        if parameter != "return"
    ]
    kind = object_type(prototypes()[name].result)
    if kind and "borrowed" in marks(name).get("return", ()):
        notes.append(f"Returns the address of a borrowed {kind.noun}: do not free it.")
    elif kind:
        notes.append(f"Returns the address of a {kind.noun}: call .adopt() on it, or free it.")
    return "\n".join([prototype_text(name), "", *notes]).strip()


def library_documentation() -> str:
    return "\n".join([_LIBRARY, *map(prototype_text, sorted(prototypes()))])
