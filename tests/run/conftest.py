import pytest
from support.old_program import Program


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)
