/* StorageBase: a reference to a C storage. */
#include "python/arguments.h"

#include <structmember.h>

PyObject *py_new_storage(PyObject *type, thx_storage *storage) {
  if (!storage) return py_fail();
  bool is_subclass = PyType_Check(type) && PyType_IsSubtype((PyTypeObject *)type, py_storage_type);
  py_storage *self = is_subclass ? (py_storage *)PyType_GenericAlloc((PyTypeObject *)type, 0)
                                 : py_raise(PyExc_TypeError, "expected a class of storages");
  if (!self) return thx_storage_free(storage), NULL;
  self->storage = storage;
  return (PyObject *)self;
}

static void dealloc(py_storage *self) {
  PyTypeObject *type = Py_TYPE((PyObject *)self);
  if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
  thx_storage_free(self->storage);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

static PyObject *new_storage(PyObject *module, PY_PARAMETERS) {
  PY_READ("new_storage", "otvi", 4, 4, "type", "dtype", "device", "nbytes");
  return py_new_storage(
      a.object[0], thx_storage_new((thx_dtype)a.number[1], (thx_device)a.number[2], a.number[3]));
}

static PyObject *adopt_storage(PyObject *module, PY_PARAMETERS) {
  PY_READ("adopt_storage", "oi", 2, 2, "type", "address");
  return py_new_storage(a.object[0], (thx_storage *)(intptr_t)a.number[1]);
}

/* An empty tensor that has no storage is given one. */
static thx_storage *storage_of_tensor(thx_tensor *tensor) {
  if (tensor->storage) return tensor->storage;
  if (thx_tensor_numel(tensor) > 0) {
    return py_raise(PyExc_RuntimeError, "the tensor has no storage: it was released");
  }
  thx_storage *storage = thx_storage_new(thx_tensor_dtype(tensor), thx_tensor_device(tensor), 0);
  if (storage && thx_tensor_steal_storage(tensor, storage)) return thx_storage_free(storage), NULL;
  return storage;
}

/* An object of class `type` for the storage of a tensor, or of another storage object. */
static PyObject *storage_of(PyObject *module, PY_PARAMETERS) {
  PY_READ("storage_of", "oo", 2, 2, "type", "holder");
  thx_storage *storage;
  if (PyObject_TypeCheck(a.object[1], py_storage_type)) {
    storage = ((py_storage *)a.object[1])->storage;
  } else {
    thx_tensor *tensor = py_tensor_of(a.object[1], "tensor");
    storage = tensor ? storage_of_tensor(tensor) : NULL;
  }
  thx_storage_retain(storage);
  return py_new_storage(a.object[0], storage);
}

/* A tensor on the storage, which it must fit. */
static PyObject *view(py_storage *self, PY_PARAMETERS) {
  PY_READ("_view", "till", 3, 4, "dtype", "offset", "size", "stride");
  if (a.object[3] && a.list[0].count != a.list[1].count) {
    return py_raise(PyExc_ValueError, "there must be as many strides as sizes");
  }
  return py_new_tensor(thx_tensor_on_storage((thx_dtype)a.number[0], self->storage, a.number[1],
                                             PY_LIST(0), a.object[3] ? a.list[1].values : NULL));
}

static PyObject *resize_bytes(py_storage *self, PY_PARAMETERS) {
  PY_READ("_resize_bytes", "i", 1, 1, "nbytes");
  return thx_storage_resize(self->storage, a.number[0]) ? py_fail() : Py_NewRef(Py_None);
}

#define QUERY(name, answer) \
  static PyObject *name(py_storage *self, void *unused) { return answer; }
QUERY(nbytes, PyLong_FromLongLong(thx_storage_nbytes(self->storage)))
QUERY(data_ptr, PyLong_FromVoidPtr(thx_storage_data(self->storage)))
QUERY(resizable, PyBool_FromLong(thx_storage_is_resizable(self->storage)))
QUERY(is_read_only, PyBool_FromLong(thx_storage_is_read_only(self->storage)))
QUERY(dtype_code, PyLong_FromLong(thx_storage_dtype(self->storage)))
QUERY(device_code, PyLong_FromLong(thx_storage_device(self->storage)))
QUERY(address, PyLong_FromVoidPtr(self->storage))

static PyMethodDef methods[] = {
    PY_NO_ARGUMENTS("nbytes", nbytes, "Return the size in bytes."),
    PY_NO_ARGUMENTS(
        "data_ptr", data_ptr,
        "Return the memory's address, which is 0 on meta and changes when the storage grows."),
    PY_NO_ARGUMENTS("resizable", resizable,
                    "Say whether the storage can be resized. Borrowed memory cannot."),
    PY_ENTRY("_view", view, ""),
    PY_ENTRY("_resize_bytes", resize_bytes, ""),
    {0},
};

PyMethodDef py_storage_functions[] = {
    PY_ENTRY("new_storage", new_storage, ""),
    PY_ENTRY("adopt_storage", adopt_storage, ""),
    PY_ENTRY("storage_of", storage_of, ""),
    {0},
};

static PyGetSetDef attributes[] = {
    {"_is_read_only", (getter)is_read_only, NULL, NULL, NULL},
    {"_dtype_code", (getter)dtype_code, NULL, NULL, NULL},
    {"_device_code", (getter)device_code, NULL, NULL, NULL},
    {"_address", (getter)address, NULL, NULL, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(py_storage, weak_references), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {Py_tp_getset, attributes},
    {Py_tp_members, members},
    {0},
};

PyType_Spec py_storage_spec = {"th_compat._native.StorageBase", sizeof(py_storage), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
