"""Reads a Python build script for the files that it compiles and links."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.python_files import dotted
from th_compat._doctor.reading.tree import C_FILE, C_SOURCE, Tree

MISSING_FILE = Problem(
    "missing_file",
    "The build script lists a file that does not exist",
    "Restore the file (it may be in a git submodule), or take it off the list.",
    fatal=True,
)

_CUDA = re.compile(r"(?i)cuda|gpu|THC|kernel|\.cuh?\b")
_PLAIN_PATH = re.compile(r"\w[\w./+-]*")
_OBJECT = re.compile(r"/?((?!.*\blib(?:ATen|TH|caffe2|cu))[\w./+-]*\w\.(?:o|a|so))")


@dataclass
class BuildScript:
    path: PurePosixPath
    text: str
    cpu_files: set[PurePosixPath] = field(default_factory=set)  # compiled in every build
    cuda_files: set[PurePosixPath] = field(default_factory=set)  # compiled only with CUDA
    objects: dict[str, bool] = field(default_factory=dict)  # linked; True if only with CUDA
    libraries: list[str] = field(default_factory=list)
    needs_cuda: bool = False
    missing: list[Finding] = field(default_factory=list)

    @property
    def uses_cuda(self) -> bool:
        return self.needs_cuda or bool(self.cuda_files)


def _nodes(module: ast.Module) -> Iterator[tuple[ast.AST, bool]]:
    """Yield each node, and whether it is in a branch that only a machine with CUDA takes."""
    pending: list[tuple[ast.AST, bool]] = [(module, False)]
    while pending:
        node, cuda = pending.pop()
        yield node, cuda
        branch: list[ast.stmt] = []
        if isinstance(node, ast.If) and _CUDA.search(" ".join(map(dotted, ast.walk(node.test)))):
            branch = node.orelse if isinstance(node.test, ast.UnaryOp) else node.body
        pending += ((child, cuda or child in branch) for child in ast.iter_child_nodes(node))


def _demands_cuda(node: ast.AST) -> bool:
    """Tell `with_cuda = True`, however it is spelled, and a refusal to go on without CUDA."""
    if isinstance(node, ast.keyword | ast.Assign):
        name = node.arg if isinstance(node, ast.keyword) else dotted(node.targets[0])
        return (
            name == "with_cuda" and isinstance(node.value, ast.Constant) and bool(node.value.value)
        )
    return refuses_without_cuda(node)


def refuses_without_cuda(node: ast.AST) -> bool:
    if not isinstance(node, ast.Assert | ast.If):
        return False
    if not any("cuda.is_available" in dotted(each) for each in ast.walk(node.test)):
        return False
    if isinstance(node, ast.Assert):
        return True
    without = node.body if isinstance(node.test, ast.UnaryOp) else node.orelse
    called = (dotted(getattr(getattr(each, "value", each), "func", each)) for each in without)
    return any(isinstance(each, ast.Raise) for each in without) or "sys.exit" in called


def _strings(node: ast.AST) -> list[str]:
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _named_lists(nodes: list[ast.AST], ending: str) -> Iterator[ast.AST]:
    """Yield what is given to each keyword or variable whose name has this ending."""
    for node in nodes:
        if isinstance(node, ast.keyword) and (node.arg or "").lower().endswith(ending):
            yield node.value
        elif isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if dotted(target).lower().endswith(ending):
                yield node.value


def read(tree: Tree, path: PurePosixPath, module: ast.Module) -> BuildScript:
    script = BuildScript(path, tree.text(path))
    branches = list(_nodes(module))
    nodes = [node for node, _ in branches]
    listed = {id(item) for node in nodes if isinstance(node, ast.List) for item in node.elts}
    appended = {id(node.right) for node in nodes if isinstance(node, ast.BinOp)}
    packaged = {text for each in _named_lists(nodes, "package_data") for text in _strings(each)}
    script.libraries = [
        text for each in _named_lists(nodes, "libraries") for text in _strings(each)
    ]
    for node, cuda in reversed(branches):
        script.needs_cuda |= not cuda and _demands_cuda(node)
        if not isinstance(node, ast.Constant) or not isinstance(text := node.value, str):
            continue
        is_whole = id(node) not in appended or "/" in text
        is_own = text not in packaged and not text.startswith(("/usr/", "/opt/"))
        if (linked := _OBJECT.fullmatch(text[:300])) and is_whole and is_own:
            kernel = tree.nearest(path, PurePosixPath(text).name.partition(".")[0] + ".cu")
            script.objects[linked[1]] = bool(cuda or kernel or _CUDA.search(text))
        elif C_FILE.search(text) and _PLAIN_PATH.fullmatch(text):
            found = tree.nearest(path, text)
            (script.cuda_files if cuda else script.cpu_files).update(found)
            if not found and id(node) in listed and "/" in text and ".." not in text:
                script.missing.append(Finding(path, node.lineno, MISSING_FILE, text, False, cuda))
    if script.cuda_files and not script.cpu_files:
        script.needs_cuda = True
    _add_unlisted_files(tree, script)
    script.cuda_files -= script.cpu_files
    return script


def _add_unlisted_files(tree: Tree, script: BuildScript) -> None:
    """Kernels are compiled by other scripts, and some scripts compute their lists."""
    folder = script.path.parent
    # Generic files are reached through the files that include them.
    below = [
        file
        for file in tree.of_kind(C_SOURCE)
        if file.is_relative_to(folder) and "generic" not in file.relative_to(folder).parts
    ]
    kernels = [file for file in below if file.suffix == ".cu"]
    if not any(C_SOURCE.search(file.name) for file in script.cpu_files | script.cuda_files):
        suffixes = re.findall(r"""(\.c\w{0,2})['"]""", script.text)
        sources = [file for file in below if file.suffix != ".cu"]
        for file in [file for file in sources if file.suffix in suffixes] or sources:
            is_cuda = _CUDA.search(str(file.relative_to(folder)))
            (script.cuda_files if is_cuda else script.cpu_files).add(file)
    stems = {PurePosixPath(name).name.partition(".")[0] for name in script.objects}
    named = [file for file in kernels if file.stem in stems or file.name in script.text]
    script.cuda_files.update(named or kernels)
