"""Lists everything public. Run this file to add what is new to the lists beside it."""

import ctypes
import functools
import inspect
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import th_compat
import th_compat.ffi
from th_compat import _pickle
from th_compat._prototypes import prototypes, struct_members
from th_compat.raw import ffi, lib

HERE = Path(__file__).parent
TYPED_NAME = re.compile(r"(TH(?:Cuda)?\w*?)(Tensor|Storage|Blas|Vector)_\w+")


def exported_symbols():
    listing = subprocess.run(
        ["nm", "-D", "--defined-only", th_compat.library_path()],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.split()[-1] for line in listing.stdout.splitlines()}


def c_facts():
    """Yield each fact with the typed family that it holds for, or "" if it has none."""
    for name, (result, parameters, is_variadic) in prototypes().items():
        types = [kind for _, kind in parameters] + ["..."] * is_variadic
        fact = f"{result} {name}({', '.join(types)})"
        family = found[1] if (found := TYPED_NAME.fullmatch(name)) else ""
        if element := prototypes().get(f"{family}Storage_get"):
            fact = re.sub(rf"\b{family}(?=Tensor|Storage|Blas|Vector)", "$", fact)
            fact = re.sub(rf"\b{element.result}\b", "real", fact)
        yield fact, family if element else ""
    for name in exported_symbols() - prototypes().keys():
        yield f"variable {name}", ""
    for name, members in struct_members().items():
        yield f"struct {name} {{{', '.join(f'{kind} {field}' for field, kind in members)}}}", ""
    for name in ("THAllocator", "thx_backend", "thx_backend_operand", "thx_host_lock"):
        for field, member in ffi.typeof(name).fields:
            yield f"field {name}.{field} at {member.offset}: {member.type.cname}", ""
    for name in dir(lib):
        if name.startswith("THX_"):
            yield f"constant {name} = {getattr(lib, name)}", ""
    for header in Path(th_compat.get_include()).glob("TH*/TH*"):
        yield f"header {header.parent.name}/{header.name}", ""


def spell(value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = [each.replace(annotation=each.empty) for each in parameters]
    if bare and bare[0].name == "self":  # a method in C takes it by position only
        bare[0] = bare[0].replace(kind=bare[0].POSITIONAL_OR_KEYWORD)
    return re.sub(r"<[^<>]*>", "...", str(inspect.Signature(bare)))


def public_objects():
    """Yield each public dotted name and its value."""
    modules = [th_compat.ffi, th_compat.raw]
    owners = [(th_compat, dir(th_compat)), *((module, module.__all__) for module in modules)]
    for module, names in owners:
        for name in names:
            if name.startswith("_") and module is th_compat:
                continue
            value = getattr(module, name)
            if name == "cli" and inspect.ismodule(value):  # there once something has imported it
                continue
            yield f"{module.__name__}.{name}", value
            is_typed_storage = name.endswith("Storage") and "yped" not in name
            if inspect.isclass(value) and not is_typed_storage and not name[1:].endswith("Tensor"):
                for member in filter(functools.partial(hasattr, value), dir(value)):
                    if not member.startswith("_") and not hasattr(
                        value.__mro__[-2] if value.__mro__[-2].__module__ == "builtins" else object,
                        member,
                    ):
                        yield f"{module.__name__}.{name}.{member}", getattr(value, member)
    for name in dir(th_compat.ops.aten):
        if not name.startswith("_"):
            yield f"th_compat.ops.aten.{name}", getattr(th_compat.ops.aten, name)


def python_facts():
    # Private by name, but generated loaders and stored pickles call them.
    for name in ("_load_extension", "_wrap_function"):
        yield f"th_compat.ffi.{name}{spell(getattr(th_compat.ffi, name))}", ""
    for name in dir(_pickle):
        if name.startswith("load_"):
            yield f"th_compat._pickle.{name}{spell(getattr(_pickle, name))}", ""
    for name, value in public_objects():
        is_opaque = isinstance(value, (ctypes.CDLL, type(lib), type(ffi)))
        yield name + ("" if is_opaque else spell(value)), ""


def command_facts():
    def usage(*words):
        command = [sys.executable, "-m", "th_compat", *words, "--help"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    for command in re.findall(r"^    (\w+) ", usage(), flags=re.MULTILINE):
        for flag in set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", usage(command), flags=re.MULTILINE)):
            yield f"th-compat {command} {flag}", ""


LISTS = {"c": c_facts, "python": python_facts, "commands": command_facts}


def recorded(name):
    path = HERE / f"{name}.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    split = (line.partition(" | ") for line in lines)
    return {(fact, family) for fact, _, families in split for family in families.split(" ")}


def record(name):
    families = defaultdict(list)
    for fact, family in sorted(recorded(name) | set(LISTS[name]())):
        families[fact].append(family)
    lines = (
        f"{fact} | {' '.join(listed)}".removesuffix(" | ") for fact, listed in families.items()
    )
    (HERE / f"{name}.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for each in LISTS:
        record(each)
