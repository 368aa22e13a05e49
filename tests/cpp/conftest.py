import importlib
import os
import shutil
import sys
from pathlib import Path

import pytest
from support.cuda import th_compat_exec


@pytest.fixture(scope="session")
def build_project(tmp_path_factory):
    """Builds a project of this folder under exec. Returns its module, and what exec printed."""

    def build(project, module):
        folder = tmp_path_factory.mktemp(project)
        shutil.copytree(Path(__file__).with_name(project), folder, dirs_exist_ok=True)
        environment = {name: value for name, value in os.environ.items() if name != "CUDA_HOME"}
        command = [sys.executable, "setup.py", "build_ext", "--inplace"]
        done = th_compat_exec(*command, cwd=folder, env=environment)
        assert done.returncode == 0, done.stdout + done.stderr
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(folder)
            return importlib.import_module(module), done.stderr

    return build
