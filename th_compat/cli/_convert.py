"""`th-compat convert`: a model of Torch7 as a Python file and its weights."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
) -> argparse.ArgumentParser:
    parser = commands.add_parser("convert", help="write a Torch7 model as PyTorch code and weights")
    parser.add_argument("model", type=Path, help="the .t7 file")
    parser.add_argument(
        "output", type=Path, help="the .py file to write; the weights go beside it, as .pth"
    )
    parser.add_argument("--key", help="where the model is in a file of tables, such as protos.rnn")
    parser.add_argument(
        "--layers", type=Path, metavar="FILE", help="a .py file with functions for unknown layers"
    )
    parser.add_argument(
        "--long-size",
        type=int,
        choices=(4, 8),
        default=8,
        help="4 for a file from Windows or from a 32-bit system",
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    return parser


def _supplied(path: Path) -> dict[str, Callable[..., object]]:
    """The functions of a file, under the names of the classes that they may stand for."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not (spec and spec.loader and path.stem.isidentifier()):
        raise ValueError(f"Python cannot import a file named {path.name!r}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    functions = inspect.getmembers(module, inspect.isfunction)
    return _ByLastName(functions)


class _ByLastName(dict[str, Callable[..., object]]):
    """Finds `Noise` for the class "nn.Noise", whatever its package is."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).rpartition(".")[2])

    def __missing__(self, name: str) -> Callable[..., object]:
        return dict(self)[name.rpartition(".")[2]]


def _convert(options: argparse.Namespace) -> str:
    code, weights = options.output, options.output.with_suffix(".pth")
    if code.suffix != ".py":
        raise ValueError(f"the output must be a .py file, not {str(code)!r}")
    for path in (code, weights):
        if path.exists() and not options.force:
            raise ValueError(f"{str(path)!r} exists. Pass --force to replace it.")
    if not importlib.util.find_spec("torch"):
        raise ValueError("this command needs PyTorch, which is not installed")
    from th_compat._nn.convert import find_model, load_t7_model
    from th_compat._nn.source import write_model
    from th_compat._t7 import load_t7

    saved = find_model(load_t7(options.model, long_size=options.long_size), options.key)
    model = load_t7_model(saved, layers=options.layers and _supplied(options.layers))
    write_model(model, code, weights)
    return f"Wrote {code} and {weights}. The function `load` in the first returns the model."


def run(options: argparse.Namespace) -> int:
    try:
        print(_convert(options))
    except (OSError, ValueError) as error:
        print(f"th-compat convert: {error}", file=sys.stderr)
        return 1
    return 0
