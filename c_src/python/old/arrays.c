/* Lets a rule take over where an operation of NumPy's fails in the program, or is given a list as
 * its index. Everything else reaches NumPy without running any Python. */
#include <string.h>

#include "python/old/slots.h"

enum { FLOAT, INT, TRUTH, COMPARE, GET, SET, NEW, KINDS, MOST_CLASSES = 16 };

static PyObject *handlers[KINDS];
static void *todays[KINDS];
static struct {
  PyTypeObject *type;
  newfunc today;
} classes[MOST_CLASSES];

static PyObject *to_float(PyObject *array) {
  PyObject *result = ((unaryfunc)todays[FLOAT])(array);
  return result ? result : py_recover(handlers[FLOAT], "(O)", array);
}

static PyObject *to_int(PyObject *array) {
  PyObject *result = ((unaryfunc)todays[INT])(array);
  return result ? result : py_recover(handlers[INT], "(O)", array);
}

static int truth(PyObject *array) {
  int answer = ((inquiry)todays[TRUTH])(array);
  PyObject *result = answer < 0 ? py_recover(handlers[TRUTH], "(O)", array) : NULL;
  if (result) answer = result == Py_True, Py_DECREF(result);
  return answer;
}

static PyObject *compare(PyObject *array, PyObject *other, int how) {
  PyObject *result = ((richcmpfunc)todays[COMPARE])(array, other, how);
  if (result || (how != Py_EQ && how != Py_NE)) return result;
  return py_recover(handlers[COMPARE], "(OOO)", array, other, how == Py_EQ ? Py_True : Py_False);
}

static bool is_nested_list(PyObject *key) {
  const Py_ssize_t most_dimensions = 32;
  if (!PyList_Check(key) || PyList_Size(key) > most_dimensions) return false;
  for (Py_ssize_t i = 0; i < PyList_Size(key); i++)
    if (!PyLong_Check(PyList_GetItem(key, i))) return true;
  return false;
}

static PyObject *old_key(PyObject *key) {
  bool is_asked = handlers[GET] && is_nested_list(key) && py_caller_is_program();
  return is_asked ? PyObject_CallFunctionObjArgs(handlers[GET], key, NULL) : Py_NewRef(key);
}

static PyObject *get_item(PyObject *array, PyObject *key) {
  if (!(key = old_key(key))) return NULL;
  PyObject *result = ((binaryfunc)todays[GET])(array, key);
  Py_DECREF(key);
  return result;
}

static int set_item(PyObject *array, PyObject *key, PyObject *value) {
  if (!(key = old_key(key))) return -1;
  int status = ((objobjargproc)todays[SET])(array, key, value);
  PyObject *result = status && value ? py_recover(handlers[SET], "(OOO)", array, key, value) : NULL;
  if (result) status = 0, Py_DECREF(result);
  Py_DECREF(key);
  return status;
}

static PyObject *new_scalar(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  for (int i = 0; i < MOST_CLASSES && classes[i].type; i++) {
    if (!PyType_IsSubtype(type, classes[i].type)) continue;
    PyObject *result = classes[i].today(type, arguments, keywords);
    return result || keywords ? result : py_recover(handlers[NEW], "(OO)", type, arguments);
  }
  return PyErr_Format(PyExc_TypeError, "cannot create %R", type);
}

static const struct {
  const char *name;
  slot_place place;
  void *function;
} rows[KINDS] = {
    [FLOAT] = {"float", {Py_nb_float, IN_NUMBER, 18}, to_float},
    [INT] = {"int", {Py_nb_int, IN_NUMBER, 16}, to_int},
    [TRUTH] = {"truth", {Py_nb_bool, IN_NUMBER, 9}, truth},
    [COMPARE] = {"compare", {Py_tp_richcompare, IN_TYPE, 25}, compare},
    [GET] = {"index", {Py_mp_subscript, IN_MAPPING, 1}, get_item},
    [SET] = {"assign", {Py_mp_ass_subscript, IN_MAPPING, 2}, set_item},
    [NEW] = {"new", {Py_tp_new, IN_TYPE, 39}, new_scalar},
};

static bool adopt(PyTypeObject *type, int kind) {
  if (kind != NEW)
    return todays[kind] ||
           (todays[kind] = replace_slot(type, rows[kind].place, rows[kind].function));
  for (int i = 0; i < MOST_CLASSES; i++) {
    if (classes[i].type) continue;
    classes[i].today = (newfunc)replace_slot(type, rows[NEW].place, new_scalar);
    return classes[i].today && (classes[i].type = type);
  }
  return PyErr_Format(PyExc_ValueError, "too many classes");
}

/* take_over(class, operation, handler) */
static PyObject *take_over(PyObject *module, PyObject *arguments) {
  PyTypeObject *type;
  const char *name;
  PyObject *handler;
  if (!PyArg_ParseTuple(arguments, "O!sO", &PyType_Type, &type, &name, &handler)) return NULL;
  for (int kind = 0; kind < KINDS; kind++) {
    if (strcmp(name, rows[kind].name)) continue;
    if (!adopt(type, kind) || (kind == GET && !adopt(type, SET))) return NULL;
    handlers[kind] = Py_NewRef(handler);
    Py_RETURN_NONE;
  }
  return PyErr_Format(PyExc_ValueError, "there is no operation %s", name);
}

bool py_add_arrays(PyObject *module) {
  static PyMethodDef functions[] = {{"take_over", take_over, METH_VARARGS, NULL}, {0}};
  return !PyModule_AddFunctions(module, functions);
}
