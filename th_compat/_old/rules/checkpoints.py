"""Files that hold objects. Each is a pickle, and opens only as far as that is safe."""

from __future__ import annotations

import io
from typing import IO

from th_compat._old.conditions import holds, omits, passes
from th_compat._old.releases import any_release
from th_compat._old.rule import Function, Rule
from th_compat._old.today import body

rule = Rule(__name__)
models = rule.change(
    any_release("torch 2.6"), "`torch.load` opened whole models and other objects."
)
arrays = rule.change(any_release("NumPy 1.16"), "`np.load` opened arrays of objects.")
pickles = rule.change(any_release("Python 3.0"), "`pickle` opened the files of Python 2.")


@models.wraps("torch.load", when=~holds(lambda *given, weights_only=False, **_: weights_only))
def load_model(today: Function, *arguments: object, **keywords: object) -> object:
    return body("torch_then.checkpoints").load(today, *arguments, **keywords)


@arrays.wraps("numpy.load", when=omits("allow_pickle", 2))
def load_array(today: Function, *arguments: object, **keywords: object) -> object:
    return body("python_then.arrays").load(today, *arguments, **keywords)


@pickles.by_result().wraps("pickle.load pickle.loads", when=~passes("encoding"))
def load_pickle(today: Function, file: IO[bytes] | bytes, **keywords: object) -> object:
    """NumPy's arrays are made of Python 2's strings, and the file may have been opened as text."""
    source = file.buffer if isinstance(file, io.TextIOWrapper) else file
    return today(source, encoding="latin1", **keywords)


@pickles.wraps("pickle.dump pickle.dumps")
@pickles.extends("pickle.Pickler.dump pickle.Unpickler.load")
def from_here(today: Function, *arguments: object, **keywords: object) -> object:
    """It looks each class up by name. From here, it finds today's and not the program's."""
    return today(*arguments, **keywords)
