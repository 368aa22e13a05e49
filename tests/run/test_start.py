"""`run` sets each Python up or stops it, and reaches the program's files however they are run."""

import sys

import pytest

HALF = "print(7 / 2)\n"
PYTHON_2 = ("--quiet", "--torch", "0.4", "--python", "2")


def test_a_python_that_cannot_be_set_up_runs_nothing(program):
    main = """
        import os, subprocess, sys
        os.environ["_TH_COMPAT_RUN"] = "damaged"
        child = subprocess.run([sys.executable, "other.py"], capture_output=True, text=True)
        print(child.returncode, repr(child.stdout), child.stderr.splitlines()[-1])
    """
    program.write({"other.py": HALF})
    [line] = program.lines(main, *PYTHON_2[:3])
    assert line.startswith("125 '' th-compat could not set this Python up")


@pytest.mark.parametrize("flag", ["-S", "-sS"])
def test_a_python_that_would_skip_the_set_up_is_refused(program, flag):
    program.write({"main.py": HALF})
    done = program.run(*PYTHON_2, sys.executable, flag, "main.py", status=2)
    assert "today's meaning" in done.stderr


def test_a_python_without_th_compat_is_refused(program):
    program.start([sys.executable, "-m", "venv", "--without-pip", "other"])
    program.write({"main.py": HALF})
    assert (
        "today's meaning" in program.run(*PYTHON_2, "other/bin/python", "main.py", status=2).stderr
    )


@pytest.mark.parametrize(
    "damage", [lambda data: data[:40], lambda data: data.replace(b"seven", b"eight")]
)
def test_a_damaged_cache_changes_nothing(program, damage):
    assert program.lines("print 'seven', 7 / 2", *PYTHON_2) == ["seven 3"]
    entries = [each for each in (program.folder.parent / "cache").rglob("*") if each.is_file()]
    assert any(damage(each.read_bytes()) != each.read_bytes() for each in entries)
    for each in entries:
        each.write_bytes(damage(each.read_bytes()))
    assert program.run(*PYTHON_2, "main.py").stdout == "seven 3\n"


def test_every_way_to_run_a_file(program):
    main = """
        import cProfile, importlib.machinery, os, runpy, subprocess, sys, zipfile
        exec(compile(open("other.py").read(), "other.py", "exec"), {})
        exec(open("other.py").read())
        loader = importlib.machinery.SourceFileLoader("other", "other.py")
        exec(loader.get_code("other"), {})
        runpy.run_path("other.py")
        sys.stdout.flush()
        subprocess.call([sys.executable, "other.py"], env={"A": "0"})
        subprocess.call([sys.executable, "-m", "cProfile", "-o", "profile", "other.py"])
        os.spawnve(os.P_WAIT, sys.executable, [sys.executable, "other.py"], {})
        os.environ.clear()
        subprocess.call([sys.executable, "other.py"])
    """
    program.write({"other.py": HALF})
    assert program.lines(main, *PYTHON_2) == ["3"] * 8
    debugged = program.run(
        *PYTHON_2, "-m", "pdb", "-c", "continue", "-c", "quit", "other.py", input=""
    )
    assert debugged.stdout.startswith("3\n")


def test_a_download_without_git_and_a_library_installed_in_it(program):
    half = "HALF = 7 / 2"
    program.write({"own.py": half, "vendor/library.py": half})
    program.write({"vendor/library-1.dist-info/RECORD": "library.py,,\n"})
    program.write({"tools/main.py": "import own, library\nprint own.HALF, library.HALF"})
    assert program.run(*PYTHON_2, "tools/main.py", PYTHONPATH=".:vendor").stdout == "3 3.5\n"


def test_compiling_to_pycache_stores_todays_code(program):
    program.write({"other.py": HALF})
    program.lines("import py_compile\npy_compile.compile('other.py', doraise=True)", *PYTHON_2)
    assert program.start([sys.executable, "-c", "import other"]).stdout == "3.5\n"


def test_the_programs_files_may_have_the_names_of_standard_modules(program):
    program.write({f"{name}.py": "OWN = 7 / 2" for name in ("json", "random", "pickle", "yaml")})
    main = "import json, random, pickle, yaml\nprint json.OWN, random.OWN, pickle.OWN, yaml.OWN"
    assert program.lines(main, *PYTHON_2[1:]) == ["3 3 3 3"]


def test_python_keeps_its_meaning(program):
    helpers = """
        def size(name): return round(len(open(name).read()) / 2), xrange(1)
        class Closing(object):
            def __del__(self): print 7 / 2, range(1), self.table.has_key(1)
        last = Closing()
        last.table = {}
    """
    main = """
        import math, os, sys, numpy as np
        def open(name): return "own"
        from helpers import *
        class Batches(object):
            left, convert, floor = [1, 2, 3], np.array, math.floor
            @property
            def next(self): return self.left.pop(0)
        batches = Batches()
        print batches.next, batches.next, batches.convert([1]), batches.floor(1.5), open("a")
        print [name for name in ("round", "xrange") if name in globals()]
        plain = np.load
        np.load = patch = lambda *given: plain(*given, allow_pickle=True)
        np.save("a.npy", np.ones(1))
        print np.load is patch, np.load("a.npy"),
        np.load = plain
        np.__dict__["extra"] = 5
        print np.load is plain, np.load("a.npy"), np.extra, np is sys.modules["numpy"]
    """
    program.write({"helpers.py": helpers})
    done = program.lines(main, *PYTHON_2)
    assert done == ["1 2 [1] 1.0 own", "[]", "True [1.] True [1.] 5 True", "3 [0] False"]


def test_a_loop_of_python_3_compiles_as_it_would_without_run(program):
    source = """
        def work(rows, text=""):
            for index, row in enumerate(rows):
                if isinstance(row, list) and row[0] < index / 2:
                    text += "%d" % min(row.pop(), len(row))
            return text
        print(work.__code__.co_code.hex(), work.__code__.co_consts)
    """
    lines = program.lines(source, "--torch", "0.3", "--python", "3")
    assert lines == program.start([sys.executable, "main.py"]).stdout.splitlines()


def test_a_warning_of_torch_names_the_programs_line(program):
    program.write({"main.py": "import torch\ntorch.ones(1).var()\n"})
    error = program.run("--quiet", "--torch", "0.4", "main.py").stderr
    assert f"{program.folder / 'main.py'}:2: UserWarning" in error


def test_an_import_is_not_listed_for_what_the_imported_file_uses(program):
    program.write({"main.py": "import util\n", "util.py": "def count(): return xrange(2)\n"})
    assert "main.py:1" not in program.run("--torch", "0.4", "--python", "3", "main.py").stderr
