"""Extensions that are built with torch.utils.cpp_extension."""

from __future__ import annotations

from collections.abc import Iterator

from th_compat._doctor.project import Project, Result


def examine(project: Project) -> Iterator[Result]:
    yield from ()
