"""What has changed in Python, NumPy and torch, and is not th_compat's to mend."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.findings import Finding, Problem
from th_compat._doctor.project import Project, Result
from th_compat._doctor.python_files import dotted, imports
from th_compat._doctor.tree import Tree

PYTHON_SYNTAX = Problem(
    "python_syntax",
    "This is not valid Python 3",
    "Convert the file (`pip install fissix`, then `python -m fissix -w FILE`). Only the first "
    "error in each file is listed.",
    fatal=True,
)
ASYNC_ARGUMENT = Problem(
    "async_argument",
    "`async` is now a keyword",
    "Write non_blocking= instead.",
    fatal=True,
)
REMOVED_MODULE = Problem(
    "removed_module",
    "This import no longer exists",
    "Use the replacement that is named.",
    fatal=True,
)
REMOVED_NAME = Problem(
    "removed_name",
    "This name no longer exists",
    "Use the replacement that is named.",
)
IMPLICIT_IMPORT = Problem(
    "implicit_import",
    "Python 3 does not look for imports beside the importing file",
    "Make it relative: `from . import name`, or `from .name import ...`.",
    fatal=True,
)
SCALAR_INDEX = Problem(
    "scalar_index",
    "Losses and other reductions are now scalars, on which `.data[0]` raises",
    "Write .item() instead.",
)
VOLATILE = Problem(
    "volatile",
    "`volatile` is ignored, so inference keeps its graph and may run out of memory",
    "Run that code under `with torch.no_grad():`.",
)
DATA_RESIZE = Problem(
    "data_resize",
    "A change of shape through `.data` no longer reaches the tensor itself",
    "Drop `.data` and do it under `with torch.no_grad():`, or assign to `.data`.",
)
INTEGER_GRADIENT = Problem(
    "integer_gradient",
    "An integer tensor can no longer require a gradient",
    "Pass requires_grad=False.",
)
GRADIENT_COUNT = Problem(
    "gradient_count",
    "backward returns fewer gradients than forward has inputs",
    "Return one value for each input, with None for those that need no gradient.",
)
RESERVED_ATTRIBUTE = Problem(
    "reserved_attribute",
    "An autograd context now has a read-only attribute of this name",
    "Rename it, in forward and in backward.",
)
CONV_ARGUMENTS = Problem(
    "conv_arguments",
    "torch's private _ConvNd now takes a padding mode as well",
    'Add "zeros" after the bias argument.',
)

# Each with its replacement.
_REMOVED_IMPORTS = {
    "torch._thnn": "torch.nn.functional",
    "torch.nn._functions": "torch.nn.functional",
    "torch.legacy": "torch.nn",
    "torch._six": "str, int and collections.abc",
    "torch.utils.trainer": "a training loop",
    "torch.utils.serialization.load_lua": "torchfile.load, from PyPI",
    "torch.utils.data.dataloader.numpy_type_map": "torch.as_tensor",
    "torch.autograd.gradcheck.iter_tensors": "torch.autograd.gradcheck",
    "cPickle": "pickle",
    "cStringIO": "io",
    "StringIO": "io",
    "Queue": "queue",
    "urllib2": "urllib.request",
    "__builtin__": "builtins",
    "itertools.izip": "zip",
    "itertools.imap": "map",
    **{
        f"collections.{name}": f"collections.abc.{name}"
        for name in ("Iterable", "Mapping", "MutableMapping", "Sequence", "Callable")
    },
}
_REMOVED_ATTRIBUTES = {
    **{name: fix for name, fix in _REMOVED_IMPORTS.items() if "." in name},
    **{f"torch.{name}": "torch.linalg" for name in ("gesv", "gels", "potrf", "potrs", "trtrs")},
    **{f"torch.{name}": "torch.linalg" for name in ("btrifact", "btrisolve", "symeig", "eig")},
    **{f"torch.{name}": f"torch.fft.{name}" for name in ("rfft", "irfft", "ifft")},
    **{f"np.{name}": name for name in ("float", "int", "object", "str")},
}
_REMOVED_BUILTINS = {"xrange": "range", "raw_input": "input", "basestring": "str", "unicode": "str"}
_REMOVED_METHODS = {"iteritems": "items", "itervalues": "values", "has_key": "the `in` operator"}

RESIZES = ("resize_", "resize_as_")  # th_compat shares these again once an extension is imported
_RESHAPES = (*RESIZES, "set_", "squeeze_", "unsqueeze_", "t_", "transpose_", "as_strided_")
_INTEGER_TENSOR = re.compile(r"(Byte|Char|Short|Int|Long)Tensor$|\.(byte|int|long)$")
_OLD_CONV_ARGUMENTS = 10

_Hit = tuple[int, Problem, str]


def _keyword(call: ast.Call, name: str) -> object:
    """Return the keyword's value: None if it is absent, and its node if it is no constant."""
    for keyword in call.keywords:
        if keyword.arg == name:
            return keyword.value.value if isinstance(keyword.value, ast.Constant) else keyword.value
    return None


def _check_call(call: ast.Call) -> Iterator[_Hit]:
    name = dotted(call.func)
    owner, _, method = name.rpartition(".")
    if _keyword(call, "volatile"):
        yield call.lineno, VOLATILE, "volatile="
    if owner.endswith(".data") and method in _RESHAPES:
        yield call.lineno, DATA_RESIZE, name
    if method in _REMOVED_METHODS and owner != "six" and (method == "has_key" or not call.args):
        yield call.lineno, REMOVED_NAME, f".{method}: use {_REMOVED_METHODS[method]}"
    if method in ("Parameter", "Variable") and len(call.args) == 1:
        wanted = _keyword(call, "requires_grad")
        data = dotted(call.args[0].func) if isinstance(call.args[0], ast.Call) else ""
        if _INTEGER_TENSOR.search(data) and (
            wanted is True or (wanted, method) == (None, "Parameter")
        ):
            yield call.lineno, INTEGER_GRADIENT, f"{method}({data}(...))"


def _check_class(node: ast.ClassDef) -> Iterator[_Hit]:
    bases = {dotted(base).rpartition(".")[2] for base in node.bases}
    methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    if "_ConvNd" in bases and "__init__" in methods:
        for call in ast.walk(methods["__init__"]):
            if (
                isinstance(call, ast.Call)
                and dotted(call.func) == ".__init__"
                and len(call.args) + len(call.keywords) == _OLD_CONV_ARGUMENTS
            ):
                yield call.lineno, CONV_ARGUMENTS, node.name
    if "Function" in bases and {"forward", "backward"} <= methods.keys():
        yield from _check_function(node.name, methods["forward"], methods["backward"])


def _check_function(
    name: str, forward: ast.FunctionDef, backward: ast.FunctionDef
) -> Iterator[_Hit]:
    inputs = len(forward.args.args) - len(forward.args.defaults) - 1
    last = backward.body[-1]
    if isinstance(last, ast.Return) and _gradients(last.value, inputs) < inputs:
        yield last.lineno, GRADIENT_COUNT, f"{name}.forward takes {inputs}"
    if forward.decorator_list and forward.args.args:  # static, so that torch makes the context
        reserved = f"{forward.args.args[0].arg}.metadata"
        for node in ast.walk(forward):
            if isinstance(node, ast.Assign) and reserved in map(dotted, node.targets):
                yield node.lineno, RESERVED_ATTRIBUTE, reserved


def _gradients(value: ast.expr | None, unknown: int) -> int:
    if isinstance(value, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in value.elts):
        return len(value.elts)
    return 1 if isinstance(value, ast.Name) and value.id.startswith("grad_") else unknown


def _scalar_indexes(nodes: list[ast.AST]) -> Iterator[_Hit]:
    # In `weight.data[0].size()` and `x.data[0][1]` the author knew that it was no scalar.
    continued = {
        id(node.value) for node in nodes if isinstance(node, ast.Attribute | ast.Subscript)
    }
    for node in nodes:
        if (
            isinstance(node, ast.Subscript)
            and isinstance(node.ctx, ast.Load)
            and isinstance(node.slice, ast.Constant)
            and node.slice.value == 0
            and id(node) not in continued
            and (name := dotted(node.value)).endswith(".data")
            and name != "self.data"
        ):
            yield node.lineno, SCALAR_INDEX, f"{name}[0]"


def _removed_names(nodes: list[ast.AST]) -> Iterator[_Hit]:
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    bound.update(node.asname or node.name for node in nodes if isinstance(node, ast.alias))
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    bound.update(node.name for node in nodes if isinstance(node, ast.FunctionDef))
    for name in names:
        if name.id in _REMOVED_BUILTINS and name.id not in bound:
            yield name.lineno, REMOVED_NAME, f"{name.id}: use {_REMOVED_BUILTINS[name.id]}"
    for node in nodes:
        if isinstance(node, ast.Attribute) and (fix := _REMOVED_ATTRIBUTES.get(dotted(node))):
            yield node.lineno, REMOVED_NAME, f"{dotted(node)}: use {fix}"


def _guarded_lines(nodes: list[ast.AST]) -> set[int]:
    """The lines on which the author has already allowed for another version."""
    lines: set[int] = set()
    for node in nodes:
        if isinstance(node, ast.Try):
            caught = " ".join(ast.dump(each.type) if each.type else "''" for each in node.handlers)
            guards = re.search(r"'(ImportError|ModuleNotFoundError|NameError|)'", caught)
        elif isinstance(node, ast.If):
            test = " ".join(map(dotted, ast.walk(node.test)))
            guards = re.search(r"version|PY[23]", test)
        else:
            continue
        if guards:
            lines.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    return lines


def _check_imports(tree: Tree, path: PurePosixPath, nodes: list[ast.AST]) -> Iterator[_Hit]:
    # Another file may be a script, whose folder is on sys.path.
    is_package = path.name == "__init__.py" and "sys.path" not in map(dotted, nodes)
    for statement in imports(nodes):
        if statement.level:
            continue
        for name, fix in _REMOVED_IMPORTS.items():
            if any(f"{each}.".startswith(f"{name}.") for each in statement.dotted_names()):
                yield statement.line, REMOVED_MODULE, f"{name}: use {fix}"
        first = statement.module.partition(".")[0]
        forms = (f"{first}.py", f"{first}/__init__.py")
        only_beside = any(tree.ending_in(form) == [path.parent / form] for form in forms)
        if is_package and only_beside and first not in path.parts and path.parent.parts:
            yield statement.line, IMPLICIT_IMPORT, statement.module


def syntax_finding(path: PurePosixPath, error: SyntaxError) -> Finding:
    if re.search(r"\basync\s*=", error.text or ""):
        return Finding(path, error.lineno or 1, ASYNC_ARGUMENT, "async=")
    return Finding(path, error.lineno or 1, PYTHON_SYNTAX, error.msg.partition(". ")[0])


def check(tree: Tree, path: PurePosixPath, module: ast.Module) -> Iterator[Finding]:
    nodes = list(ast.walk(module))
    always_run = {statement.lineno for statement in module.body}
    guarded = _guarded_lines(nodes)
    versioned = [*_check_imports(tree, path, nodes), *_removed_names(nodes)]
    hits = [hit for hit in versioned if hit[0] not in guarded]
    hits += _scalar_indexes(nodes)
    for node in nodes:
        if isinstance(node, ast.Call):
            hits += _check_call(node)
        elif isinstance(node, ast.ClassDef):
            hits += _check_class(node)
    for line, problem, detail in hits:
        yield Finding(path, line, problem, detail, conditional=line not in always_run)


def examine(project: Project) -> Iterator[Result]:
    patched = project.python.running_with(project.extensions)
    for path, error in project.python.errors.items():
        yield syntax_finding(path, error)
    for path, module in project.python.modules.items():
        for finding in check(project.tree, path, module):
            is_resize = finding.problem is DATA_RESIZE and finding.detail.endswith(RESIZES)
            if not (is_resize and path in patched):
                yield finding
