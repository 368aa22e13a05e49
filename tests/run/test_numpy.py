"""NumPy 1's meaning reaches the program alone. tests/run/recorded has the values."""

import numpy as np
import pytest

PROBES = """
    import numpy as np
    def probes():
        total, grid = np.uint8(200), np.zeros((3, 3))
        return total + 100, (np.ones(1, "f") * np.float64(2)).dtype, grid[[[0], [1]]].shape
"""
TODAY = "44 float64 (2, 1, 3)"

pytestmark = pytest.mark.skipif(np.__version__ < "2", reason="it is NumPy 1")


def test_a_library_keeps_todays_meaning(program):
    program.write({"own.py": PROBES, "site-packages/library.py": PROBES})
    source = "import own, library\nfor e in library, own, library: print(*e.probes())"
    lines = program.lines(source, "--torch", "1.7", PYTHONPATH="site-packages")
    assert lines == [TODAY, "300 float32 (1,)", TODAY]


def test_each_line_is_listed(program):
    program.write({"main.py": "import numpy as np\nb = np.uint8(1)\nb + 1\nb + b\nb + 1"})
    assert "main.py:3, 5\n" in program.run("--torch", "1.7", "main.py").stderr


def test_a_program_of_today_keeps_it(program):
    assert program.lines(PROBES + "    print(*probes())", "--torch", "2") == [TODAY]


def test_nothing_leaks(program):
    source = """
        import sys, numpy as np
        byte, array, one, key = np.uint8(7), np.ones(2, "B"), np.ones(1), [[0]]
        def work():
            byte + 1000, byte < 0.5, array * 1000, array * 2 ** 63, np.where(array, array, 1000)
            np.floor(array), float(one), array[key], array == [], np.uint8(-1), np.uint64(1) << 1
            array[0] = -1
            try: float(array)
            except TypeError: pass
        def counts():
            for _ in range(2000): work()
            return sys.getallocatedblocks(), [*map(sys.getrefcount, (byte, array, one, key))]
        before, after = counts(), counts()
        print(after[0] - before[0] < 500, after[1] == before[1])
    """
    assert program.lines(source, "--torch", "1.7") == ["True True"]


def test_arithmetic_compiles_as_it_does_in_plain_python(program):
    source = """
        def loop(rows):
            for i, row in enumerate(rows):
                rows[i] += min(row[i] * 2, 1) / len(row) < 3
            yield "%s" % rows
        print(loop.__code__.co_code.hex())
    """
    old = program.lines(source, "--torch", "0.3", "--python", "3")
    assert old == program.start([program.command()[0], "main.py"]).stdout.split()
