"""What the checks read, and what they have found so far."""

from __future__ import annotations

from pathlib import Path

from th_compat._doctor.c_files import CFiles
from th_compat._doctor.findings import Command, Extension, Finding
from th_compat._doctor.python_files import PythonFiles
from th_compat._doctor.tree import Tree

Result = Finding | Extension | Command


class Project:
    def __init__(self, path: Path, gpu: bool = False) -> None:
        self.gpu = gpu
        self.tree = Tree(path)
        self.python = PythonFiles(self.tree)
        self.c = CFiles(self.tree)
        self.findings: set[Finding] = set()
        self.extensions: list[Extension] = []
        self.commands: list[Command] = []

    def add(self, result: Result) -> None:
        if isinstance(result, Finding):
            self.findings.add(result)
        elif isinstance(result, Extension):
            self.extensions.append(result)
        else:
            self.commands.append(result)
