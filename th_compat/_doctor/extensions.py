"""Reads a build script for its extensions and their files."""

from __future__ import annotations

import ast
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from th_compat._doctor.findings import Extension, Finding, Problem
from th_compat._doctor.project import Project, Result
from th_compat._doctor.python_files import dotted
from th_compat._doctor.tree import C_FILE, C_SOURCE, SCRIPT, Tree, line_at

MISSING_FILE = Problem(
    "missing_file",
    "The build script lists a file that does not exist",
    "Restore the file (it may be in a git submodule), or take it off the list.",
    fatal=True,
)

_CALL = re.compile(
    r"^[^#\n]*(?<!def )\bcreate_extension\s*\(\s*(?:name\s*=\s*)?(?:['\"]([\w.]+))?", re.M
)
_CUDA = re.compile(r"(?i)cuda|gpu|THC|\.cuh?$")
_PLAIN_PATH = re.compile(r"\w[\w./+-]*")


@dataclass
class _Script:
    name: str  # "?" if the script computes it
    script: PurePosixPath
    line: int
    cpu_files: set[PurePosixPath]  # compiled in every build
    cuda_files: set[PurePosixPath]  # compiled only with CUDA
    needs_cuda: bool
    missing: list[tuple[Finding, bool]]  # with whether it concerns only the CUDA build

    @property
    def uses_cuda(self) -> bool:
        return self.needs_cuda or any(C_SOURCE.search(file.name) for file in self.cuda_files)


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
    if isinstance(node, ast.Assert | ast.If):
        tests_cuda = any("cuda.is_available" in dotted(each) for each in ast.walk(node.test))
        if isinstance(node, ast.Assert):
            return tests_cuda
        without = node.body if isinstance(node.test, ast.UnaryOp) else node.orelse
        return tests_cuda and any(isinstance(each, ast.Raise) for each in without)
    return False


def _read(tree: Tree, script: PurePosixPath, module: ast.Module, name: str, line: int) -> _Script:
    extension = _Script(name, script, line, set(), set(), False, [])
    nodes = list(_nodes(module))
    listed = {id(item) for node, _ in nodes if isinstance(node, ast.List) for item in node.elts}
    for node, cuda in nodes:
        extension.needs_cuda |= not cuda and _demands_cuda(node)
        text = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
        if C_FILE.search(text) and _PLAIN_PATH.fullmatch(text) and isinstance(node, ast.Constant):
            found = tree.nearest(script, text)
            (extension.cuda_files if cuda else extension.cpu_files).update(found)
            if not found and id(node) in listed and "/" in text and ".." not in text:
                finding = Finding(script, node.lineno, MISSING_FILE, text)
                extension.missing.append((finding, cuda))
    if extension.cuda_files and not extension.cpu_files:
        extension.needs_cuda = True
    _add_unlisted_files(tree, extension)
    extension.cuda_files -= extension.cpu_files
    return extension


def _add_unlisted_files(tree: Tree, extension: _Script) -> None:
    """Kernels are compiled by other scripts, and some scripts compute their lists."""
    folder = extension.script.parent
    # Generic files are reached through the files that include them.
    below = [
        file
        for file in tree.of_kind(C_SOURCE)
        if file.is_relative_to(folder) and "generic" not in file.relative_to(folder).parts
    ]
    kernels = [file for file in below if file.suffix == ".cu"]
    if not any(C_SOURCE.search(file.name) for file in extension.cpu_files | extension.cuda_files):
        for file in set(below).difference(kernels):
            is_cuda = _CUDA.search(str(file.relative_to(folder)))
            (extension.cuda_files if is_cuda else extension.cpu_files).add(file)
    scripts = " ".join(map(tree.text, [extension.script, *build_scripts(tree, extension)]))
    extension.cuda_files.update([file for file in kernels if file.name in scripts] or kernels)


def find(tree: Tree, script: PurePosixPath, text: str, module: ast.Module) -> list[_Script]:
    if "create_extension" not in text or not re.search(r"utils\.ffi|th_compat|import ffi", text):
        return []
    calls = {match[1] or "?": line_at(text, match.start()) for match in _CALL.finditer(text)}
    return [_read(tree, script, module, name, line) for name, line in calls.items()]


def _in_folder(folder: PurePosixPath, *command: str) -> str:
    # "./" keeps a folder whose name starts with a dash from being an option.
    line = shlex.join(command)
    return f"(cd {shlex.quote(f'./{folder}')} && {line})" if folder.parts else line


def _argument(script: PurePosixPath) -> str:
    return f"./{script.name}" if script.name.startswith(("-", "+")) else script.name


def build_scripts(tree: Tree, extension: _Script) -> list[PurePosixPath]:
    """Return the shell scripts and makefiles that run this build, or compile its kernels."""
    folder = extension.script.parent
    names = re.compile(rf"{re.escape(extension.script.name)}|nvcc|\.cu\b")
    return [
        script
        for script in tree.of_kind(SCRIPT)
        if (script.is_relative_to(folder) or folder.is_relative_to(script.parent))
        and names.search(text := tree.text(script))
        and (script.is_relative_to(folder) or folder.name in text)
    ]


def _python_command(tree: Tree, extension: _Script) -> tuple[PurePosixPath, list[str]]:
    script = extension.script
    setup = script.with_name("setup.py")
    if script.suffix == ".in":  # a template, which CMake fills in and runs
        lists = [each for each in script.parents if each / "CMakeLists.txt" in tree.files]
        return (lists or [script.parent])[-1], ["sh", "-c", "cmake -B build && cmake --build build"]
    if script == setup or (setup in tree.files and "cffi_modules" in tree.text(setup)):
        return script.parent, ["pip", "install", "--no-build-isolation", "."]
    return script.parent, ["python", _argument(script)]


def _cuda_commands(tree: Tree, extension: _Script) -> Iterator[str]:
    own_text = tree.text(extension.script)
    for script in build_scripts(tree, extension):
        if script.suffix in ("", ".sh", ".bash") and script.name not in own_text:
            command = ["bash", _argument(script)] if script.suffix else ["make"]
            yield _in_folder(script.parent, "th-compat", "exec", *command)
            if any(name in tree.text(script) for name in (extension.script.name, "setup.py")):
                return  # that script has built the module too
    folder, command = _python_command(tree, extension)
    yield _in_folder(folder, "th-compat", "exec", *command)


def commands(tree: Tree, extension: _Script) -> dict[str, list[str]]:
    """Return the commands for each device that it supports. Each starts in the tree's root."""
    folder, command = _python_command(tree, extension)
    result = {} if extension.needs_cuda else {"cpu": [_in_folder(folder, *command)]}
    if extension.uses_cuda:
        result["cuda"] = list(_cuda_commands(tree, extension))
    return result


def examine(project: Project) -> Iterator[Result]:
    tree = project.tree
    for script, module in project.python.modules.items():
        for each in find(tree, script, tree.text(script), module):
            cuda_files = {*each.cuda_files, *build_scripts(tree, each)}
            yield Extension(
                each.name, script, each.line, each.cpu_files, cuda_files, commands(tree, each)
            )
            yield from (finding._replace(cuda_only=cuda) for finding, cuda in each.missing)
