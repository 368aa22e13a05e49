"""Dependencies point one way."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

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


PYTHON_LAYERS = [
    {"_native", "_binding", "_paths", "_prototypes"},
    {"_tensor"},
    {"_ops", "_pickle", "_lib", "raw", "ops", ""},  # "" is the package itself
    {"_bridge", "_cdll", "_t7"},
    {"_nn"},
    {"_old", "_build", "ffi"},
    {"_doctor"},
    {"cli", "__main__"},
]


def read_modules(root):
    """Return each module's imports, those inside functions and for type checkers too."""
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in sorted((root / "th_compat").rglob("*.py"))
    }
    known = {*paths, "th_compat._native", "th_compat._binding"}
    modules = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                modules[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                modules[name] |= {each if each in known else node.module for each in members}
    return modules


def python_layer(module):
    part = [*module.split("."), ""][1]
    return next(depth for depth, parts in enumerate(PYTHON_LAYERS) if part in parts)


def test_each_python_layer_imports_only_those_below():
    for module, imported in read_modules(ROOT).items():
        for name in imported:
            if name.split(".")[0] == "th_compat":
                assert python_layer(name) <= python_layer(module), (module, name)


def test_no_imports_form_a_circle():
    graphlib.TopologicalSorter(read_modules(ROOT)).prepare()


def test_a_circle_through_a_function_would_be_found(tmp_path):
    (tmp_path / "th_compat").mkdir()
    (tmp_path / "th_compat/a.py").write_text("from th_compat import b")
    (tmp_path / "th_compat/b.py").write_text("def f():\n    from th_compat.a import x")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(read_modules(tmp_path)).prepare()


def test_no_macro_of_python_or_cffi_is_redefined():
    paths = [*(ROOT / "th_compat").rglob("*.py"), *(ROOT / "cdef").glob("*.*")]
    for path in [*paths, *(ROOT / "c_src/python").rglob("*.[ch]")]:
        assert not re.search(r"#\s*undef\s+(Py|_cffi)", path.read_text()), path


def test_the_tensor_api_never_imports_torch():
    for module, imported in read_modules(ROOT).items():
        if any(name.split(".")[0] == "torch" for name in imported):
            assert module.split(".")[1] in ("_bridge", "_nn", "_old"), module


def test_importing_the_package_loads_neither_torch_nor_numpy():
    code = "import sys, th_compat; th_compat.empty(2); print({'torch', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
