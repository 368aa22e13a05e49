"""Installs packages as they were on a day. uv chooses each version, and does the installing.

An old package also asks for the torch and the NumPy of its day. So each is installed alone, and
then whatever it needs that is missing.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from th_compat._build.environment import build_environment
from th_compat._old.dependencies import installed, known, needs
from th_compat._old.reading import program

_LINES_SHOWN = 12  # of a failed command


class InstallError(Exception):
    """A package could not be found or installed."""


class Release(NamedTuple):
    version: str
    has_wheel: bool  # for this Python
    is_compiled: bool  # as far as its wheels show
    day: date  # of its first upload


def find_uv() -> list[str]:
    if importlib.util.find_spec("uv"):
        return [sys.executable, "-m", "uv"]
    return [found] if (found := shutil.which("uv")) else []


def _gist(output: str) -> str:
    """In a build's output, pages of warnings may follow the compiler's error."""
    lines = output.strip().splitlines()
    errors = [each[:300] for each in lines[:-_LINES_SHOWN] if re.search(r"[Ee]rror:", each)]
    return "\n".join([*errors[:_LINES_SHOWN], *lines[-_LINES_SHOWN:]])


def _packages() -> dict[str, installed.Package]:
    installed.packages.cache_clear()
    importlib.invalidate_caches()
    return installed.packages()


def _requirements(package: installed.Package, extras: Sequence[str] = ()) -> Iterator[Requirement]:
    for text in metadata.PathDistribution(Path(package.folder)).requires or ():
        try:
            need = Requirement(text)
        except InvalidRequirement:  # such as `numpy>=1.10.*`, which was allowed
            need = Requirement(re.sub(r"[ (<>=!~][^;]*", "", text, count=1))
        if not need.marker or any(need.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield need


def _needs_of(package: installed.Package, extras: Sequence[str] = ()) -> list[Requirement]:
    """Also what it imports without declaring it, since torch or NumPy then brought that along."""
    site = os.path.dirname(package.folder)
    files = [each for name in package.modules() for each in program.module_files(site, name)]
    own = tuple(f"{site}/{name}" for name in package.modules())
    found = needs.sure_imports(
        files, [site], lambda file: program.read_summary(file) if file.startswith(own) else None
    )
    found.discard("tensorflow")  # Keras imports it, yet is seldom used by those that ask for it
    missing = [each for each in sorted(found & known.NAMES.keys()) if not needs.is_installed(each)]
    return [*_requirements(package, extras), *(Requirement(known.NAMES[e][0]) for e in missing)]


def _protected() -> set[str]:
    """The foundation, and all that it needs."""
    packages, names = _packages(), [*known.FOUNDATION]
    for name in names:
        required = _requirements(packages[name]) if name in packages else ()
        names += {known.normal(each.name) for each in required}.difference(names)
    return set(names)


class Installer:
    def __init__(self, day: date, say: Callable[[str], None], dry_run: bool) -> None:
        self._day, self._say, self._dry_run = day, say, dry_run
        self._protected = _protected()
        self._seen: set[str] = set()
        self.failures: list[str] = []

    def _uv(self, *words: str, given: str = "", env: Mapping[str, str] | None = None) -> str:
        command = [*find_uv(), "pip", words[0], "--python", sys.executable, "--quiet", *words[1:]]
        done = subprocess.run(
            command, input=given, env=env, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            raise InstallError(_gist(done.stderr))
        return done.stdout

    def _find(self, wanted: str, *options: str) -> Release:
        lock = self._uv("compile", "--no-deps", "--format=pylock.toml", *options, "-", given=wanted)
        wheels = re.findall(r'([^/"]+)\.whl"', lock)
        [version] = re.findall(r'(?m)^version = "(.*)"', lock)
        day = min(re.findall(r"upload-time = (\d{4}-\d\d-\d\d)", lock), default=str(self._day))
        is_compiled = not all(each.endswith("-any") for each in wheels)
        return Release(version, bool(wheels), is_compiled, date.fromisoformat(day))

    def _of_the_day(self, name: str, versions: str) -> Release | None:
        """The newest on that day. Failing that, the first that came later."""
        by_day = [[f"--exclude-newer={self._day}"]] * (not re.fullmatch(r"==[^*,]+", versions))
        for options in (*by_day, ["--resolution=lowest-direct"]):
            with contextlib.suppress(InstallError):
                return self._find(name + versions, *options)
        return None

    def _choose(self, name: str, versions: str) -> tuple[Release, str]:
        """Return what to install, and the version that it stands in for."""
        if only := known.ONLY_USABLE.get(name):
            return self._find(f"{name}=={only}"), ""
        release = self._of_the_day(name, versions)
        if (
            release
            and release.has_wheel
            and not (release.is_compiled and name in known.LAST_USABLE)
        ):
            return release, ""
        floor = re.search(r"[=>~]=?([^,*]*[^,*.])", re.sub(r"[<!]=?[^,]*", "", versions))
        wanted = release.version if release else floor[1] if floor else "0"
        try:
            if last := known.LAST_USABLE.get(name):
                nearest = self._find(f"{name}=={last}")
            else:
                options = ("--only-binary=:all:", "--resolution=lowest-direct")
                nearest = self._find(f"{name}>={wanted}", *options)
        except InstallError:
            if not release:
                raise
            nearest = release
        if release and not release.has_wheel and not nearest.is_compiled:
            return release, ""  # plain Python, or compiled code that was never published as a wheel
        self._say(
            f"{name} {wanted} has compiled code, and no wheel for this Python"
            f"{' and torch' * bool(last)}. The nearest version that has one is {nearest.version}."
        )
        return nearest, wanted

    def _install_todays(self, name: str) -> None:
        """With all that it needs. Nothing that is installed may change for it."""
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as kept:
            kept.write("".join(f"{each}\n" for each in {*_packages(), *known.FOUNDATION} - {name}))
            kept.flush()
            self._uv("install", "--excludes", kept.name, "--", name)

    def _build(self, source: str) -> None:
        """As under `th-compat exec`, beside the installed torch. A cache would outlive that."""
        options = ("--no-deps", "--no-build-isolation", "--no-cache")
        while True:
            try:
                with build_environment() as build:
                    variables = {"PYTHONWARNINGS": "ignore"} | build.variables
                    self._uv("install", *options, "--", source, env=variables)
                return
            except InstallError as error:
                missing = re.search(r"No module named '(\w+)'", str(error))
                name = known.NAMES.get(missing[1] if missing else "", [""])[0]
                if name not in known.STEADY or name in _packages():
                    raise
                self._say(f"installing today's {name}, which {source} needs for its build")
                self._install_todays(name)

    def _add_old(self, name: str, versions: str, is_asked: bool) -> None:
        release, stands_for = self._choose(name, versions)
        if is_asked and not stands_for:  # the program is no older than a version that it pins
            self._day = max(self._day, release.day)
        before = _packages().get(name)
        verb = "installing" if release.has_wheel else "building"
        replaces = f" in place of {before.version}" if before else ""
        if not before or before.version != release.version:
            self._say(f"{verb} {name} {release.version}{replaces}")
            if not self._dry_run and release.has_wheel:
                self._uv("install", "--no-deps", f"{name}=={release.version}")
            elif not self._dry_run:
                self._build(f"{name}=={release.version}")
        if not self._dry_run:
            _packages()[name].write_note(installed.Note(str(self._day), stands_for))

    def _add(self, need: Requirement, is_asked: bool) -> list[Requirement]:
        """Return what the package needs in turn."""
        name, packages = known.normal(need.name), _packages()
        if name in self._seen or name in known.BACKPORTS:
            return []
        self._seen.add(name)
        kin = next((each for each in known.NAMES.values() if name in each), [name])
        if name in known.STEADY or name in self._protected:
            if name in ("torch", "torchvision") and name not in packages:
                self._say(f"{name} is needed too. Install the one that suits this machine.")
            elif packages.keys().isdisjoint(kin):
                self._say(f"installing today's {name}")
                if not self._dry_run:
                    self._install_todays(name)
            return []
        if not is_asked and name in packages:
            version = installed.version_wanted(name) or packages[name].version
            if need.specifier.contains(version, prereleases=True):
                return []
        self._add_old(name, str(need.specifier), is_asked)
        return [] if self._dry_run else _needs_of(_packages()[name], [*need.extras])

    def _add_folder(self, folder: str) -> list[Requirement]:
        self._say(f"building {folder}")
        if self._dry_run:
            return []
        address = Path(folder).resolve().as_uri()
        self._build(os.path.abspath(folder))
        built = [e for e in _packages().values() if f'"{address}"' in e.read("direct_url.json")]
        for package in built:
            package.write_note(installed.Note(str(self._day), ""))
        return [need for package in built for need in _needs_of(package)]

    def install(self, asked: Sequence[Requirement | str]) -> None:
        """A text names a folder. After a failure, the other packages are still installed."""
        queue = list(asked)
        for index, each in enumerate(queue):
            try:
                if isinstance(each, str):
                    queue += self._add_folder(each)
                else:
                    queue += self._add(each, is_asked=index < len(asked))
            except InstallError as error:
                self._say(f"cannot install {each}:\n{error}")
                self.failures.append(str(each))
