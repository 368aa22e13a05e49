"""NumPy arrays, torch tensors and tuples as arguments."""

import ctypes
import weakref

import numpy as np
import pytest

import th_compat as th

lib = th.cdll()


@pytest.fixture(params=["numpy", "torch"])
def make(request):
    convert = np.asarray if request.param == "numpy" else pytest.importorskip("torch").from_numpy
    return lambda values, dtype="f": convert(np.array(values, dtype))


def test_arrays_are_read_and_written_in_place(make):
    x, out = make([[1, 2], [3, 4]]), make([[0, 0, 0], [0, 0, 0]])
    lib.THFloatTensor_add(out[:, 1:], x.T, 10)
    assert out.tolist() == [[0, 11, 13], [0, 12, 14]]
    lib.THFloatTensor_addmm(x, 0, x, 1, x, x)
    assert x.tolist() == [[7, 10], [15, 22]]
    joined = th.empty(0)
    lib.THFloatTensor_catArray(joined, [x[0], th.ones(1), x[1]], 3, 0)
    assert joined.tolist() == [7, 10, 1, 15, 22]
    lib.THFloatTensor_fill(x, make(2))  # an array with no dimensions is a number too
    assert lib.THFloatTensor_sumall(x) == 8


def test_overlapping_arrays_are_read_before_they_are_written(make):
    x = make(range(1000))
    lib.THFloatTensor_add(x[1:], x[:-1], 0)
    assert x.tolist() == [0, *range(999)]


def test_an_array_cannot_change_its_shape(make):
    for out, text in (make([]), "`result` cannot grow"), (make([0]), "not resizable"):
        with pytest.raises(th.THError, match=text):
            lib.THFloatTensor_add(out, th.ones(3), 1)
    with pytest.raises(ValueError, match=r"argument result: .* shape \(3,\).*th_compat.empty"):
        lib.THFloatTensor_add(make([0] * 5), th.ones(3), 1)
    with pytest.raises(ValueError, match="another view"):
        lib.THFloatTensor_set(make([0, 0]), th.ones(2))


def test_a_result_keeps_its_array_alive():
    array = np.arange(4, dtype="f")
    watched, part = weakref.ref(array), lib.THFloatTensor_newNarrow(array, 0, 1, 2).adopt()
    del array
    assert watched() is not None and part.tolist() == [1, 2]
    del part
    assert watched() is None
    assert lib.thx_tensor_sizes(np.zeros((2, 3)))[:2] == [2, 3]


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda x: lib.THDoubleTensor_data(x), "self: expected Double elements, not Float"),
        (lambda x: lib.THFloatTensor_free(x), "takes a th_compat tensor"),
        (lambda x: lib.THFloatStorage_size(x), "takes a th_compat storage"),
        (lambda x: lib.THFloatStorage_newWithData(x, 4), "cannot be checked"),
        (lambda x: lib.THLongStorage_newWithData([1], 1), "C keeps"),
        (lambda x: lib.THFree(x), "cannot be checked"),
        (lambda x: lib.THDoubleBlas_scal(1, 2, x, 1), "of type double, not float"),
        (lambda x: lib.THFloatBlas_scal(2, 2, x[::2], 1), "adjacent"),
    ],
)
def test_arrays_that_c_would_misuse_are_refused(make, call, text):
    x = make([1, 2, 3, 4])
    with pytest.raises(TypeError, match=text):
        call(x)
    assert x.tolist() == [1, 2, 3, 4]


def test_arrays_that_a_tensor_cannot_stand_for():
    fixed = np.ones(2, "f")
    fixed.flags.writeable = False
    assert lib.THFloatTensor_sumall(fixed) == 2
    with pytest.raises(th.THError, match="read-only"):
        lib.THFloatTensor_zero(fixed)
    with pytest.raises(TypeError, match="read-only"):
        lib.THFloatVector_fill(fixed, 0, 2)
    with pytest.raises(TypeError, match="mask"):
        lib.THFloatTensor_sumall(np.ma.array(fixed, mask=[0, 1]))
    with pytest.raises(ValueError, match=r"THFloatTensor_sumall, argument a: .*negative"):
        lib.THFloatTensor_sumall(fixed[::-1])


def test_a_tensor_that_requires_a_gradient_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(BufferError, match=r"argument self: .*detach"):
        lib.THFloatTensor_zero(torch.ones(2, requires_grad=True))


def test_arrays_serve_as_pointers_to_elements(make):
    x, y = make([1, 2, 3]), th.zeros(3)
    lib.THFloatVector_adds(y, x, 1, 3)
    assert y.tolist() == [2, 3, 4] and lib.THFloatBlas_dot(2, x, 2, y, 1) == 11
    lib.THFloatTensor_resizeNd(y, 2, make([1, 2], "l"), None)
    assert y.shape == (1, 2)


# The shortest arrays that each call allows, where None stands in its arguments.
@pytest.mark.parametrize(
    ("name", "arguments", "lengths"),
    [
        ("Vector_cadd", (None, None, None, 1, 3), [3, 3, 3]),
        ("Blas_axpy", (3, 1, None, 0, None, 2), [1, 5]),
        ("Blas_gemv", ("n", 2, 3, 1, None, 4, None, 1, 0, None, 2), [10, 3, 3]),
        ("Blas_gemv", ("t", 2, 3, 1, None, 4, None, 1, 0, None, 2), [10, 2, 5]),
        ("Blas_ger", (2, 3, 1, None, 1, None, 1, None, 2), [2, 3, 6]),
        ("Blas_gemm", ("N", "t", 2, 3, 4, 1, None, 5, None, 6, 0, None, 3), [17, 21, 8]),
        ("Blas_gemm", ("t", "n", 2, 3, 4, 1, None, 5, None, 6, 0, None, 3), [9, 16, 8]),
        ("Blas_gemm", ("n", "n", 2, 3, 0, 1, None, 5, None, 6, 0, None, 2), [0, 0, 6]),
    ],
)
def test_an_array_must_hold_all_that_c_will_use(name, arguments, lengths):
    def call(counts):
        arrays = (np.ones(count, "f") for count in counts)
        lib[f"THFloat{name}"](*(next(arrays) if each is None else each for each in arguments))

    call(lengths)
    for short in np.flatnonzero(lengths):
        with pytest.raises(ValueError, match=f"C would read {lengths[short]}$"):
            call([count - (at == short) for at, count in enumerate(lengths)])


def test_each_array_is_held_to_its_own_length():
    assert lib.THSize_isSameSizeAs([2, 3], 2, [2], 1) == 0
    with pytest.raises(ValueError, match="sizeB has 1 entries"):
        lib.THSize_isSameSizeAs([2], 1, [2], 2)
    with pytest.raises(ValueError, match="error_buffer has 4 entries"):
        lib.THLongStorage_inferSize2(None, [2], 1, [3], 1, ctypes.create_string_buffer(4), 99)


def test_a_tuple_serves_as_a_list_of_sizes():
    t = th.empty(0)
    lib.THFloatTensor_ones(t, (2, 3))
    assert t.tolist() == [[1] * 3] * 2 and lib.THFloatTensor_isSize(t, t.shape)
    assert lib.THFloatTensor_newWithSize([2, 3], [1, 2]).adopt().stride() == (1, 2)
    with pytest.raises(TypeError, match="argument size"):
        lib.THFloatTensor_ones(t, (2.5,))
    with pytest.raises(ctypes.ArgumentError, match=r"THLongStorage\* self.* got list"):
        lib.THLongStorage_fill([1], 0)


def test_autograd_refuses_a_saved_tensor_that_a_call_overwrote():
    torch = pytest.importorskip("torch")
    result = torch.zeros(3, requires_grad=True).exp()
    assert lib.THFloatTensor_sumall(result.detach()) == 3
    result.sum().backward(retain_graph=True)
    lib.THFloatBlas_scal(1, 2, result.detach(), 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()
