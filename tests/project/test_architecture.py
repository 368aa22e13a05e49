"""Dependencies point one way."""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
C_LAYERS = ["core", "kernels", "legacy", "thc"]


def c_sources(layer):
    paths = sorted((ROOT / "c_src" / layer).rglob("*.[ch]"))
    assert paths
    return [(path, re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)) for path in paths]


def test_each_c_layer_includes_only_those_below():
    for depth, layer in enumerate(C_LAYERS):
        above = set(C_LAYERS[depth + 1 :])
        for path, text in c_sources(layer):
            assert not above & set(re.findall(r'#include "(\w+)/', text)), path


def test_only_the_legacy_layers_raise():
    raising = re.compile(r"\b(_?THError|THArgCheck|THAssert|THX_RAISE|thx_raise|TH\w+Tensor_\w+)\(")
    for path, text in c_sources("core") + c_sources("kernels"):
        assert not raising.search(text), path


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def python_layer(module):
    """The tensor API is 0, and each later layer may use those before it."""
    part = module.split(".")[1]
    return {
        "_cdll": 1,
        "_bridge": 1,
        "_build": 2,
        "_old": 2,
        "ffi": 2,
        "_doctor": 3,
        "cli": 4,
        "__main__": 4,
    }.get(part, 0)


def modules():
    for path in sorted((ROOT / "th_compat").rglob("*.py")):
        yield ".".join(path.relative_to(ROOT).with_suffix("").parts), set(imports(path))


def test_each_python_layer_imports_only_those_below():
    for module, imported in modules():
        for name in imported:
            if name.startswith("th_compat."):
                assert python_layer(name) <= python_layer(module), (module, name)


def test_the_tensor_api_never_imports_torch():
    for module, imported in modules():
        if any(name.split(".")[0] == "torch" for name in imported):
            assert module.startswith(("th_compat._bridge.", "th_compat._old.")), module


def test_importing_the_package_loads_neither_torch_nor_numpy():
    code = "import sys, th_compat; th_compat.empty(2); print({'torch', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
