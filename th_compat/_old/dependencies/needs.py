"""Works out which packages a repository lacks, and which versions of them it was written for."""

from __future__ import annotations

import functools
import re
import shlex
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, timedelta
from importlib.util import find_spec
from typing import NamedTuple

from th_compat._old.dependencies import installed, known
from th_compat._old.reading import matching, program, stated
from th_compat._old.reading.summary import GUARDED, IN_BRANCH, IN_FUNCTION, IN_MAIN, Summary
from th_compat._old.settings import Settings

_VERSION = (
    r"v?\d+(?:\.\d+)*(?:\.?(?:a|b|rc|post|dev)\d+)?(?:\.(?!\w))?"  # `1.2.*` has lost its star
)
_BOUND = rf"\s*\(?\s*([=~!<>]=|[<>=])\s*({_VERSION})"
_PAGES = re.compile(r"(?i)read_?me|install|get(ting)?_start|Dockerfile")
_UNSURE = GUARDED | IN_BRANCH | IN_FUNCTION | IN_MAIN
_STILL_IN_USE = timedelta(days=365)  # how long a release of torch was used after the next came
_LAST_OLD_WHEEL = (0, 38)  # of bdist_wheel, which came out with torch 1.13


class Need(NamedTuple):
    module: str
    name: str  # on PyPI, or "" if that is not known
    versions: str = ""  # what the repository says, such as "==0.3.2"

    def requirement(self) -> str:
        return self.name + self.versions


class Needs(NamedTuple):
    day: date
    packages: list[Need]  # missing, or installed in a version that the repository rules out
    unknown: list[str]  # missing modules that no command can be given for

    def command(self) -> tuple[str, ...]:
        """The words of the command that installs the packages, or none."""
        wanted = dict.fromkeys(each.requirement() for each in self.packages)
        return ("th-compat", "install", "--date", str(self.day), *wanted) if wanted else ()

    def advice(self) -> Iterator[str]:
        if self.packages:
            yield f"To install the packages of the program's day: {shlex.join(self.command())}"
        yield from map(advice_on, self.unknown)


def advice_on(module: str) -> str:
    """For a module among the `unknown`."""
    if source := known.SOURCES.get(module):
        return (
            f"{module} is not on PyPI. Clone {source}, and give that folder to th-compat install."
        )
    return "If the module comes from a package on PyPI, give that to `th-compat install`."


def is_installed(module: str) -> bool:
    return module in sys.stdlib_module_names or module in sys.modules or bool(find_spec(module))


def sure_imports(
    entries: Sequence[str],
    search_path: Sequence[str],
    read: Callable[[str], Summary | None] = program.read_summary,
) -> set[str]:
    """The top-level modules from elsewhere that importing these files is sure to import."""
    found = program.follow_imports(entries, search_path, read, _UNSURE)
    imports = (each for summary in found.values() for each in summary.imports)
    return found.outside & {e[2].partition(".")[0] for e in imports if not e[3] & _UNSURE}


@functools.cache
def _lines(folders: tuple[str, ...]) -> list[tuple[bool, str]]:
    """Each line that may name a package, and whether it is in a list of things to install."""
    return [
        (
            not _PAGES.match(file.rpartition("/")[2]) or bool(re.search(r"pip\d? install", text)),
            text,
        )
        for file, _, text in stated.lines_of(folders)
    ]


def _mentions(name: str, folders: Sequence[str]) -> Iterator[tuple[bool, str]]:
    """For each, whether it is in such a list, and the versions that it allows."""
    spelled = "[-_.]".join(map(re.escape, name.split("-")))
    pattern = re.compile(rf"(?i)(?<![\w/.-]){spelled}(?![\w/.-])(?:\[[\w,]*\])?")
    for is_listed, text in _lines(tuple(folders)):
        for match in pattern.finditer(text):
            rest = text[match.end() :]
            bounds = re.match(rf"(?:{_BOUND},?)*", rest)
            pairs = re.findall(_BOUND, bounds[0] if bounds else "")[: 1 if "=" in rest[:1] else 4]
            if not pairs and (bare := re.match(r"[ :(]+v?(\d+\.\d+(?:\.\d+)?)(\+| or)?", rest)):
                pairs = [(">=" if bare[2] else "=", bare[1])]
            yield is_listed, ",".join(_specifier(*each) for each in pairs)


def _specifier(sign: str, version: str) -> str:
    """To conda and in prose, `1.2` stands for each 1.2.x."""
    plain = version.lstrip("v").removesuffix(".")
    is_series = version.endswith(".") or (sign == "=" and re.fullmatch(r"\d+(\.\d+)?", plain))
    if sign in ("=", "==", "!="):
        return f"{sign[0]}={plain}" + ".*" * bool(is_series)
    return (">=" if sign == "~=" and "." not in plain else sign) + plain


def need_of(module: str, folders: Sequence[str]) -> Need:
    """A module's name alone is no reason to install a package: anyone may have taken that name."""
    names = known.names_of(module)
    found = [(name, *each) for name in names for each in _mentions(name, folders)]
    found.sort(key=lambda each: (not each[2].startswith("=="), not each[2], not each[1]))
    if module in known.SOURCES or not (module in known.NAMES or any(e[1] for e in found)):
        return Need(module, "")
    name, _, versions = found[0] if found else (names[0], False, "")
    return Need(module, name, "" if name in known.STEADY else versions)


def _fits(need: Need, package: installed.Package) -> bool:
    from packaging.specifiers import SpecifierSet

    version = installed.version_wanted(package.name) or package.version
    return SpecifierSet(need.versions).contains(version, prereleases=True)


def _package_of(module: str) -> installed.Package | None:
    """The installed package, unless today's version of it serves."""
    names = (each for each in known.names_of(module) if each not in known.STEADY)
    return next(filter(None, map(installed.packages().get, names)), None)


def day_of(folders: Sequence[str], release: str) -> date:
    """Without a history, it is the last day on which the program's torch was the newest."""
    end = stated.last_day_of(release)
    changed = stated.last_commit(folders[-1], "*.py", "*.ipynb") if folders else None
    return min(changed, end + _STILL_IN_USE) if changed else end


def needs(modules: Collection[str], folders: Sequence[str], release: str) -> Needs:
    """`modules` are the top-level ones that a program imports from outside its repository.

    `folders` go from its script's up to the repository's root.
    """
    packages, unknown = [], []
    for module in sorted(modules, key=str.lower):
        if module in ("torch", "torchvision") or matching.is_moved(module):
            continue
        if is_installed(module):
            package = _package_of(module)
            if package and (need := need_of(module, folders)).name and not _fits(need, package):
                packages += [] if package.note() and package.name in known.LAST_USABLE else [need]
        elif (need := need_of(module, folders)).name:
            packages.append(need)
        else:
            unknown.append(module)
    return Needs(day_of(folders, release), packages, unknown)


def _is_old(module: str, package: installed.Package, folders: Sequence[str]) -> bool:
    tool = re.search(r"bdist_wheel \((\d+)\.(\d+)", package.read("WHEEL"))
    if tool and (int(tool[1]), int(tool[2])) <= _LAST_OLD_WHEEL:
        return True
    need = need_of(module, folders)
    return need.versions.startswith("==") and _fits(need, package)


def with_old_packages(
    chosen: Settings, modules: Collection[str], folders: Sequence[str]
) -> tuple[Settings, str]:
    """Add all that `th-compat install` chose by date, and the imported ones that show their age.

    Also return the start of a sentence that names those which the program imports.
    """
    old = {each: each.modules() for each in installed.packages().values() if each.note()}
    for module in sorted(modules):
        package = _package_of(module)
        if package and package not in old and _is_old(module, package, folders):
            old[package] = package.modules()
    added = tuple(sorted({name for each in old.values() for name in each} - {*chosen.packages}))
    named = [f"{each.name} {each.version}" for each in old if not old[each].isdisjoint(modules)]
    subject = f"{', '.join(sorted(named))} {'is' if len(named) == 1 else 'are'}" * bool(named)
    return chosen._replace(packages=chosen.packages + added, dependencies=added), subject
