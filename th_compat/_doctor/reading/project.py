"""What the checks read, and what they have found so far."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from th_compat._doctor.reading.c_files import CFiles
from th_compat._doctor.reading.findings import Command, Extension, Finding
from th_compat._doctor.reading.programs import Finder
from th_compat._doctor.reading.python_files import Files, PythonFiles
from th_compat._doctor.reading.recipes import Recipes
from th_compat._doctor.reading.tree import Tree
from th_compat._old.reading.program import folders_above, root_of
from th_compat._old.releases import Stack

Result = Finding | Extension | Command


class Project:
    def __init__(self, path: Path, gpu: bool, all_programs: bool) -> None:
        self.gpu = gpu
        self.tree = Tree(path)
        self.python = PythonFiles(self.tree)
        self.c = CFiles(self.tree)
        self.recipes = Recipes(self.tree)
        finder = Finder(self.tree, self.python, self.recipes)
        self.programs, self.other_programs = finder.programs(all_programs)
        # The Python and the torch of the files that belong to no program.
        self.choice = next(((each.python, each.torch) for each in self.programs), None) or (
            finder.choose(PurePosixPath(), self.python.summaries)
        )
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

    def stack_of(self, path: PurePosixPath) -> Stack:
        choices = ((each.python, each.torch) for each in self.programs if path in each.files)
        (python, _), torch = next(choices, self.choice)
        return Stack(torch.release, self.python.summaries[path].python(python), not self.gpu)

    def folders(self) -> list[str]:
        """From that of the first program up to the root of the repository."""
        start = next((each.script.parent for each in self.programs), PurePosixPath())
        return folders_above(
            self.python.absolute(start), root_of(self.python.absolute(PurePosixPath()))
        )

    def needed(self) -> set[PurePosixPath]:
        """The Python files that some step is sure to run."""
        groups = [
            *(each.always for each in self.programs),
            *map(self.python.needed_by, self.extensions),
        ]
        return {each.script for each in self.commands if each.script}.union(*groups)

    def in_use(self) -> Files:
        """The files that some step may import. That may be any, if a program computes a name."""
        if not self.programs or any(each.has("computed_import") for each in self.programs):
            return Files(self.python.summaries)
        groups = [each.files for each in self.programs]
        groups += map(self.python.needed_by, self.extensions)
        return Files(each for files in groups for each in files.items())

    def imports_from_checkout(self, script: PurePosixPath, module: str) -> bool:
        """Whether an installed copy of what the script builds would be passed over."""
        package = script.parent / module.partition(".")[0]
        if "." not in module:
            below = [each for each in self.python.summaries if each.is_relative_to(script.parent)]
            return any(self.python.importing(module, below).values())
        return any(
            package.name not in each.homes and any(p.is_relative_to(package) for p in each.files)
            for each in self.programs
        )
