/* Reading and making Python objects. */
#include "glue/support/objects.h"

static void *release_gil(void) { return PyEval_SaveThread(); }
static void acquire_gil(void *state) { PyEval_RestoreThread(state); }
const thx_host_lock thx_glue_gil = {release_gil, acquire_gil};

static bool is_cdata(PyObject *object) {
  PyObject *module = PyObject_GetAttrString((PyObject *)Py_TYPE(object), "__module__");
  bool found = module && PyUnicode_Check(module) &&
               PyUnicode_CompareWithASCIIString(module, "_cffi_backend") == 0;
  Py_XDECREF(module);
  PyErr_Clear();
  return found;
}

static long long read_int64(PyObject *object, PyObject *overflow_class) {
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow) PyErr_SetString(overflow_class, "an integer argument does not fit in 64 bits");
  return value;
}

long long thx_glue_int64_argument(PyObject *object) {
  if (PyLong_CheckExact(object)) return read_int64(object, PyExc_ValueError);
  if (PyBool_Check(object)) {
    PyErr_SetString(PyExc_TypeError, "expected an integer, not a bool");
    return -1;
  }
  PyObject *number = is_cdata(object) ? PyNumber_Long(object) : PyNumber_Index(object);
  if (!number) return -1;
  long long value = read_int64(number, PyExc_ValueError);
  Py_DECREF(number);
  return value;
}

static bool read_entry(PyObject *item, const char *what, int64_t *value) {
  if (!PyLong_CheckExact(item) && (PyBool_Check(item) || !PyIndex_Check(item))) {
    PyErr_Format(PyExc_TypeError, "%s must be made of integers, but holds a %R", what,
                 (PyObject *)Py_TYPE(item));
    return false;
  }
  *value = read_int64(item, PyExc_TypeError); /* the class that PyTorch raises here */
  return *value != -1 || !PyErr_Occurred();
}

/* -1 for what stands for one integer, such as a zero-dimensional array. */
static Py_ssize_t sequence_length(PyObject *object) {
  if (PyUnicode_Check(object) || PyBytes_Check(object) || !PySequence_Check(object)) return -1;
  Py_ssize_t length = PySequence_Size(object);
  if (length < 0) PyErr_Clear();
  return length;
}

bool thx_glue_read_ints(PyObject *object, const char *what, int_list *list) {
  bool is_tuple = PyTuple_CheckExact(object);
  Py_ssize_t count = is_tuple ? Py_SIZE(object) : sequence_length(object);
  if (count > THX_MAX_RANK) {
    return thx_glue_refuse("%s has %zd entries, but a tensor has at most %d dimensions", what,
                           count, (int)THX_MAX_RANK);
  }
  list->count = count < 0 ? 1 : (int)count;
  if (count < 0) return read_entry(object, what, list->values);
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = is_tuple ? PyTuple_GetItem(object, i) : PySequence_GetItem(object, i);
    if (!item) return false;
    bool read = read_entry(item, what, &list->values[i]);
    if (!is_tuple) Py_DECREF(item);
    if (!read) return false;
  }
  return true;
}

PyObject *thx_glue_int_tuple(int count, const int64_t *values) {
  /* Making a tuple can run finalizers, which may change the tensor that `values` points into. */
  int64_t copy[THX_MAX_RANK];
  if (count > THX_MAX_RANK) return PyErr_Format(PyExc_RuntimeError, "too many dimensions");
  for (int d = 0; d < count; d++) copy[d] = values[d];
  PyObject *tuple = PyTuple_New(count);
  for (int d = 0; tuple && d < count; d++) {
    PyObject *item = PyLong_FromLongLong(copy[d]);
    if (!item || PyTuple_SetItem(tuple, d, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}
