"""Finds the extensions that are built with torch.utils.ffi."""

from __future__ import annotations

import re
from collections.abc import Iterator

from th_compat._doctor.commands.objects import Planner
from th_compat._doctor.reading import build_script
from th_compat._doctor.reading.build_script import MISSING_FILE, BuildScript
from th_compat._doctor.reading.findings import Extension, Finding
from th_compat._doctor.reading.project import Project, Result
from th_compat._doctor.reading.tree import line_at

_CALL = re.compile(
    r"^[^#\n]*(?<!def )\bcreate_extension\s*\(\s*(?:name\s*=\s*)?(?:['\"]\.*([\w.]+))?", re.M
)


def _always_includes_thc(project: Project, script: BuildScript) -> bool:
    """Some scripts have a CPU branch that could never have worked."""
    return any(
        line.include in ("THC/THC.h", "THC.h") and not line.conditional
        for path in script.cpu_files
        if path.name in script.text
        for line in project.c.lines.get(path, ())
    )


def _results(project: Project, script: BuildScript) -> Iterator[Result]:
    script.needs_cuda |= _always_includes_thc(project, script)
    unnamed = script.path.parent.name or script.path.stem
    names = {e[1] or unnamed: line_at(script.text, e.start()) for e in _CALL.finditer(script.text)}
    in_place = any(project.imports_from_checkout(script.path, name) for name in names)
    commands = {}
    for device, wanted in (("cpu", not script.needs_cuda), ("cuda", script.uses_cuda)):
        if wanted:
            planner = Planner(project, script, device == "cuda", in_place)
            commands[device] = planner.commands()
            for name in planner.unmade:
                line = line_at(script.text, max(script.text.find(name), 0))
                yield Finding(script.path, line, MISSING_FILE, name, cuda_only=script.objects[name])
    yield from script.missing
    for name, line in names.items():
        yield Extension(name, script.path, line, script.cpu_files, script.cuda_files, commands)


def examine(project: Project) -> Iterator[Result]:
    for path, (module, _) in project.python.parsed.items():
        text = project.tree.text(path)
        if path.suffix == ".ipynb" or "create_extension" not in text or not _CALL.search(text):
            continue
        if "__version__" in text and re.search(r"\b(Cpp|CUDA)Extension\(", text):
            continue  # it chooses by torch's version, and today builds the C++ extension
        if re.search(r"utils\.ffi|th_compat|import ffi", text):
            yield from _results(project, build_script.read(project.tree, path, module))
