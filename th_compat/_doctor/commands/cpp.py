"""Finds the extensions that are built with torch.utils.cpp_extension, and their commands."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from th_compat._doctor.commands.objects import CMAKE_BUILD, PIP_INSTALL, exec_words, in_folder
from th_compat._doctor.reading import build_script
from th_compat._doctor.reading.build_script import BuildScript
from th_compat._doctor.reading.findings import Extension, Line
from th_compat._doctor.reading.project import Project, Result
from th_compat._doctor.reading.python_files import dotted
from th_compat._doctor.reading.tree import Tree

_FACTORIES = ("CppExtension", "CUDAExtension")
_LOADERS = ("load", "load_inline")
_CUDA_HEADER = re.compile(r"cuda\w*\.h|cublas|(ATen|c10)/cuda/")
_SOURCE = re.compile(r"\.(cc|cpp|cxx|cu)$")


def _spellings(nodes: list[ast.AST]) -> dict[str, str]:
    """Map each name by which the script calls a factory or a loader to its name in torch."""
    known = (*_FACTORIES, *_LOADERS)
    spellings = {name: name for name in _FACTORIES}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for alias in node.names:
                local = alias.asname or alias.name
                if package.endswith("cpp_extension") and alias.name in known:
                    spellings[local] = alias.name
                elif alias.name.endswith("cpp_extension"):
                    spellings |= {f"{local}.{name}": name for name in known}
    spellings |= {f"torch.utils.cpp_extension.{name}": name for name in known}
    for node in nodes:  # extension = CUDAExtension
        if isinstance(node, ast.Assign) and dotted(node.value) in spellings:
            spellings[dotted(node.targets[0])] = spellings[dotted(node.value)]
    spellings.pop("", None)
    return spellings


def _text(node: ast.AST | None, variables: Mapping[str, ast.expr]) -> str:
    """Return the string that an expression makes, with ? for each part that is not known."""
    match node:
        case ast.Constant(value):
            return str(value)
        case ast.Name(name):
            return _text(variables.get(name), {})
        case ast.FormattedValue(value):
            return _text(value, variables)
        case ast.JoinedStr(parts):
            return "".join(_text(part, variables) for part in parts)
        case ast.BinOp(left, ast.Add(), right):
            return _text(left, variables) + _text(right, variables)
        case ast.BinOp(ast.Constant(str(form)), ast.Mod(), right):
            texts = (_text(part, variables) for part in getattr(right, "elts", [right]))
            return re.sub("%s", lambda _: next(texts, "?"), form)
        case ast.Call(ast.Attribute(ast.Constant(str(form)), "format"), parts):
            texts = (_text(part, variables) for part in parts)
            return re.sub(r"\{\}", lambda _: next(texts, "?"), form)
    return "?"


def _names(call: ast.Call, nodes: list[ast.AST]) -> dict[str, int]:
    """Return the names that `call` builds, with their lines. Many scripts have it in a helper."""
    keywords = (each.value for each in call.keywords if each.arg == "name")
    given = next(iter([*call.args[:1], *keywords]), None)
    assigned = {
        dotted(each.targets[0]): each.value for each in nodes if isinstance(each, ast.Assign)
    }
    if "?" not in (name := _text(given, {})):
        return {name: call.lineno}
    names = {}
    for helper in nodes:
        if isinstance(helper, ast.FunctionDef) and call in ast.walk(helper):
            parameters = [each.arg for each in helper.args.args]
            for use in nodes:
                if isinstance(use, ast.Call) and dotted(use.func) == helper.name:
                    variables = dict(zip(parameters, use.args, strict=False))
                    variables |= {each.arg: each.value for each in use.keywords if each.arg}
                    names[_text(given, variables)] = use.lineno
    return names or {_text(given, assigned): call.lineno}


def _strings(node: ast.AST) -> set[str]:
    return {str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant)}


def _globbed(tree: Tree, script: PurePosixPath, strings: set[str]) -> Iterator[PurePosixPath]:
    """Yield the sources whose folders the script names, but for the last if it has a wildcard."""
    named = {part for text in strings for part in text.split("/")}
    wildcard = bool(named & {"*", "**"})
    for file in tree.of_kind(_SOURCE):
        if file.is_relative_to(script.parent):
            folders = file.relative_to(script.parent).parts[:-1]
            if named.issuperset(folders[:-1] if wildcard and len(folders) > 1 else folders):
                yield file


def _read(tree: Tree, path: PurePosixPath, module: ast.Module, used: set[str]) -> BuildScript:
    """`used` has torch's names for the factories and loaders that the script uses."""
    script = build_script.read(tree, path, module)
    strings = _strings(module)
    files = script.cpu_files | script.cuda_files
    if any(re.search(r"\*\.c\w*$", text) for text in strings):
        files = set(_globbed(tree, path, strings)) or files
    # Lists such as mmdetection's sources_cuda are outside the branch that decides to use them.
    keywords = [node for node in ast.walk(module) if isinstance(node, ast.keyword)]
    listed = {text for each in keywords if "cuda" in (each.arg or "") for text in _strings(each)}
    optional = script.cuda_files.union(*(tree.nearest(path, text) for text in listed if text))
    kernels = {file for file in files if file.suffix == ".cu"}
    script.needs_cuda |= bool(kernels & (script.cpu_files - optional)) or used == {"CUDAExtension"}
    script.needs_cuda |= any(each.arg == "cuda_sources" for each in keywords)
    script.cuda_files = kernels | (files & optional)
    script.cpu_files = {
        file
        for file in files - script.cuda_files
        if file.suffix != ".c" or file.name in script.text  # else left from torch.utils.ffi
    }
    return script


def _import_command(tree: Tree, path: PurePosixPath) -> tuple[PurePosixPath, list[str]]:
    """Return a folder, and the command there that imports the file from within its package."""
    root = path.parent
    while root.parts and root / "__init__.py" in tree.files:
        root = root.parent
    parts = [part for part in path.relative_to(root).with_suffix("").parts if part != "__init__"]
    if root != path.parent and all(part.isidentifier() for part in parts):
        return root, ["python", "-c", f"import {'.'.join(parts)}"]
    return path.parent, ["python", f"./{path.name}"]


def _cmake_folders(tree: Tree, script: BuildScript) -> Iterator[PurePosixPath]:
    """Yield where CMake must first build a library that the extension links, as in warp-ctc."""
    for folder in script.path.parents:
        if (lists := folder / "CMakeLists.txt") in tree.files:
            made = re.findall(r"(?i)add_library\s*\(\s*([\w.+-]+)", tree.text(lists))
            if set(made) & set(script.libraries):
                yield folder


def _commands(
    project: Project, script: BuildScript, used: set[str], in_place: bool
) -> dict[str, list[Line]]:
    folder, words = script.path.parent, list(PIP_INSTALL)
    if not used.intersection(_FACTORIES):
        folder, words = _import_command(project.tree, script.path)
    elif (
        in_place
        or script.path.name != "setup.py"
        or len(re.findall(r"(?m)^setup\(", script.text)) > 1
    ):
        words = ["python", f"./{script.path.name}", "build_ext", "--inplace"]
    steps = [
        *((each, CMAKE_BUILD) for each in _cmake_folders(project.tree, script)),
        (folder, words),
    ]
    devices = {"cpu": not script.needs_cuda, "cuda": script.uses_cuda or "CUDAExtension" in used}
    return {
        device: [
            in_folder(place, *exec_words(device == "cuda", project.gpu), *command)
            for place, command in steps
        ]
        for device, wanted in devices.items()
        if wanted
    }


def _needs_cuda_headers(project: Project, script: BuildScript) -> bool:
    """Some scripts have a CPU branch that compiles CUDA code."""
    lines = (
        e
        for path in project.c.with_includes(script.cpu_files)
        for e in project.c.lines.get(path, ())
    )
    needed = (each.include or "" for each in lines if not each.conditional)
    return script.uses_cuda and any(map(_CUDA_HEADER.match, needed))


def _examine_script(project: Project, path: PurePosixPath, module: ast.Module) -> Iterator[Result]:
    nodes = list(ast.walk(module))
    spellings = _spellings(nodes)
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    calls = [call for call in calls if dotted(call.func) in spellings]
    if not calls:
        return
    names = (dotted(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute))
    used = {spellings[name] for name in names if name in spellings}
    script = _read(project.tree, path, module, used)
    script.needs_cuda |= _needs_cuda_headers(project, script)
    yield from (each for each in script.missing if _SOURCE.search(each.detail))
    lines = {name: line for call in calls for name, line in _names(call, nodes).items()}
    # Where the name is computed, the folder that holds the sources stands for it.
    sources = [str(each.parent) for each in script.cpu_files | script.cuda_files]
    folder = os.path.relpath(os.path.commonpath(sources or ["."]) or ".", path.parent)
    unnamed = folder.replace("/", ".").strip(".") or path.parent.name or path.stem
    lines = {name.partition("?")[0].strip(".") or unnamed: line for name, line in lines.items()}
    # With programs to run, the repository's package stays where they can be pointed to it.
    packages = (path.parent / name.partition(".")[0] for name in lines if "." in name)
    in_place = bool(project.programs) and any(map(project.tree.is_folder, packages))
    in_place |= any(project.imports_from_checkout(path, name) for name in lines)
    commands = _commands(project, script, used, in_place)
    for name, line in lines.items():
        yield Extension(name, path, line, script.cpu_files, script.cuda_files, commands, True)


def examine(project: Project) -> Iterator[Result]:
    for path, (module, _) in project.python.parsed.items():
        if "builds" in project.python.summaries[path].clues and path.suffix != ".ipynb":
            yield from _examine_script(project, path, module)
