"""Reads shell scripts, makefiles, CMake projects and READMEs for the commands in them.

Nothing is run, so this follows only what such files usually do: variables, `cd` and plain commands.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from th_compat._doctor.reading.tree import CMAKE, MAKEFILE, README, SHELL, Tree, join, reachable
from th_compat._old.reading.shell import commands, lines

_RULE = re.compile(r"([^\s:=#][^:=]*):(?!=)(.*)")
_PLACEHOLDER = re.compile(r"<\w[\w ./-]*>|\[\w[\w ./-]*\]|\{\w+\}")
_NVCC = re.compile(r"(?i)(^|[/$({)])nvcc[)}]?$")
_ADD_LIBRARY = re.compile(r"(?i)add_library\s*\(\s*([\w-]+)")


class Step(NamedTuple):
    """One command."""

    folder: PurePosixPath | None  # None if a `cd` could not be followed
    words: list[str]
    target: str = ""  # in a makefile, that of its rule
    entered: str = ""  # the word of the last `cd`, even if that could not be followed

    def nvcc_arguments(self) -> list[str] | None:
        found = [index for index, word in enumerate(self.words[:3]) if _NVCC.search(word)]
        return self.words[found[0] + 1 :] if found else None

    def output(self) -> str | None:
        """Return the file that a compiler writes. A variable in it makes it unknown."""
        if "-o" in self.words[:-1]:
            return self.words[self.words.index("-o") + 1]
        sources = [word for word in self.nvcc_arguments() or () if re.search(r"\.cu$|\$", word)]
        return PurePosixPath(sources[0]).with_suffix(".o").name if sources else None


@dataclass(eq=False)
class Recipe:
    path: PurePosixPath
    folder: PurePosixPath  # where it has to be started
    steps: list[Step] = field(default_factory=list)
    rules: dict[str, list[str]] = field(default_factory=dict)  # a makefile's prerequisites
    misses: int = 0  # how many of its `cd`s fail

    def default_targets(self) -> set[str]:
        first = [target for target in self.rules if not target.startswith(".")][:1]
        return reachable(first, lambda target: self.rules.get(target, ()))


def _as_variable(placeholder: re.Match[str]) -> str:
    return "$" + re.sub(r"\W", "_", placeholder[0][1:-1])


def _read(tree: Tree, path: PurePosixPath, start: PurePosixPath) -> Recipe:
    recipe, target = Recipe(path, start), ""
    folders: list[PurePosixPath | None] = [start, start]  # the previous one and the present one
    made, entered = False, ""
    for _, line in lines(tree.text(path)):
        if MAKEFILE.search(path.name):
            folders = [start, start]
            if rule := _RULE.match(line):
                target = rule[1].split()[0]
                recipe.rules.setdefault(target, []).extend(rule[2].split())
            if not line.startswith("\t"):
                continue
        elif README.search(path.name):
            folders = [None, None]  # its `cd`s are seldom exact
            line = _PLACEHOLDER.sub(_as_variable, line.replace("`", ";").replace("${", "{"))
        before = folders
        for words in filter(None, commands(line)):
            made |= words[0] == "mkdir"
            if words[0] in ("cd", "pushd", "popd"):
                there = _change_folder(folders, entered := words[1] if words[1:] else "-")
                if there is None or made or tree.is_folder(there):
                    folders = [folders[1], there]
                else:
                    recipe.misses += 1
            else:
                recipe.steps.append(Step(folders[1], words, target, entered))
        if line.lstrip().startswith("("):
            folders = before
    return recipe


def _change_folder(folders: list[PurePosixPath | None], word: str) -> PurePosixPath | None:
    if word == "-":
        return folders[0]
    return None if folders[1] is None or re.search(r"^[/~]|[$`]", word) else join(folders[1], word)


def _read_cmake(tree: Tree, path: PurePosixPath) -> Recipe:
    """A project is started at its top. Each library and Python file that it names is a step."""
    top = [folder for folder in path.parents if folder / path.name in tree.files][-1]
    text = "\n".join(line for _, line in lines(tree.text(path)))
    steps = [Step(None, ["-o", f"lib{name}.so"]) for name in _ADD_LIBRARY.findall(text)]
    steps += [Step(None, ["python", name]) for name in re.findall(r"[\w-]{1,80}\.py\b", text)]
    if re.search(r"(?i)cuda_(compile|add_library)|\.cu\b", text):
        steps.append(Step(None, ["nvcc", "-o", "$unknown"]))
    return Recipe(path, top, steps)


class Recipes:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.all = {path: _read_cmake(tree, path) for path in tree.of_kind(CMAKE)}
        for path in (*tree.of_kind(MAKEFILE), *tree.of_kind(README), *tree.of_kind(SHELL)):
            self.all[path] = recipe = _read(tree, path, path.parent)
            if recipe.misses and SHELL.search(path.name):  # such as scripts/make.sh, run from above
                others = (_read(tree, path, folder) for folder in path.parents[1:])
                self.all[path] = min([recipe, *others], key=lambda each: each.misses)

    def files(self, recipe: Recipe, step: Step, word: str) -> list[PurePosixPath]:
        """Return the files that a word of a step may mean."""
        relative = re.sub(r".*[$`][^/]*/", "", word)
        if step.folder is None or relative != word:
            return self._tree.nearest(recipe.path, relative)
        return [path for path in [join(step.folder, word)] if path in self._tree.files]

    def _started_by(self, recipe: Recipe) -> Iterator[Recipe]:
        for step in recipe.steps:
            words = [word for word in step.words[:2] if SHELL.search(word)]
            if step.words[0] == "make":
                folder = step.words[step.words.index("-C") + 1] if "-C" in step.words[:-1] else "."
                words = [f"{folder}/Makefile", f"{folder}/makefile"]
            paths = [path for word in words for path in self.files(recipe, step, word)]
            yield from (self.all[path] for path in paths if path in self.all)

    def with_callees(self, recipe: Recipe) -> set[Recipe]:
        return reachable([recipe], self._started_by)
