/* Calls today's function first, and runs a rule's Python only if that has failed. */
#include "python/old/old.h"

PyObject *py_recover(PyObject *handler, const char *format, ...) {
  PyObject *type, *error, *trace, *result = Py_NewRef(Py_NotImplemented);
  PyErr_Fetch(&type, &error, &trace);
  if (handler && PyErr_GivenExceptionMatches(type, PyExc_Exception) && py_caller_is_program()) {
    PyErr_NormalizeException(&type, &error, &trace);
    va_list values;
    va_start(values, format);
    PyObject *operands = Py_VaBuildValue(format, values);
    va_end(values);
    Py_DECREF(result);
    result = operands ? PyObject_CallFunctionObjArgs(handler, error, operands, NULL) : NULL;
    Py_XDECREF(operands);
  }
  if (result == Py_NotImplemented)
    return Py_DECREF(result), PyErr_Restore(type, error, trace), NULL;
  Py_XDECREF(type), Py_XDECREF(error), Py_XDECREF(trace);
  return result;
}

/* retry(handler, function, *arguments, **keywords). The handler's operands are the last three. */
static PyObject *retry(PyObject *module, PyObject *given, PyObject *keywords) {
  PyObject *handler = PyTuple_GetItem(given, 0), *function = PyTuple_GetItem(given, 1);
  PyObject *arguments = function ? PyTuple_GetSlice(given, 2, PY_SSIZE_T_MAX) : NULL;
  if (!arguments) return NULL;
  PyObject *result = PyObject_Call(function, arguments, keywords);
  if (!result && keywords) result = py_recover(handler, "(OOO)", function, arguments, keywords);
  if (!result && !keywords) result = py_recover(handler, "(OO{})", function, arguments);
  Py_DECREF(arguments);
  return result;
}

bool py_add_retry(PyObject *module) {
  static PyMethodDef functions[] = {
      {"retry", (PyCFunction)(void (*)(void))retry, METH_VARARGS | METH_KEYWORDS, NULL}, {0}};
  return !PyModule_AddFunctions(module, functions);
}
