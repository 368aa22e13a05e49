"""Notebooks, under `th-compat run` and in a live kernel."""

import json

import pytest

OLD_TORCH = (
    "import torch\nfrom torch.autograd import Variable\nloss = Variable(torch.ones(2)).sum()"
)


def notebook(*cells, python="3.6.1"):
    code = [{"cell_type": "code", "source": each.splitlines(keepends=True)} for each in cells]
    text = {"cell_type": "markdown", "source": ["# Not code"]}
    metadata = {"language_info": {"name": "python", "version": python}}
    return json.dumps({"cells": [text, *code], "metadata": metadata, "nbformat": 4}, indent=1)


def test_cells_run_in_the_notebooks_folder_with_its_python(program):
    cells = ["import half\nhalf.of(7)", "7 / 2;", "from __future__ import division", "print(7 / 2)"]
    book = notebook(*cells, python="2.7.13")
    program.write({"a/n.ipynb": book, "a/half.py": "def of(n): return n / int(open('two').read())"})
    program.write({"a/two": "2"})
    assert program.run("a/n.ipynb").stdout.split() == ["3", "3.5"]


def test_the_format_before_2015(program):
    cells = [{"cell_type": "code", "input": ["print 7 / 2"]}]
    program.write({"n.ipynb": json.dumps({"worksheets": [{"cells": cells}], "nbformat": 3})})
    assert program.run("n.ipynb").stdout == "3\n"


def test_an_error_names_its_cell_and_ends_the_run(program):
    program.write({"n.ipynb": notebook("x = 0", "pass\n1 / x", "print('later')")})
    done = program.run("n.ipynb", status=1)
    assert '"<n.ipynb, cell 2>", line 2' in done.stderr and "1 / x" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    "content, cause",
    [("{", "no notebook"), ('{"metadata": {"language_info": {"name": "lua"}}}', "in lua")],
)
def test_what_is_no_python_notebook(program, content, cause):
    program.write({"n.ipynb": content})
    assert cause in program.run("n.ipynb", status=1).stderr


def test_magics(program):
    pytest.importorskip("IPython")
    cells = ["%time x = 7 / 2", "%%capture\ny = 9 / 2", "said = !echo {x}\nprint said[0], y"]
    program.write({"n.ipynb": notebook(*cells, python="2.7.13")})
    assert program.run("n.ipynb").stdout.splitlines()[-1] == "3 4"


@pytest.fixture
def kernel(program, monkeypatch):
    """Runs a cell in a real kernel, and gives its outputs and errors as one text."""
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import start_new_kernel

    monkeypatch.setenv("IPYTHONDIR", str(program.folder / ".ipython"))
    monkeypatch.setenv("JPY_SESSION_NAME", "n.ipynb")
    monkeypatch.setenv("XDG_CACHE_HOME", program.environment["XDG_CACHE_HOME"])
    manager, client = start_new_kernel(cwd=program.folder)

    def run(cell):
        shown = []
        client.execute_interactive(
            cell, timeout=300, output_hook=lambda m: shown.append(m["content"])
        )
        parts = (
            e.get("text") or e.get("evalue") or e.get("data", {}).get("text/plain") for e in shown
        )
        return "".join(filter(None, parts)).strip()

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_kernel_takes_the_options(kernel, program):
    program.write({"helper.py": "half = 7 / 2"})
    assert kernel("7 / 2") == "3.5"
    assert "is not one of" in kernel("%load_ext th_compat\n%th_compat --torch 7")
    assert (
        kernel("%th_compat --torch 0.3 --python 2\nimport helper\n7 / 2, helper.half") == "(3, 3)"
    )
    assert kernel("print 'a', xrange(2)[1]") == "a 1"
    assert kernel("import asyncio\nawait asyncio.sleep(0, 5)") == "5"
    assert "Restart it" in kernel("%th_compat --torch 0.4")


def test_without_its_file_a_kernel_goes_by_the_cells_so_far(kernel):
    kernel("%load_ext th_compat")
    said = kernel("print 7 / 2")
    assert "file is not known" in said and "3" in said.splitlines()
    assert kernel("9 / 2") == "4"


def test_a_kernel_infers_the_release_from_its_notebook(kernel, program):
    program.write({"n.ipynb": notebook(OLD_TORCH, "loss.data[0]")})
    assert "torch 0.3, because" in kernel("%load_ext th_compat\n" + OLD_TORCH)
    assert kernel("loss.data[0], (torch.LongTensor([7]) / 2).tolist()") == "(2.0, [3])"
