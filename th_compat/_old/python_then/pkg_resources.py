"""The part of pkg_resources that old code uses, on importlib. setuptools has removed it."""

from __future__ import annotations

import functools
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module, metadata
from typing import BinaryIO, NamedTuple

import packaging.requirements
import packaging.version

from th_compat._old.dependencies import installed, known

parse_version = packaging.version.Version


class ResolutionError(Exception):
    def __init__(self, message: str = "", req: Requirement | None = None) -> None:
        super().__init__(message)
        self.req = req

    def report(self) -> str:
        return str(self)


class DistributionNotFound(ResolutionError):
    pass


class VersionConflict(ResolutionError):
    pass


class Requirement(packaging.requirements.Requirement):
    @classmethod
    def parse(cls, text: str) -> Requirement:
        return cls(text)

    @property
    def project_name(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def specs(self) -> list[tuple[str, str]]:
        return [(each.operator, each.version) for each in self.specifier]

    def __contains__(self, version: str | Distribution) -> bool:
        return self.specifier.contains(getattr(version, "version", str(version)), prereleases=True)


class Distribution(NamedTuple):
    project_name: str
    version: str
    location: str

    @property
    def parsed_version(self) -> packaging.version.Version:
        return parse_version(self.version)

    @property
    def key(self) -> str:
        return self.project_name.lower().replace("_", "-")

    def __str__(self) -> str:
        return f"{self.project_name} {self.version}"


class EntryPoint(NamedTuple):
    name: str
    target: str

    @classmethod
    def parse(cls, text: str) -> EntryPoint:
        name, _, target = text.partition("=")
        return cls(name.strip(), target.partition("[")[0].strip())

    def resolve(self) -> object:
        return pkgutil.resolve_name(self.target)

    def load(self, require: bool = True) -> object:
        return self.resolve()


def iter_entry_points(group: str, name: str | None = None) -> Iterator[EntryPoint]:
    found = metadata.entry_points(group=group)
    return (EntryPoint.parse(f"{e.name}={e.value}") for e in found if name in (None, e.name))


def yield_lines(text: str | Iterable[str]) -> Iterator[str]:
    joined = text if isinstance(text, str) else "\n".join(each.rstrip("\r\n") for each in text)
    return (line for line in map(str.strip, joined.splitlines()) if line[:1] not in ("", "#"))


def parse_requirements(text: str | Iterable[str]) -> Iterator[Requirement]:
    for line in "\n".join(yield_lines(text)).replace("\\\n", "").splitlines():
        yield Requirement(line.expandtabs().partition(" #")[0].strip())


def _described(found: metadata.Distribution) -> Distribution:
    version = installed.version_wanted(found.name) or found.version
    return Distribution(found.name, version, str(found.locate_file("")))


def get_distribution(requirement: str | Requirement) -> Distribution:
    """Today's version of a package that has kept its interface meets any requirement."""
    wanted = Requirement(str(requirement))
    try:
        found = _described(metadata.distribution(wanted.name))
    except metadata.PackageNotFoundError:
        raise DistributionNotFound(f"The '{wanted}' distribution was not found", wanted) from None
    if found not in wanted and known.normal(wanted.name) not in known.STEADY:
        raise VersionConflict(f"{wanted} is required, but {found.version} is installed", wanted)
    return found


def require(*requirements: str | Requirement) -> list[Distribution]:
    wanted = parse_requirements(map(str, requirements))
    return [get_distribution(e) for e in wanted if not e.marker or e.marker.evaluate()]


def declare_namespace(name: str) -> None:
    package = sys.modules[name]
    package.__path__ = pkgutil.extend_path(package.__path__, name)


def resource_filename(module: str, name: str) -> str:
    found = sys.modules.get(module) or import_module(module)
    return os.path.join(os.path.dirname(found.__file__ or ""), name)


def resource_stream(module: str, name: str) -> BinaryIO:
    return open(resource_filename(module, name), "rb")


def resource_string(module: str, name: str) -> bytes:
    with resource_stream(module, name) as file:
        return file.read()


def resource_exists(module: str, name: str) -> bool:
    return os.path.exists(resource_filename(module, name))


def resource_isdir(module: str, name: str) -> bool:
    return os.path.isdir(resource_filename(module, name))


def resource_listdir(module: str, name: str) -> list[str]:
    return os.listdir(resource_filename(module, name))


@functools.cache
def __getattr__(name: str) -> object:
    if name == "working_set":
        return [_described(each) for each in metadata.distributions()]
    raise AttributeError(f"the pkg_resources that th_compat supplies has no {name!r}")
