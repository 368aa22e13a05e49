/* th_compat._bridge.cuda._entries, which registers a Python Backend with the library. */
#include "backend.h"

static void *find_function(PyObject *backend, const char *name) {
  PyObject *address =
      PyErr_Occurred() ? NULL : PyObject_CallMethod(backend, "find_function", "s", name);
  void *function = address ? PyLong_AsVoidPtr(address) : NULL;
  Py_XDECREF(address);
  return function;
}

static PyObject *register_backend(PyObject *module, PyObject *arguments) {
  (void)module;
  thx_torch_backend given = {0};
  int device_count;
  if (!PyArg_ParseTuple(arguments, "OiO!O!", &given.backend, &device_count, &PyDict_Type,
                        &given.kernels, &PyDict_Type, &given.blocks)) {
    return NULL;
  }
#define FIND(name, parameters) \
  given.direct.name = (int(*) parameters)find_function(given.backend, #name);
  THX_DIRECT_FUNCTIONS(FIND)
#undef FIND
  if (PyErr_Occurred() || !(given.views = PyDict_New())) return NULL;
  thx_torch_backend *self = malloc(sizeof *self);
  if (!self) return Py_DECREF(given.views), PyErr_NoMemory();
  *self = given;
  Py_INCREF(self->backend), Py_INCREF(self->kernels), Py_INCREF(self->blocks);
  thx_backend table = {.struct_size = sizeof table,
                       .context = self,
                       .device_count = device_count,
                       .allocate = thx_python_allocate,
                       .release = thx_python_release,
                       .transfer = thx_direct_transfer,
                       .query = thx_direct_query,
                       .run = thx_direct_run,
                       .compute = thx_python_compute,
                       .control = thx_python_control};
  if (thx_backend_register(&table) == THX_OK) Py_RETURN_NONE;
  return PyErr_Format(PyExc_RuntimeError, "%s", thx_error_message());
}

static PyObject *detach(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  thx_python_detach();
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"register", register_backend, METH_VARARGS,
     "register(backend, device_count, kernels, blocks)"},
    {"detach", detach, METH_NOARGS, "Stop calling Python, which is about to exit."},
    {0}};

PyMODINIT_FUNC PyInit__entries(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_entries", .m_size = -1,
                                   .m_methods = functions};
  return PyModule_Create(&definition);
}
