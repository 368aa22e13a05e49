/* The functions that make tensors whose elements are unset. */
#include "python/arguments.h"

#define DTYPE_AND_DEVICE(first) (thx_dtype) a.number[first], (thx_device)a.number[first + 1]

static PyObject *empty(PyObject *module, PY_PARAMETERS) {
  PY_READ("empty", "*tvfooo", 1, 1, "size", "dtype", "device", "memory_format", "layout",
          "pin_memory", "names");
  if (a.object[4] || a.object[5] || a.object[6]) {
    return py_forward(py_hooks.empty_with_options, NULL, NULL, PY_ARGUMENTS);
  }
  return py_new_tensor(thx_tensor_empty(DTYPE_AND_DEVICE(1), PY_LIST(0), (thx_format)a.number[3]));
}

static PyObject *empty_strided(PyObject *module, PY_PARAMETERS) {
  PY_READ("empty_strided", "lltvoo", 2, 2, "size", "stride", "dtype", "device", "layout",
          "pin_memory");
  if (a.object[4] || a.object[5]) {
    return py_forward(py_hooks.empty_strided_with_options, NULL, NULL, PY_ARGUMENTS);
  }
  if (a.list[0].count != a.list[1].count) {
    return PyErr_Format(PyExc_RuntimeError,
                        "dimensionality of sizes (%d) must match dimensionality of strides (%d)",
                        a.list[0].count, a.list[1].count);
  }
  return py_new_tensor(thx_tensor_empty_strided(DTYPE_AND_DEVICE(2), PY_LIST(0), a.list[1].values));
}

static PyObject *empty_like(PyObject *module, PY_PARAMETERS) {
  PY_READ("empty_like", "otvf", 4, 4, "input", "dtype", "device", "memory_format");
  thx_tensor *input = py_tensor_of(a.object[0], "input");
  if (!input) return NULL;
  return py_new_tensor(thx_tensor_empty_like(input, DTYPE_AND_DEVICE(1), (thx_format)a.number[3]));
}

PyMethodDef py_factory_functions[] = {
    PY_ENTRY("empty", empty,
             "(size, *more, dtype=None, layout=None, device=None, pin_memory=False, "
             "memory_format=None, names=None)" PY_THEN
             "Return a tensor whose elements are unset. On meta it has no data at all."),
    PY_ENTRY("empty_strided", empty_strided,
             "(size, stride, *, dtype=None, layout=None, device=None, pin_memory=False)" PY_THEN
             "Return an unset tensor with the given strides, on a storage that just fits."),
    PY_ENTRY("empty_like", empty_like, ""),
    {0},
};
