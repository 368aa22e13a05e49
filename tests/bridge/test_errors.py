"""TH errors become exceptions, however the module was built and however it is called."""

import importlib.util
import pickle
import signal

import cffi
import pytest
import torch

import th_compat
from th_compat._build.trampoline import guarded_source, type_declarations
from th_compat._paths import include_dirs, library_path
from th_compat.ffi import _wrap_function, create_extension


def build(folder, name, declarations, source, guarded=True, **options):
    ffi = cffi.FFI()
    ffi.cdef(type_declarations() + declarations)
    ffi.set_source(
        name,
        "#include <TH/TH.h>\n" + source + (guarded_source(ffi) if guarded else ""),
        include_dirs=include_dirs(),
        extra_objects=[library_path()],
        **options,
    )
    spec = importlib.util.spec_from_file_location(name, ffi.compile(tmpdir=str(folder)))
    return importlib.util.module_from_spec(spec)


def test_an_error_is_a_fatal_error_with_ths_text(probe):
    with pytest.raises(torch.FatalError, match=r"^100% wrong at .*probe\.c:\d+") as caught:
        probe.fail(b"100% wrong")
    assert isinstance(caught.value, th_compat.THError)
    with pytest.raises(torch.FatalError, match=r"^invalid argument 1: must be positive, not -2"):
        probe.fail_check(-2)
    assert probe.sum(torch.ones(2)) == 2


def test_a_message_need_not_be_utf8(probe):
    with pytest.raises(torch.FatalError, match="caf"):
        probe.fail(b"caf\xe9")


def test_errors_and_functions_can_be_pickled(probe):
    with pytest.raises(torch.FatalError) as caught:
        probe.fail(b"lost")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.args) == (caught.type, caught.value.args)
    assert pickle.loads(pickle.dumps(probe.add)) is probe.add


def test_the_raw_function_raises_too(probe):
    with pytest.raises(RuntimeError, match="must be positive"):
        probe._lib.fail_check(0)


def test_a_variadic_function(probe):
    assert probe.fail_variadic(1, torch.ones(2, 2)) == 2
    with pytest.raises(torch.FatalError, match="no tensors"):
        probe.fail_variadic(0)


def test_an_error_stops_at_the_python_callback_that_caused_it(probe):
    @probe._ffi.callback("int(int)")
    def checked(value):
        try:
            probe.fail_check(value)
        except torch.FatalError:
            return value - 1
        return value

    assert probe.call_back(checked, 5) == 5
    with pytest.raises(torch.FatalError, match="the callback gave -1"):
        probe.call_back(checked, 0)


def test_a_function_passed_by_address_fails_the_call_that_uses_it(tmp_path):
    module = build(
        tmp_path,
        "by_address",
        "int inner(int); int outer(int (*)(int));",
        'int inner(int x) { THError("inner %d", x); return 0; }\n'
        "int outer(int (*f)(int)) { return f(3) + 1; }\n",
    )
    with pytest.raises(RuntimeError, match="inner 3"):
        module.lib.outer(module.ffi.addressof(module.lib, "inner"))


def test_constants_are_not_wrapped(probe):
    pointer = probe._ffi.new("int *")
    for value in (3, "int", pointer, len):
        assert _wrap_function(value, probe._ffi) is value


def test_a_module_built_without_trampolines(tmp_path):
    module = build(
        tmp_path,
        "unguarded",
        "void none(void); void one(THFloatTensor *); void two(THFloatTensor *, long);",
        'void none(void) { THError("none"); }\n'
        'void one(THFloatTensor *t) { THError("%d dims", t->nDimension); }\n'
        "void two(THFloatTensor *t, long n) { THFloatTensor_resize1d(t, n); THAssert(n < 9); }\n",
        guarded=False,
    )
    ffi = cffi.FFI()
    ffi.cdef(type_declarations() + "void THFloatTensor_resize1d(THFloatTensor *, long);")
    dynamic = _wrap_function(ffi.dlopen(library_path()).THFloatTensor_resize1d, ffi)
    none, one, two = (
        _wrap_function(getattr(module.lib, name), module.ffi) for name in ("none", "one", "two")
    )
    tensor = torch.empty(0)
    two(tensor, 3)
    assert tensor.shape == (3,)
    # More failures than the recursion limit, in case each one left the interpreter a level down.
    for _ in range(1100):
        for call in (none, lambda: one(tensor), lambda: two(tensor, 9)):
            with pytest.raises(torch.FatalError):
                call()
    with pytest.raises(torch.FatalError, match="not resizable"):
        dynamic(tensor.share_memory_(), 100)


DECLARATIONS = """
typedef struct { int x; double y; } pair;
enum color { RED, BLUE };
pair swap(pair, enum color);
const char *name(const char *const names[], int);
int (*pick(int))(int);
int result(int x0);
int renamed(void);
"""
DEFINITIONS = """
typedef struct { int x; double y; } pair;
enum color { RED, BLUE };
static pair swap(pair p, enum color c) { pair q = {(int)p.y + c, (double)p.x}; return q; }
static const char *name(const char *const names[], int i) { return names[i]; }
static int negate(int x) { return -x; }
static int (*pick(int i))(int) { return i ? negate : NULL; }
static int twice(int x) { return 2 * x; }
static int seven(void) { return 7; }
#define result(x) twice(x)
#define renamed seven
"""


@pytest.mark.parametrize(
    "options",
    [
        {"extra_compile_args": ["-std=c99", "-O0", "-Wall", "-Werror"]},
        {"extra_compile_args": ["-std=c++11", "-O0"], "source_extension": ".cpp"},
    ],
    ids=["c99", "c++"],
)
def test_trampolines_forward_any_signature(tmp_path, options):
    module = build(tmp_path, "signatures", DECLARATIONS, DEFINITIONS, **options)
    lib, ffi = module.lib, module.ffi
    swapped = lib.swap((1, 2.0), lib.BLUE)
    assert (swapped.x, swapped.y) == (3, 1)
    text = ffi.new("char[]", b"b")
    assert ffi.string(lib.name([ffi.NULL, text], 1)) == b"b"
    assert (lib.pick(1)(4), lib.result(4), lib.renamed()) == (-4, 8, 7)


THROWING_HEADER = """
#ifdef __cplusplus
extern "C" {
#endif
void fail(int);
int destroyed(void);
#ifdef __cplusplus
}
#endif
"""
THROWING = """
#include <TH/TH.h>
#include <stdexcept>
static int count;
struct Local { ~Local() { count++; } };
extern "C" int destroyed() { return count; }
extern "C" void fail(int how) {
  Local local;
  if (how == 0) THError("from TH");
  if (how == 1) throw std::out_of_range("from C++");
  throw how;
}
"""


@pytest.mark.parametrize("wrapper", ["c", "cpp"])
def test_cpp_is_unwound_and_its_exceptions_are_caught(tmp_path, monkeypatch, wrapper):
    (tmp_path / "throwing.h").write_text(THROWING_HEADER)
    (tmp_path / "throwing.cpp").write_text(THROWING)
    name = f"throwing_{wrapper}"
    create_extension(
        name,
        "throwing.h",
        "throwing.cpp",
        relative_to=f"{tmp_path}/",
        source_extension=f".{wrapper}",
    ).build()
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(name)
    for how, message in enumerate(["from TH", r"from C\+\+", r"threw a C\+\+ exception"]):
        with pytest.raises(torch.FatalError, match=message):
            module.fail(how)
    assert module.destroyed() == 3


def test_an_error_in_an_openmp_region_aborts_with_its_message(tmp_path, run_script):
    source = """
    void fail(void) {
    #pragma omp parallel num_threads(2)
      THError("inside the region");
    }
    """
    flags = {"extra_compile_args": ["-fopenmp"], "extra_link_args": ["-fopenmp"]}
    try:
        build(tmp_path, "parallel", "void fail(void);", source, **flags)
    except cffi.VerificationError:
        pytest.skip("the compiler has no OpenMP")
    process = run_script(
        """
        import resource, th_compat.ffi, parallel
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        th_compat.ffi._wrap_function(parallel.lib.fail, parallel.ffi)()
        """,
        check=False,
    )
    assert process.returncode == -signal.SIGABRT
    assert "inside the region" in process.stderr


def test_a_torch_that_is_too_old_is_named(run_script, tmp_path):
    (tmp_path / "torch.py").write_text("__version__ = '2.9.1+cu128'\n")
    process = run_script("import torch, bridge_probe", check=False)
    assert "needs torch 2.11 or later, and this is torch 2.9.1+cu128" in process.stderr
