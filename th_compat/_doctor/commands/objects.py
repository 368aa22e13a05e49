"""Chooses the commands that build an extension, from the scripts that its repository has."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from th_compat._build import cuda_objects, nvcc
from th_compat._doctor.reading.build_script import BuildScript
from th_compat._doctor.reading.findings import Line
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.recipes import Recipe, Step
from th_compat._doctor.reading.tree import CMAKE, MAKEFILE, README, SCRIPT, SHELL, Tree, join
from th_compat._paths import get_include, library_path

PIP_INSTALL = ("pip", "install", "--no-build-isolation", "--no-deps", ".")
CMAKE_BUILD = ("sh", "-c", "cmake -B build && cmake --build build")
_FIND_HEADERS = re.compile(r'(?i:find_path)\s*\(\s*(\w+)\s+(?:NAMES\s+)?"?THC?/THC?\.h\b')
_FIND_LIBRARY = re.compile(r'(?i:find_library)\s*\(\s*(\w+)\s+(?:NAMES\s+)?"?(?:THC?|ATen)\b')
# A script that does one of these is not one to recommend for a build.
_OTHER_WORK = re.compile(r"sudo|apt(-get)?|yum|conda|(nvidia-)?docker|wget|curl")
_ARGUMENT = re.compile(r"\$\{?1\b(?!:?[-=])")
_STARTS_A_BUILD = re.compile(r"""(?m)^[^#\n]*(\bnvcc\s|['"\s;](nvcc|c?make)['"\s]|\.sh\b)""")


def in_folder(folder: PurePosixPath, *command: str) -> Line:
    return Line(folder, command)


def exec_words(cuda: bool, gpu: bool) -> list[str]:
    return ["th-compat", "exec", *(["--cuda"] if cuda and not gpu else [])]


def _cmake_build(tree: Tree) -> Sequence[str]:
    """Answer the project's searches for old torch's headers and library with th_compat's."""
    text = "\n".join(map(tree.text, tree.of_kind(SCRIPT)))
    answers = {
        **dict.fromkeys(_FIND_HEADERS.findall(text), get_include()),
        **dict.fromkeys(_FIND_LIBRARY.findall(text), library_path()),
    }
    configure = shlex.join(["cmake", *(f"-D{name}={path}" for name, path in answers.items())])
    *shell, line = CMAKE_BUILD
    return [*shell, line.replace("cmake", configure, 1)]


def argument(path: PurePosixPath | str) -> str:
    return f"./{path}" if str(path).startswith(("-", "+")) else str(path)


class Planner:
    """Finds the commands for one build script and one device."""

    def __init__(self, project: Project, script: BuildScript, cuda: bool, in_place: bool):
        self._tree, self._recipes = project.tree, project.recipes
        self._script, self._cuda, self._in_place = script, cuda, in_place
        self._exec = exec_words(cuda, project.gpu)
        self._folder = script.path.parent
        self._setup = self._find_setup()
        self.unmade: list[str] = []  # the objects that no command makes
        self._by_distance = sorted(self._recipes.all.values(), key=self._distance)

    def _distance(self, recipe: Recipe) -> tuple[int, bool, str]:
        apart = {*recipe.path.parents} ^ {*self._script.path.parents}
        return len(apart), CMAKE.search(recipe.path.name) is not None, str(recipe.path)

    def _find_setup(self) -> PurePosixPath | None:
        script = self._script.path
        for setup in (folder / "setup.py" for folder in script.parents):
            text = self._tree.text(setup) if setup in self._tree.files else ""
            imports = re.search(rf"(?m)^(from|import) {re.escape(script.stem)}\b(?!_)", text)
            named = setup.parent == script.parent or str(script.relative_to(setup.parent)) in text
            if (named and "cffi_modules" in text) or (
                "setup(" in text and (setup == script or (imports and named))
            ):
                return setup
        return None

    def _runs_script(self, recipe: Recipe, step: Step) -> bool:
        words = [word for word in step.words if word.endswith(".py")][:1]
        files = [path for word in words for path in self._recipes.files(recipe, step, word)]
        return self._script.path in files or self._setup in files

    def _makes(self, recipe: Recipe, step: Step, name: str) -> bool:
        """Tell whether the step writes the object `name`, or any kernel if that is empty."""
        output = step.output()
        if output is None:
            return False
        near = recipe.path.is_relative_to(self._folder)
        if step.folder is not None and "$" not in output:
            near = join(step.folder, output).is_relative_to(self._folder) or ".." in name
        elif not near and not README.search(recipe.path.name):
            near = any(self._runs_script(recipe, each) for each in recipe.steps)
        file = PurePosixPath(output).name
        if "$" in file or not name:
            return near and (step.nvcc_arguments() is not None) == self._cuda
        if name.startswith("lib") and "." not in name:
            return file in (f"{name}.so", f"{name}.a")
        return file == PurePosixPath(name).name and (near or bool(self._kernel(recipe, step)))

    def _kernel(self, recipe: Recipe, step: Step) -> tuple[PurePosixPath, str] | None:
        """Return this extension's .cu file that the step compiles, and the step's word for it."""
        for word in (word for word in step.words if word.endswith(".cu")):
            paths = self._recipes.files(recipe, step, word)
            if step.folder is None and ".." not in word:
                paths = self._tree.nearest(self._script.path, word)
            for path in paths:
                if path.is_relative_to(self._folder):
                    return path, word
        return None

    def _steps(self, recipe: Recipe) -> list[tuple[Recipe, Step]]:
        return [(each, step) for each in self._recipes.with_callees(recipe) for step in each.steps]

    def _can_run(self, recipe: Recipe) -> bool:
        if README.search(recipe.path.name):
            return False
        text = self._tree.text(recipe.path)
        needs_argument = _ARGUMENT.search(text) and not re.search(r'-[zn] "?\$\{?1|\$#', text)
        other_work = any(_OTHER_WORK.fullmatch(step.words[0]) for _, step in self._steps(recipe))
        return not other_work and not (needs_argument and SHELL.search(recipe.path.name))

    def _start(self, recipe: Recipe, names: Iterable[str], whole: bool) -> Line:
        command: Sequence[str] = ["bash", argument(recipe.path.relative_to(recipe.folder))]
        if CMAKE.search(recipe.path.name):
            command = _cmake_build(self._tree)
        elif MAKEFILE.search(recipe.path.name):
            targets = {
                step.target: None
                for step in recipe.steps
                if any(self._makes(recipe, step, name) for name in names)
                or (whole and self._runs_script(recipe, step))
                if re.fullmatch(r"\w[\w./-]*", step.target)
            }
            command = ["make", *([] if targets.keys() <= recipe.default_targets() else targets)]
        return in_folder(recipe.folder, *self._exec, *command)

    def _whole_build(self, names: list[str]) -> Line | None:
        """Return the command for the nearest recipe that makes the objects and then the module."""
        for recipe in self._by_distance:
            if any(self._runs_script(recipe, step) for step in recipe.steps):
                steps = self._steps(recipe)
                complete = all(any(self._makes(*step, name) for step in steps) for name in names)
                if complete and self._can_run(recipe):
                    return self._start(recipe, names, whole=True)
        return None

    def _copied_step(self, recipe: Recipe, step: Step, name: str) -> Line | None:
        """Return a README's nvcc command, less its placeholders and the author's architecture."""
        kernel, arguments = self._kernel(recipe, step), step.nvcc_arguments()
        if kernel is None or arguments is None or "$" in (step.output() or ""):
            return None
        path, word = kernel
        if "$" in word or (step.folder is None and ".." in word):
            return None
        folder = step.folder or path.parents[len(PurePosixPath(word.lstrip("/")).parts) - 1]
        words = [
            word
            for option in nvcc.parse(arguments)
            if option.name not in nvcc.ARCHITECTURE_OPTIONS
            and not re.search("[$`]", "".join(option.words))
            for word in option.words
        ]
        return in_folder(folder, *self._exec, "nvcc", *words)

    def _own_step(self, name: str) -> Line | None:
        """Return an nvcc command for an object that nothing in the repository says how to make."""
        output = PurePosixPath(name)
        sources = self._tree.nearest(self._script.path, output.name.partition(".")[0] + ".cu")
        if len(sources) != 1 or not sources[0].is_relative_to(self._folder):
            return None
        source = sources[0].relative_to(self._folder)
        if len(output.parts) == 1 and re.search(
            rf"\b{re.escape(source.parent.name)}/?['\"]", self._script.text
        ):
            output = source.with_name(name)  # the script joins the two
        headers = {path.parent for path in self._script.cuda_files | self._script.cpu_files}
        inside = sorted(path for path in headers if path.is_relative_to(self._folder))
        includes = [f"-I{path.relative_to(self._folder)}" for path in inside]
        files = [argument(source), "-o", argument(output)]
        return in_folder(self._folder, *self._exec, "nvcc", *cuda_objects.FLAGS, *includes, *files)

    def _object_commands(self, name: str) -> Iterator[Line]:
        makers = [
            (recipe, step)
            for recipe in self._by_distance
            for step in recipe.steps
            if self._makes(recipe, step, name)
        ]
        # A step that names the file is surer than one that may make anything.
        makers.sort(key=lambda maker: "$" in (maker[1].output() or ""))
        runnable = [recipe for recipe, _ in makers if self._can_run(recipe)]
        copied = [*filter(None, (self._copied_step(*maker, name) for maker in makers))]
        if runnable:
            yield self._start(runnable[0], [name], whole=False)
        elif copied:
            yield from copied[:1] if name else copied
        elif "." in name and not self._tree.nearest(self._script.path, name):
            if self._cuda and (command := self._own_step(name)):
                if not self._tree.is_folder(folder := join(self._folder, name).parent):
                    yield in_folder(PurePosixPath(), "mkdir", "-p", argument(folder))
                yield command
            elif not name.endswith(".so"):  # that may be the system's
                self.unmade.append(name)

    def _python_command(self, wrap: bool) -> Line:
        prefix = self._exec if wrap else []
        if self._setup and not (self._in_place and ".build()" in self._script.text):
            return in_folder(self._setup.parent, *prefix, *PIP_INSTALL)
        name = self._script.path.name
        before: list[str] = []
        after = ["build_ext", "--inplace"] if "setup(" in self._script.text else []
        for recipe in self._by_distance:
            for step in recipe.steps:
                if name in step.words and self._runs_script(recipe, step):
                    plain = [word for word in step.words if re.fullmatch(r"[\w=+./-]+", word)]
                    before = before or [word for word in plain if word.startswith("CC=g++")]
                    if plain == step.words and re.search("argv|argparse", self._script.text):
                        after = after or plain[plain.index(name) + 1 :]
        variables = ["env", *before] if before and self._cuda else []
        return in_folder(self._folder, *prefix, *variables, "python", argument(name), *after)

    def commands(self) -> list[Line]:
        script = self._script
        if script.path.suffix == ".in":  # a template, which CMake fills in and runs
            tops = [
                each for each in script.path.parents if each / "CMakeLists.txt" in self._tree.files
            ]
            return [in_folder((tops or [self._folder])[-1], *self._exec, *_cmake_build(self._tree))]
        text = script.text + (self._tree.text(self._setup) if self._setup else "")
        wrap = self._cuda or re.search(r"(gcc|g\+\+|clang\+*)-\d|\bcmake\b", text) is not None
        if re.search(r"\b(subprocess|system|popen)\b", text) and _STARTS_A_BUILD.search(text):
            return [self._python_command(wrap)]
        names = [name for name, cuda in script.objects.items() if self._cuda or not cuda]
        names = [name for name in names if not re.search(r"(^|/)_\w+\.so$", name)]  # the module
        recipes = [(recipe, step) for recipe in self._by_distance for step in recipe.steps]
        for library in (f"lib{name}" for name in script.libraries):
            if any(PurePosixPath(step.output() or "").stem == library for _, step in recipes):
                names.append(library)
        if self._cuda and not names and any(path.suffix == ".cu" for path in script.cuda_files):
            names = [""]  # the script computes its list
        if names and (command := self._whole_build(names)):
            return [command]
        first = [command for name in names for command in self._object_commands(name)]
        return [*dict.fromkeys(first), self._python_command(wrap)]
