"""Finds the programs of a repository: those that its README shows, and those that its code does."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from th_compat._doctor.reading.python_files import SOMETIMES, Files, PythonFiles
from th_compat._doctor.reading.recipes import Recipe, Recipes, Step
from th_compat._doctor.reading.tree import README, Tree
from th_compat._old.dependencies.needs import is_installed
from th_compat._old.reading import choice
from th_compat._old.reading.program import folders_above, root_of
from th_compat._old.reading.stated import stated_releases
from th_compat._old.reading.summary import IN_MAIN

_MOST_TRIED, _MOST_SHOWN = 30, 3
_LIKELY_NAMES = ("train", "main", "demo", "run", "eval", "test")
_STARTS_PYTHON = re.compile(r"(.*/)?(i?python[\d.]*|torchrun)|\$\W?PYTHON\W?")
_BUILDS = re.compile(r"(setuptools|distutils)\.(core\.)?setup$|.*\.create_extension$")


class Start(NamedTuple):
    """How a script is started."""

    folder: PurePosixPath
    launcher: tuple[str, ...] = ()  # such as -m torch.distributed.launch
    arguments: tuple[str, ...] = ()
    is_on_top: bool = False  # the README of the whole repository leads to it


class Program(NamedTuple):
    script: PurePosixPath
    start: Start
    files: Files  # all that it may import
    always: Files  # what it is sure to import
    homes: dict[str, PurePosixPath]  # the folders of the repository's modules that it cannot find
    python: tuple[int, str]
    torch: choice.Choice = choice.Choice("", "")

    def has(self, clue: str) -> bool:
        return any(clue in each.clues for each in self.files.values())


def _arguments(words: list[str]) -> tuple[str, ...]:
    """Variables become words in capitals. An optional part in brackets ends the list."""
    plain = [
        *itertools.takewhile(lambda word: not re.match(r"[\[({<]|\.\.\.|\$[@*]|\$\{@", word), words)
    ]
    if len(plain) < len(words) and plain and plain[-1].startswith("-"):
        plain.pop()
    return tuple(re.sub(r"\$\{?(\w+)\}?", lambda found: found[1].upper(), word) for word in plain)


def _start_in(
    recipes: Recipes, recipe: Recipe, step: Step
) -> Iterator[tuple[PurePosixPath, Start]]:
    words = [*itertools.dropwhile(lambda word: re.match(r"\w+=", word), step.words)]
    for index, word in enumerate(words):
        is_started = _STARTS_PYTHON.fullmatch(words[0]) or word.startswith("./")
        if word.endswith(".py") and is_started and not {"-h", "--help"} & {*words}:
            inside = (
                [] if step.folder else recipes.files(recipe, step, f"{step.entered or '.'}/{word}")
            )
            scripts = inside or recipes.files(recipe, step, word)
            for script in sorted(scripts, key=lambda each: len(each.parts))[:1]:
                depth = 0 if "$" in word or ".." in word else len(PurePosixPath(word).parts) - 1
                folder = script.parents[min(depth, len(script.parents) - 1)]
                launcher = words[words[0] != "torchrun" : index]
                launcher = launcher if {"-m", "torchrun"} & {*launcher} else []
                # A variable there could not be filled in with a word.
                launcher = [re.sub(r"\$.*", "1", each) for each in launcher if "port" not in each]
                yield script, Start(folder, tuple(launcher), _arguments(words[index + 1 :]))
            return


def _shown(tree: Tree, recipes: Recipes) -> dict[PurePosixPath, Start]:
    """The first command for each script in the READMEs, or in the shell scripts that they name."""
    pages = [recipes.all[path] for path in sorted(tree.of_kind(README), key=lambda p: len(p.parts))]
    starts: dict[PurePosixPath, Start] = {}
    for page in pages:
        for recipe in sorted(
            recipes.with_callees(page), key=lambda each: (each != page, each.path)
        ):
            for step in recipe.steps:
                for script, start in _start_in(recipes, recipe, step):
                    starts.setdefault(script, start._replace(is_on_top=len(page.path.parts) == 1))
    return starts


def _required(tree: ast.Module, given: tuple[str, ...]) -> Iterator[str]:
    """Words for the arguments that the script's own parser insists on."""
    calls = [e for e in ast.walk(tree) if isinstance(e, ast.Call) and hasattr(e.func, "attr")]
    if any(getattr(call.func, "attr", "") == "add_subparsers" for call in calls):
        return
    for call in sorted(calls, key=lambda each: each.lineno):
        flags = [str(each.value) for each in call.args if isinstance(each, ast.Constant)]
        options = {each.arg: each.value for each in call.keywords}
        if getattr(call.func, "attr", "") == "add_argument" and flags:
            choices = getattr(options.get("choices"), "elts", [None])[:1]
            value = "".join(str(getattr(each, "value", "")) for each in choices)
            value = value or flags[-1].lstrip("-").replace("-", "_").upper()
            if not flags[0].startswith("-"):
                yield from () if given or "nargs" in options else [value]
            elif getattr(options.get("required"), "value", False):
                yield from (
                    () if {e.partition("=")[0] for e in given} & {*flags} else [flags[-1], value]
                )


def _rank(path: PurePosixPath) -> int:
    ranks = (rank for rank, name in enumerate(_LIKELY_NAMES) if name in path.stem.lower())
    return next(ranks, len(_LIKELY_NAMES))


class Finder:
    def __init__(self, tree: Tree, python: PythonFiles, recipes: Recipes) -> None:
        self._tree, self._python = tree, python
        self._shown = _shown(tree, recipes)
        imports = (each for summary in python.summaries.values() for each in summary.imports)
        self._imported = {part for _, _, name, _ in imports for part in name.split(".")}

    def _is_program(self, path: PurePosixPath) -> bool:
        summary, body = self._python.summaries[path], self._python.parsed[path].tree.body
        if path.suffix == ".in" or any(_BUILDS.match(use.name) for use in summary.uses()):
            return False
        if path.name in ("setup.py", "__init__.py") or {"test", "tests", "docs"} & {*path.parts}:
            return False
        if path in self._shown or path.suffix == ".ipynb" or len(self._tree.files) == 1:
            return True
        acts = any(isinstance(getattr(e, "value", e), ast.For | ast.While | ast.With) for e in body)
        acts |= any(isinstance(e, ast.Expr) and isinstance(e.value, ast.Call) for e in body)
        has_main = any(use.place & IN_MAIN for use in summary.uses())
        if path.stem in self._imported:  # otherwise its `__main__` is only a test of its own
            return (has_main or acts) and path.stem.startswith(_LIKELY_NAMES[:2])
        return has_main or acts or path.stem in _LIKELY_NAMES[:3]

    def _home(self, script: PurePosixPath, name: str) -> PurePosixPath | None:
        """The folder that has to be on sys.path for a module of the repository to be found."""
        tree = self._tree
        for folder in (each.parent.parent for each in tree.nearest(script, f"{name}/__init__.py")):
            is_top = folder / "__init__.py" not in tree.files and not is_installed(name)
            if is_top or folder / "setup.py" in tree.files:
                return folder
        above = () if is_installed(name) else script.parents
        return next(
            (e for e in above if e / f"{name}.py" in tree.files or tree.is_folder(e / name)), None
        )

    def _context(self, folder: PurePosixPath, files: Files) -> choice.Program:
        absolute = self._python.absolute
        folders = folders_above(absolute(folder), root_of(absolute(PurePosixPath())))
        named = {absolute(path): summary for path, summary in files.items()}
        return choice.Program(named, folders, lambda file: str(self._python.relative(file)))

    def _program(self, script: PurePosixPath) -> Program:
        is_tool = script.parent.name in ("tools", "scripts", "bin")
        start = self._shown.get(script) or Start(script.parents[is_tool])
        required = _required(self._python.parsed[script].tree, start.arguments)
        homes: dict[str, PurePosixPath] = {}
        while True:
            folders = [script.parent, *homes.values()]
            files = self._python.follow([script], folders)
            found = {name: self._home(script, name) for name in files.outside - homes.keys()}
            if not any(found.values()):
                break
            homes |= {name: home for name, home in sorted(found.items()) if home}
        always = self._python.follow([script], folders, SOMETIMES)
        python = choice.choose_python(self._context(script.parent, files))
        start = start._replace(arguments=(*start.arguments, *required))
        return Program(script, start, files, always, homes, python)

    def _project_of(self, script: PurePosixPath, is_whole: bool) -> PurePosixPath:
        """In a collection of examples, each folder with a README is a project of its own."""
        pages = {each.parent for each in self._tree.of_kind(README)}
        for folder in script.parents[:-1]:
            states = stated_releases([self._python.absolute(folder)])
            if states or (folder in pages and not is_whole):
                return folder
        return PurePosixPath()

    def _tier(self, script: PurePosixPath) -> int:
        """0 for what the top README shows, and for a train.py or a main.py near the top."""
        is_main = _rank(script) < 2 and len(script.parts) <= 2 and script.suffix == ".py"
        if is_main or (script in self._shown and self._shown[script].is_on_top):
            return 0
        return 1 if script in self._shown or _rank(script) < len(_LIKELY_NAMES) - 1 else 2

    def choose(self, folder: PurePosixPath, files: Files) -> tuple[tuple[int, str], choice.Choice]:
        context = self._context(folder, files)
        python = choice.choose_python(context)
        return python, choice.choose_release(context, python[0])

    def programs(self, all_programs: bool) -> tuple[list[Program], int]:
        """Return the likeliest, and the number of those left out."""
        order = {path: index for index, path in enumerate(self._shown)}

        def key(path: PurePosixPath) -> tuple[int, ...]:
            shown = order.get(path, len(order))
            return self._tier(path), path not in order, _rank(path), len(path.parts), shown

        scripts = sorted(filter(self._is_program, [*self._python.summaries]), key=key)
        found = [*map(self._program, scripts[:_MOST_TRIED])]
        found = [each for each in found if each.has("torch")] or found
        best = [each for each in found if self._tier(each.script) == self._tier(found[0].script)]
        chosen = found if all_programs else best[:_MOST_SHOWN]
        # What the README shows before all the likely names prepares their data.
        first = min((n for p, n in order.items() if _rank(p) < len(_LIKELY_NAMES)), default=0)
        chosen.sort(key=lambda each: order.get(each.script, first) >= first)
        return self._with_releases(chosen), len(found) - len(chosen) + len(scripts[_MOST_TRIED:])

    def _with_releases(self, programs: list[Program]) -> list[Program]:
        """The programs of one project share a release, and so the evidence for it."""
        is_whole = any(not each.start.folder.parts for each in programs)
        folders = [self._project_of(each.script, is_whole) for each in programs]
        shared = {folder: Files() for folder in folders}
        for folder, each in zip(folders, programs, strict=True):
            shared[folder].update(each.files)
        choices = {folder: self.choose(folder, files)[1] for folder, files in shared.items()}
        return [e._replace(torch=choices[f]) for f, e in zip(folders, programs, strict=True)]
