"""The removed names of NumPy, SciPy, Pillow and PyYAML."""

import pickle

import numpy as np


def test_numpy(program):
    source = """
        import numpy as np, sys
        from numpy import float as real, Inf
        print(np.zeros(1, np.int).dtype, real is float, Inf, np.product([2, 3]), np.NINF)
        print(np.fromstring(np.uint8([1, 2]).tostring(), np.uint8), np.fromstring("1 2", sep=" "))
        print(np.asscalar(np.ones(1)), np.in1d([[1, 2]], [2]), np.asfarray([1]))
        print(eval("hasattr(np, 'float')"), __import__("inspect").getattr_static(np, "float", 0))
    """
    assert program.lines(source) == [
        "int64 True inf 6 -inf",
        "[1 2] [1. 2.]",
        "1.0 [False  True] [1.]",
        "True 0",
    ]


def test_arguments_that_numpy_took(program):
    """The lines are those of NumPy 1.14."""
    source = """
        import numpy as np
        ragged = [np.ones(1), np.ones(2)]
        print(np.array(ragged).dtype, np.asarray([[1], []]).shape, np.array([1], copy=False))
        print(np.vstack(each[:1] for each in ragged).shape, np.stack({1: [2]}.values(), 1))
        print(np.linspace(0, 1, 3.0).tolist(), np.mat([1]).shape, np.lib.pad([1], 1, "edge"))
    """
    assert program.lines(source) == [
        "object (2,) [1]",
        "(2, 1) [[2]]",
        "[0.0, 0.5, 1.0] (1, 1) [1 1 1]",
    ]


class Printing:
    def __reduce__(self):
        return print, ("code ran",)


def test_arrays_of_objects_load_but_run_no_code(program):
    np.save(program.folder / "table.npy", {"a": np.arange(2)})
    np.savez(program.folder / "both.npz", plain=np.ones(1), table={"b": 1})
    np.save(program.folder / "code.npy", np.array([Printing()]))
    source = """
        import numpy as np, pickle
        both = np.load("both.npz")
        print(np.load("table.npy", encoding="latin1").item(), both["plain"], both["table"].item())
        try:
            np.load("code.npy")
        except pickle.UnpicklingError as error:
            print(str(error).partition("main.py:")[2].partition(",")[0])
    """
    loaded = "{'a': array([0, 1])} [1.] {'b': 1}"
    assert program.lines(source) == [loaded, "5: this file names builtins.print"]
    assert program.lines(source, "--trust-pickles") == [loaded, "code ran"]


def test_a_pickle_from_python_2(program):
    program.write({"old.pkl": pickle.PROTO + b"\x02" + pickle.SHORT_BINSTRING + b"\x01\xe9."})
    assert program.lines("import pickle\nprint(pickle.load(open('old.pkl', 'rb')))") == ["é"]


IMAGES = """
    import numpy as np, scipy.misc
    from scipy import misc, ndimage
    from scipy.misc import imresize
    from PIL import Image
    ramp = np.array([[0.0, 0.1], [0.2, 0.4]])
    print(imresize(ramp, (1, 4)).tolist(), misc.imresize(ramp, 150, "nearest").tolist())
    scipy.misc.imsave("a.png", np.dstack([ramp, ramp, 1 - ramp]))
    print(misc.imread("a.png")[1].tolist(), ndimage.imread("a.png", mode="L").shape)
    print(misc.imrotate(ramp, 90).tolist(), imresize(ramp, 1.0, mode="F").dtype)
    print(misc.toimage(np.zeros((3, 5, 6))).size, misc.bytescale(ramp, 0, 1).tolist())
    print(np.array(misc.toimage(ramp).resize((3, 1))).tolist(), int(Image.ANTIALIAS))
"""


def test_images(program):
    """The lines are those of SciPy 1.1 and Pillow 6."""
    assert program.lines(IMAGES, "--torch", "1.0") == [
        "[[64, 88, 136, 160]] [[0, 64, 64], [128, 255, 255], [128, 255, 255]]",
        "[[51, 51, 204], [102, 102, 153]] (2, 2)",
        "[[64, 255], [0, 128]] float32",
        "(6, 5) [[0, 26], [51, 102]]",
        "[[128, 255, 255]] 1",
    ]


def test_yaml_builds_data_and_never_runs_code(program):
    source = """
        import yaml
        yaml.add_constructor("!twice", lambda loader, node: 2 * node.value)
        print(yaml.load("a: !!python/tuple [1, !twice b]"), list(yaml.load_all("1\\n---\\n2")))
        for loader in ({}, {"Loader": yaml.Loader}):
            try:
                yaml.load("!!python/object/apply:print [code ran]", **loader)
            except yaml.YAMLError as error:
                print("main.py:6: th-compat run never lets YAML run code" in str(error))
    """
    assert program.lines(source, "--trust-pickles") == ["{'a': (1, 'bb')} [1, 2]", "True", "True"]


def test_a_function_for_numba_is_left_as_it_is(program):
    """This stand-in for Numba says whether it would meet a helper."""
    has_helper = "lambda f: any(map(callable, f.__code__.co_consts))"
    program.write({"numba.py": f"def jit(**options):\n    return {has_helper}\n"})
    source = """
        import numba as nb
        from numba import jit as compiled

        @nb.jit(nopython=True)
        def first(x):
            return round(x[0]) < len(range(3))

        @compiled()
        def second(x):
            return x / 2

        print(first, second)
    """
    assert program.lines(source) == ["False False"]
    assert program.lines(source, "--python", "2") == ["False True"]
