/* A function that picks what to call by the types of its arguments, and remembers each choice.
 *
 * So a call that no change applies to reaches torch without running any Python. */
#include "python/old/old.h"

#include <structmember.h>

enum { MOST_PLANS = 256, LONGEST_TUPLE = 8 };

typedef struct {
  PyObject_HEAD PyObject *plans; /* by signature */
  PyObject *only_plan;           /* if it holds for every signature */
  char binds;                    /* to an instance, as a function written in Python does */
} gate_object;

static PyTypeObject *tensor_class;
static PyObject *dtype_member, *method_class, *plan_name;
static descrgetfunc get_dtype;

/* A tensor's dtype, the signature of a short tuple, or else a class. */
static PyObject *describe(PyObject *value, bool opens_tuples) {
  PyTypeObject *type = Py_TYPE(value);
  if (type == &PyTuple_Type && opens_tuples && PyTuple_Size(value) <= LONGEST_TUPLE) {
    Py_ssize_t count = PyTuple_Size(value);
    PyObject *items = PyTuple_New(count);
    for (Py_ssize_t i = 0; items && i < count; i++) {
      PyObject *item = describe(PyTuple_GetItem(value, i), false);
      item ? (void)PyTuple_SetItem(items, i, item) : (Py_DECREF(items), (void)(items = NULL));
    }
    return items;
  }
  if (Py_TYPE((PyObject *)type) == &PyType_Type) return Py_NewRef((PyObject *)type);
  if (tensor_class && PyType_IsSubtype(type, tensor_class))
    return get_dtype(dtype_member, value, (PyObject *)type);
  /* Another metaclass may have any idea of equality. */
  while (Py_TYPE((PyObject *)type) != &PyType_Type) type = PyType_GetSlot(type, Py_tp_base);
  return Py_NewRef((PyObject *)type);
}

/* The descriptions of the arguments. That of a keyword follows its name. */
static PyObject *signature_of(PyObject *arguments, PyObject *keywords) {
  Py_ssize_t count = PyTuple_Size(arguments), named = keywords ? PyDict_Size(keywords) : 0;
  PyObject *signature = PyTuple_New(count + 2 * named), *name, *value;
  for (Py_ssize_t i = 0, cursor = 0; signature && i < count + 2 * named; i++) {
    if (i < count) {
      value = PyTuple_GetItem(arguments, i);
    } else {
      if (!PyDict_Next(keywords, &cursor, &name, &value)) name = value = Py_None;
      PyTuple_SetItem(signature, i++, Py_NewRef(name));
    }
    PyObject *item = describe(value, true);
    if (!item || PyTuple_SetItem(signature, i, item)) Py_CLEAR(signature);
  }
  return signature;
}

static PyObject *plan_for(gate_object *self, PyObject *signature) {
  if (!self->plans && !(self->plans = PyDict_New())) return NULL;
  PyObject *plan = PyDict_GetItemWithError(self->plans, signature);
  if (plan || PyErr_Occurred()) return Py_XNewRef(plan);
  plan = PyObject_CallMethodObjArgs((PyObject *)self, plan_name, signature, NULL);
  if (PyDict_Size(self->plans) >= MOST_PLANS) PyDict_Clear(self->plans);
  if (plan && PyDict_SetItem(self->plans, signature, plan)) Py_CLEAR(plan);
  return plan;
}

static PyObject *call(gate_object *self, PyObject *arguments, PyObject *keywords) {
  PyObject *plan = Py_XNewRef(self->only_plan);
  if (!plan) {
    PyObject *signature = signature_of(arguments, keywords);
    plan = signature ? plan_for(self, signature) : NULL;
    Py_XDECREF(signature);
  }
  PyObject *result = plan ? PyObject_Call(plan, arguments, keywords) : NULL;
  Py_XDECREF(plan);
  return result;
}

static PyObject *bind(gate_object *self, PyObject *object, PyObject *type) {
  if (!self->binds || !object || object == Py_None) return Py_NewRef((PyObject *)self);
  return PyObject_CallFunctionObjArgs(method_class, self, object, NULL);
}

static void dealloc(gate_object *self) {
  PyTypeObject *type = Py_TYPE((PyObject *)self);
  Py_XDECREF(self->plans), Py_XDECREF(self->only_plan);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF((PyObject *)type);
}

static PyObject *know_tensors(PyObject *module, PyObject *base) {
  if (!(dtype_member = PyObject_GetAttrString(base, "dtype"))) return NULL;
  get_dtype = (descrgetfunc)PyType_GetSlot(Py_TYPE(dtype_member), Py_tp_descr_get);
  tensor_class = (PyTypeObject *)Py_NewRef(base);
  Py_RETURN_NONE;
}

bool py_add_gate(PyObject *module) {
  static PyMethodDef functions[] = {{"know_tensors", know_tensors, METH_O, NULL}, {0}};
  static PyMemberDef members[] = {
      {"_only_plan", T_OBJECT, offsetof(gate_object, only_plan), 0, NULL},
      {"_binds", T_BOOL, offsetof(gate_object, binds), 0, NULL},
      {0},
  };
  static PyType_Slot slots[] = {{Py_tp_call, call},
                                {Py_tp_descr_get, bind},
                                {Py_tp_dealloc, dealloc},
                                {Py_tp_members, members},
                                {0}};
  static PyType_Spec spec = {"th_compat._native.Gate", sizeof(gate_object), 0, Py_TPFLAGS_BASETYPE,
                             slots};
  PyObject *types = PyImport_ImportModule("types");
  method_class = types ? PyObject_GetAttrString(types, "MethodType") : NULL;
  Py_XDECREF(types);
  PyObject *type = method_class ? PyType_FromSpec(&spec) : NULL;
  return type && (plan_name = PyUnicode_InternFromString("_plan")) &&
         !PyModule_AddType(module, (PyTypeObject *)type) &&
         !PyModule_AddFunctions(module, functions);
}
