"""The part of pkg_resources that setup scripts use, from th_compat. setuptools has removed it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib import metadata
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

parse_version = Version


class ResolutionError(Exception):
    pass


class DistributionNotFound(ResolutionError):
    pass


class VersionConflict(ResolutionError):
    pass


class Distribution(NamedTuple):
    project_name: str
    version: str
    location: str

    @property
    def parsed_version(self) -> Version:
        return Version(self.version)


def parse_requirements(text: str | Iterable[str]) -> Iterator[Requirement]:
    joined = text if isinstance(text, str) else "\n".join(each.rstrip("\r\n") for each in text)
    for line in "\n".join(joined.splitlines()).replace("\\\n", "").split("\n"):
        if wanted := f" {line.expandtabs()}".partition(" #")[0].strip():
            yield Requirement(wanted)


def get_distribution(requirement: str | Requirement) -> Distribution:
    wanted = Requirement(str(requirement))
    try:
        found = metadata.distribution(wanted.name)
    except metadata.PackageNotFoundError:
        raise DistributionNotFound(f"The '{wanted}' distribution was not found") from None
    if not wanted.specifier.contains(found.version, prereleases=True):
        raise VersionConflict(f"{wanted} is required, but {found.version} is installed")
    return Distribution(found.name, found.version, str(found.locate_file("")))


def require(*requirements: str) -> list[Distribution]:
    return [get_distribution(each) for each in parse_requirements(requirements)]
