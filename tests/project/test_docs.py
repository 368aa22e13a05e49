"""The code in the manual runs, and its links and file names lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), flags=re.S | re.M)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def run(*command, cwd, source=None):
    done = subprocess.run(command, cwd=cwd, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")))
    run(sys.executable, "page.py", cwd=tmp_path)


@pytest.mark.parametrize("page", pages_with("c"))
def test_c_blocks_compile_and_programs_run(page, tmp_path):
    config = run(sys.executable, "-m", "th_compat", "config", "--cflags", "--libs", cwd=tmp_path)
    for block in blocks(page, "c"):
        is_program = "int main(" in block
        flags = ["-Wall", "-Werror", "-o", "block", *shlex.split(config)] + ["-c"] * (
            not is_program
        )
        run("cc", "-xc", "-", "-xnone", *flags, cwd=tmp_path, source=block)
        if is_program:
            run(tmp_path / "block", cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.S | re.M)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for path in re.findall(r"`((?:tests|c_src|cdef|examples|benchmarks)/[\w./]*)`", text):
        assert (ROOT / path).exists(), path


@pytest.mark.parametrize(
    ("script", "expected"),
    [("with_ctypes.py", "[[1.5, 1.5, 1.5], "), ("with_python.py", "(60, 1, 15, 3)")],
)
def test_examples(script, expected, tmp_path):
    assert expected in run(sys.executable, ROOT / "examples" / script, cwd=tmp_path)
