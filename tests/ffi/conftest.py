import pytest
from support.old_project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")  # the space is part of every test
