"""th_compat.cdll(), and the library under a bare ctypes.CDLL."""

import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import th_compat as th
from th_compat._prototypes import prototypes

lib = th.cdll()

CLIENT = r"""
#include <stdarg.h>
#include <TH/TH.h>
typedef struct { double x, y; } point;
typedef struct { long a, b, c; } triple;
typedef struct { long a; double b; } mixed;
float first(THFloatTensor *t) {
  THArgCheck(THFloatTensor_nElement(t) > 0, 1, "%s is empty", "t");
  return THFloatTensor_data(t)[0];
}
THFloatTensor *tail(THFloatTensor *t, long n) { return THFloatTensor_newNarrow(t, 0, 1, n); }
void grow(THFloatTensor *t, int n) { THFloatTensor_resize1d(t, n); THFloatTensor_fill(t, 2); }
double weigh(long a, double b, long c, float d, long e, long f, long g, long h, long i, double j,
             double k, double l, double m, double n, double o, double p, int q, float r) {
  double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r}, sum = 0;
  for (int at = 0; at < 18; at++) sum += all[at] * (at + 1);
  return sum;
}
point flip(point p) { return (point){p.y, p.x}; }
triple rotate(triple t) { THAssert(t.a >= 0); return (triple){t.b, t.c, t.a}; }
mixed halve(mixed m) { return (mixed){m.a / 2, m.b / 2}; }
typedef struct { float at[3]; } floats;
long double widen(floats f, long double by) { return f.at[1] * by; }
double total(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) sum += va_arg(list, double);
  va_end(list);
  return sum;
}
int call_then_fail(int (*callback)(void)) { int got = callback(); THError("after %d", got); }
"""


def struct(*kinds):
    fields = [(f"f{i}", kind) for i, kind in enumerate(kinds)]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


@pytest.fixture(scope="module")
def client_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("client") / "libclient.so"
    command = ["cc", "-shared", "-fPIC", "-O2", "-xc", "-", "-xnone", f"-I{th.get_include()}"]
    subprocess.run([*command, th.library_path(), "-o", path], input=CLIENT.encode(), check=True)
    return path


@pytest.fixture
def client(client_path):
    return th.cdll(client_path)


def test_every_declared_function_is_exported_with_its_prototype():
    assert len(prototypes()) > 1500
    for name, prototype in prototypes().items():
        assert len(lib[name].argtypes) == len(prototype.parameters), name
    assert lib.THFloatTensor_get1d.restype is ctypes.c_float


def test_a_tensor_sees_what_c_did():
    t = th.empty(2)
    assert t.shape == (2,)
    lib.THFloatTensor_resize2d(t, 2, 3)
    lib.THFloatTensor_fill(t, 1.5)
    assert t.tolist() == [[1.5] * 3] * 2
    lib.THFloatTensor_resizeNd(t, 1, [4], None)
    assert (t.shape, lib.THFloatTensor_data(t)[3]) == ((4,), 1.5)
    lib.THTensor_resize(t, (1, 2), None)
    assert lib.THFloatTensor_sizeDesc(t).str == b"[1 x 2]"


def test_objects_made_in_c_are_addresses():
    t = lib.THDoubleTensor_newWithSize2d(2, 2)
    lib.THDoubleTensor_set2d(t, 1, 1, 0.1)
    assert lib.THDoubleTensor_get2d(t, 1, 1) == 0.1
    lib.THDoubleTensor_free(t)


@pytest.mark.parametrize(
    ("name", "dtype", "value"),
    [
        ("Char", th.int8, -3),
        ("Long", th.int64, 2**62 + 1),
        ("Bool", th.bool, True),
        ("Half", th.float16, 0.5),
        ("BFloat16", th.bfloat16, -2.5),
        ("ComplexFloat", th.complex64, 1 - 2j),
        ("ComplexDouble", th.complex128, 0.1 + 2j),
    ],
)
def test_elements_of_every_kind_go_both_ways(name, dtype, value):
    t = th.empty(2, dtype=dtype)
    lib[f"TH{name}Tensor_set1d"](t, 0, value)
    lib[f"TH{name}Tensor_set1d"](t, 1, lib[f"TH{name}Tensor_get1d"](t, 0))
    assert t.tolist() == [value, value]


def test_errors_are_exceptions_and_change_nothing():
    t = th.empty(2, 3)
    with pytest.raises(th.THError, match=r"invalid argument 4: out of range.*THFloatTensor_narrow"):
        lib.THFloatTensor_narrow(t, None, 1, 2, 2)
    with pytest.raises(th.THError, match="expected a Double tensor"):
        lib.THDoubleTensor_fill(t, 1)
    with pytest.raises(th.THError, match=r"^x is 2\.5 at f\.c:7$"):
        lib._THError("f.c", 7, "x is %.1f", ctypes.c_double(2.5))
    with pytest.raises(th.THError, match="NULL"):
        lib.THFloatTensor_sizeDesc(None)
    assert t.shape == (2, 3)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda t: lib.THFloatTensor_size(t, 2**32), OverflowError, "argument dim"),
        (lambda t: lib.THFloatTensor_size(t, 0.5), TypeError, "argument dim"),
        (lambda t: lib.THFloatTensor_size(t), TypeError, "got 1 arguments"),
        (lambda t: lib.THFloatTensor_size(t, 0, 0), TypeError, "got 3 arguments"),
        (lambda t: lib.THFloatTensor_size("t", 0), TypeError, "not str"),
        (lambda t: lib.THFloatTensor_size(t.untyped_storage(), 0), TypeError, "THFloatTensor"),
        (lambda t: lib.THFloatStorage_size(t), TypeError, "THFloatStorage"),
        (lambda t: lib.THFloatTensor_resize(t, t.storage(), None), TypeError, "THLongStorage"),
        (lambda t: lib.THTensor_resize(t, struct(ctypes.c_int)(), None), TypeError, "ArrayRef"),
    ],
)
def test_arguments_that_c_would_misread_are_refused(call, error, text):
    with pytest.raises(error, match=text):
        call(th.empty(2))


def test_c_cannot_drop_the_reference_that_python_holds():
    t, storage = th.zeros(2), th.FloatStorage([1, 2])
    lib.THFloatTensor_retain(t)
    lib.THFloatTensor_free(t)
    lib.THTensor_stealAndSetStoragePtr(t, storage)
    assert (t.tolist(), lib.thx_storage_use_count(storage)) == ([1, 2], 2)
    with pytest.raises(th.THError, match="devices must match"):
        lib.THTensor_stealAndSetStoragePtr(th.empty(2, device="meta"), storage)
    assert lib.thx_tensor_steal_storage(th.empty(2, device="meta"), storage) != 0
    with pytest.raises(TypeError, match="Python owns"):
        lib.THFloatStorage_free(storage)
    lib.THFloatTensor_free(t)
    assert lib.thx_storage_use_count(storage) == 1
    with pytest.raises(RuntimeError, match="freed"):
        lib.THFloatTensor_free(t)


def test_a_file_name_may_be_a_path(tmp_path):
    (tmp_path / "é").write_bytes(b"\1\2\3")
    storage = lib.THByteStorage_newWithMapping(tmp_path / "é", 0, 0)
    assert lib.THByteStorage_data(storage)[: lib.THByteStorage_size(storage)] == [1, 2, 3]
    lib.THByteStorage_free(storage)


def test_another_librarys_errors_are_exceptions(client):
    client.first.restype = ctypes.c_float
    t = th.empty(0)
    with pytest.raises(th.THError, match="invalid argument 1: t is empty at "):
        client.first(t)
    client.grow(t, 3)
    assert (t.shape, client.first(t)) == ((3,), 2)
    client.first.errcheck = lambda result, function, args: (result, function.__name__, len(args))
    assert client.first(t) == (2, "first", 1)


def test_our_classes_serve_as_another_librarys_types(client):
    array = np.array([1, 2, 3], "f")
    with pytest.raises(ctypes.ArgumentError, match=r"th_compat\.FloatTensor in `argtypes`"):
        client.tail(array, 2)
    client.tail.argtypes, client.tail.restype = [th.FloatTensor, ctypes.c_long], th.FloatTensor
    result = client.tail(array, 2)
    assert result.tolist() == [2, 3] and lib.thx_tensor_use_count(result) == 1
    for wrong in np.ones(3), th.ones(3, dtype=th.float64):
        with pytest.raises(TypeError, match="tail, argument 1: expected Float elements"):
            client.tail(wrong, 2)


def test_a_returned_address_arrives_whole_without_argtypes(client):
    address = lib.THFloatTensor_new()
    client.grow(address, 2)
    assert address.adopt().tolist() == [2, 2]


def test_arguments_beyond_the_registers_arrive(client):
    long, double, single = ctypes.c_long, ctypes.c_double, ctypes.c_float
    kinds = [long, double, long, single, *[long] * 5, *[double] * 7, ctypes.c_int, single]
    client.weigh.argtypes, client.weigh.restype = kinds, double
    assert client.weigh(*range(100, 118)) == sum((100 + i) * (i + 1) for i in range(18))
    client.total.restype = double
    assert client.total(100, *map(double, range(100))) == 4950


def test_structs_pass_by_value(client):
    point, triple = struct(*[ctypes.c_double] * 2), struct(*[ctypes.c_long] * 3)
    client.flip.restype, client.rotate.restype = point, triple
    assert bytes(client.flip(point(1, 2))) == bytes(point(2, 1))
    assert bytes(client.rotate(triple(1, 2, 3))) == bytes(triple(2, 3, 1))
    with pytest.raises(th.THError, match=r"Assertion `t\.a >= 0' failed"):
        client.rotate(triple(-1, 0, 0))
    client.halve.restype = mixed = struct(ctypes.c_long, ctypes.c_double)
    assert bytes(client.halve(mixed(4, 3))) == bytes(mixed(2, 1.5))
    client.widen.restype = ctypes.c_longdouble
    assert client.widen(struct(ctypes.c_float * 3)((1, 1.5, 2)), ctypes.c_longdouble(2)) == 3


def test_the_usual_ctypes_conversions_apply(client):
    class Doubled:
        from_param = staticmethod(lambda value: ctypes.c_double.from_param(2 * value))

    client.total.argtypes, client.total.restype = [ctypes.c_int, Doubled], ctypes.c_double
    assert client.total(2, 1.5, ctypes.c_double(1)) == 4
    with pytest.raises(ctypes.ArgumentError, match="argument 1"):
        client.total("2", 1)
    libc, text = th.cdll("libc.so.6"), ctypes.create_string_buffer(32)
    libc.snprintf.restype = str
    assert libc.snprintf(text, 32, b"%s %d %ls %.1f", b"a", -1, "b", ctypes.c_double(2)) == "10"
    assert text.value == b"a -1 b 2.0"
    client.first.restype = ctypes.c_char_p  # after an error there is no result to follow
    with pytest.raises(th.THError):
        client.first(th.empty(0))


def test_a_python_that_hides_its_libffi_is_served_too():
    program = "import ctypes, _ctypes, th_compat; _ctypes.__file__ = 'libc.so.6'\n"
    program += "th_compat.cdll().THFloatTensor_size(th_compat.empty(1), 3)"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert b"THError: invalid argument 2: dimension 3 out of range" in run.stderr


def test_calls_nest_through_a_callback(client):
    @ctypes.CFUNCTYPE(ctypes.c_int)
    def callback():
        try:
            return lib.THFloatTensor_size(th.empty(7), 1)
        except th.THError:
            return lib.THFloatTensor_size(th.empty(7), 0)

    with pytest.raises(th.THError, match="after 7"):
        client.call_then_fail(callback)


def test_threads_get_their_own_errors():
    wrong = []

    def work(dim):
        t = th.empty(3)
        for _ in range(500):
            try:
                wrong.append(lib.THFloatTensor_size(t, dim))
            except th.THError as error:
                if f"dimension {dim} out" not in str(error) or lib.THFloatTensor_size(t, 0) != 3:
                    wrong.append(error)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, (1, 2, 3)))
    assert not wrong


BARE = """
import ctypes, resource, th_compat
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
lib, t = ctypes.CDLL(th_compat.library_path()), th_compat.empty(2)
lib.THFloatTensor_resize1d(t, ctypes.c_long(5))
handler = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)(lambda text, _: print("handled"))
lib.THSetErrorHandler(handler, None)
print(lib.THFloatTensor_size(t, 3), tuple(t.shape), flush=True)
lib.THSetErrorHandler(None, None)
lib.THFloatTensor_size(t, 3)
"""


def test_a_bare_cdll_uses_a_handler_or_aborts():
    run = subprocess.run([sys.executable, "-c", BARE], capture_output=True, text=True, check=False)
    assert (run.stdout, run.returncode) == ("handled\n0 (5,)\n", -6)
    assert "dimension 3 out of range of 1D tensor" in run.stderr


def test_a_retain_that_was_undone_by_address_is_forgotten():
    t = th.zeros(2)
    lib.THFloatTensor_retain(t)
    lib.THFloatTensor_free(ctypes.cast(t._as_parameter_, ctypes.c_void_p).value)
    lib.THFloatTensor_free(t)
    with pytest.raises(RuntimeError, match="free"):
        t.tolist()


def test_a_list_of_sizes_cannot_be_shorter_than_its_stated_length():
    t = th.zeros(2)
    with pytest.raises(ValueError, match="size has 2 entries, but C would read 3"):
        lib.THFloatTensor_resizeNd(t, 3, [2, 3], None)
    with pytest.raises(ValueError, match="stride has 1 entries"):
        lib.THTensor_resizeNd(t, 2, [2, 3], (ctypes.c_long * 1)(1))
    assert t.shape == (2,)


def test_ctypes_numbers_of_another_width_and_blas_flags():
    t = th.zeros(1)
    lib.THFloatTensor_resize2d(t, ctypes.c_int(1), ctypes.c_size_t(2))
    lib.THFloatTensor_fill(t, ctypes.c_double(1.5))
    assert t.tolist() == [[1.5, 1.5]] and lib.THFloatTensor_size(t, ctypes.c_long(1)) == 2
    with pytest.raises(OverflowError):
        lib.THFloatTensor_size(t, ctypes.c_long(1 << 32))
    a, c = np.array([1, 2], "f"), np.zeros(1, "f")
    flag = ctypes.c_char(b"n")
    lib.THFloatBlas_gemm("t", flag, 1, 1, 2, 1, a.ctypes, 2, a.ctypes, 2, 0, c.ctypes, 1)
    assert c[0] == 5


def test_a_list_of_tensors():
    joined, part = th.empty(0), th.tensor([1.0, 2.0])
    lib.THFloatTensor_catArray(joined, [part, part], 2, 0)
    assert joined.tolist() == [1, 2, 1, 2]
    with pytest.raises(ValueError, match="tensors has 1 entries"):
        lib.THFloatTensor_catArray(joined, [part], 2, 0)
    with pytest.raises(TypeError, match="expected THFloatTensor"):
        lib.THFloatTensor_catArray(joined, [part.untyped_storage()], 1, 0)
