/* tensor[key], for integers, slices, None and an ellipsis. */
#include "python/arguments.h"

static thx_tensor *take_slice(const thx_tensor *self, int dim, PyObject *slice) {
  Py_ssize_t start, end, step;
  if (PySlice_Unpack(slice, &start, &end, &step) < 0) return NULL;
  if (step > 0) return thx_tensor_slice(self, dim, start, end, step);
  PyErr_SetString(PyExc_ValueError, "step must be greater than zero");
  return NULL;
}

/* `place` is the item's position in the key, which PyTorch's message calls its dimension. */
static thx_tensor *take_entry(const thx_tensor *self, int dim, Py_ssize_t place, PyObject *item) {
  PyObject *number = PyLong_CheckExact(item)
                         ? Py_NewRef(item)
                         : PyObject_CallFunctionObjArgs(py_hooks.position, item, NULL);
  if (!number) return NULL;
  int overflow;
  long long index = PyLong_AsLongLongAndOverflow(number, &overflow);
  thx_tensor *entry = overflow ? NULL : thx_tensor_select(self, dim, index);
  if (!entry && (overflow || thx_error_status() == THX_ERROR_INDEX) &&
      dim < thx_tensor_rank(self)) {
    PyErr_Format(PyExc_IndexError, "index %S is out of bounds for dimension %zd with size %lld",
                 number, place, (long long)thx_tensor_sizes(self)[dim]);
  } else if (overflow) {
    PyErr_SetString(PyExc_IndexError, "the index does not fit in 64 bits");
  }
  Py_DECREF(number);
  return entry;
}

static thx_tensor *take(const thx_tensor *self, PyObject *key) {
  bool is_tuple = PyTuple_Check(key);
  Py_ssize_t count = is_tuple ? PyTuple_Size(key) : 1, skipped = thx_tensor_rank(self);
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = is_tuple ? PyTuple_GetItem(key, i) : key;
    skipped -= item != Py_None && item != Py_Ellipsis;
  }
  if (skipped < 0) {
    PyErr_Format(PyExc_IndexError, "too many indices for tensor of dimension %d",
                 thx_tensor_rank(self));
    return NULL;
  }
  thx_tensor *view = NULL;
  int dim = 0;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = is_tuple ? PyTuple_GetItem(key, i) : key;
    if (item == Py_Ellipsis) {
      dim += (int)skipped;
      skipped = 0;
      continue;
    }
    const thx_tensor *from = view ? view : self;
    thx_tensor *next = item == Py_None       ? thx_tensor_unsqueeze(from, dim++)
                       : PySlice_Check(item) ? take_slice(from, dim++, item)
                                             : take_entry(from, dim, i, item);
    thx_tensor_free(view);
    if (!(view = next)) return NULL;
  }
  return view ? view : thx_tensor_alias(self);
}

PyObject *py_tensor_subscript(py_tensor *self, PyObject *key) {
  if (self->names) return py_call_named(self, "__getitem__", &key, 1, NULL);
  thx_tensor *tensor = py_live(self);
  if (!tensor) return NULL;
  thx_tensor_retain(tensor); /* reading the key can run any code */
  thx_tensor *view = take(tensor, key);
  thx_tensor_free(tensor);
  return py_new_tensor(view);
}
