"""The releases of torch in their order, and the spans of them in which something held."""

from __future__ import annotations

from typing import NamedTuple

TODAY = "2"  # every release from 2.0 on
RELEASES = ("0.1", "0.2", "0.3", "0.4.0", "0.4", *(f"1.{minor}" for minor in range(14)), TODAY)


def release_of(version: str) -> str | None:
    """Return the release that a version such as 1.7.1 belongs to. 0.4 stands for 0.4.1."""
    numbers = version.split(".")
    if not all(each.isdecimal() for each in numbers) or len(numbers) > 3:
        return None
    known = (each for each in (version, ".".join(numbers[:2])) if each in RELEASES)
    return TODAY if numbers[0] == TODAY else next(known, None)


class Stack(NamedTuple):
    """What a file was written for, and the options that it runs with."""

    release: str
    python: int = 3
    cpu: bool = False
    intel: bool = False


class Span(NamedTuple):
    releases: tuple[str, ...]
    ended: str  # for the manual: the release of torch, or of another library, that changed it
    python2: bool = False  # only in files of Python 2
    cpu: bool = False  # only with --cpu
    intel: bool = False  # only on a processor from Intel

    def holds(self, stack: Stack) -> bool:
        fits = (stack.python == 2 or not self.python2) and (stack.cpu or not self.cpu)
        return fits and (stack.intel or not self.intel) and stack.release in self.releases

    def again(self, first: str, last: str) -> Span:
        """The same, and a later span in which the behaviour had come back."""
        later = between(first, last)
        return later._replace(releases=self.releases + later.releases)


def between(first: str, last: str, ended: str = "") -> Span:
    """Both ends count. Another library's change gives the releases of torch that went with it."""
    end = RELEASES.index(last) + 1
    successor = {"0.4.0": "0.4", "0.4": "0.4.1", TODAY: "2.0"}.get(RELEASES[end], RELEASES[end])
    return Span(RELEASES[RELEASES.index(first) : end], ended or f"torch {successor}")


def until(last: str, ended: str = "") -> Span:
    return between(RELEASES[0], last, ended)


def any_release(ended: str) -> Span:
    """For what is only an error today, so that bringing it back spoils no program's result."""
    return Span(RELEASES, ended)


PYTHON_2 = Span(RELEASES, "Python 3.0", python2=True)
ON_CPU = Span(RELEASES, "", cpu=True)
