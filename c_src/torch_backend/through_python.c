/* The backend's entries as calls of Python. */
#include "backend.h"

#include <stdatomic.h>

/* Enough for the operands of a large model's training step. */
enum { MOST_VIEWS = 4096 };

static atomic_bool detached;

void thx_python_detach(void) { detached = true; }

/* ---- Entering and leaving ---- */

/* A TH error must not unwind through the interpreter, and memory may be freed while an exception
 * is on its way. So both are set aside. */
typedef struct {
  PyGILState_STATE lock;
  void *guards;
  PyObject *type, *value, *traceback;
} visit;

static thx_status enter(visit *self) {
  if (detached) return thx_error_set(THX_ERROR_INVALID, "the interpreter has shut down");
  self->lock = PyGILState_Ensure();
  self->guards = thx_guard_suspend();
  PyErr_Fetch(&self->type, &self->value, &self->traceback);
  return THX_OK;
}

static thx_status record_exception(const thx_torch_backend *self) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  PyObject *recorded = PyObject_CallMethod(self->backend, "fail", "(N)", value);
  thx_status status = recorded ? (thx_status)PyLong_AsLong(recorded) : THX_OK;
  Py_XDECREF(recorded);
  PyErr_Clear();
  return status > 0 ? status : thx_error_set(THX_ERROR_INVALID, "the backend was interrupted");
}

/* Takes over `returned`, which is NULL after an exception and NotImplemented to decline. */
static thx_status leave(visit *self, const thx_torch_backend *backend, PyObject *returned) {
  thx_status status = returned == Py_NotImplemented ? THX_ERROR_UNSUPPORTED : THX_OK;
  if (PyErr_Occurred()) status = record_exception(backend);
  Py_XDECREF(returned);
  PyErr_Restore(self->type, self->value, self->traceback);
  thx_guard_resume(self->guards);
  PyGILState_Release(self->lock);
  return status;
}

#define ENTER(name)                  \
  visit name;                        \
  thx_status refusal = enter(&name); \
  if (refusal != THX_OK) return refusal

static bool is_answer(PyObject *returned) { return returned && returned != Py_NotImplemented; }

/* ---- Operands ---- */

static PyObject *new_view(const thx_torch_backend *self, const thx_backend_operand *operand) {
  PyObject *sizes = PyTuple_New(operand->rank), *strides = PyTuple_New(operand->rank);
  for (int d = 0; sizes && strides && d < operand->rank; d++) {
    PyTuple_SetItem(sizes, d, PyLong_FromLongLong(operand->size[d]));
    PyTuple_SetItem(strides, d, PyLong_FromLongLong(operand->stride[d]));
  }
  if (PyErr_Occurred()) return Py_XDECREF(sizes), Py_XDECREF(strides), NULL;
  return PyObject_CallMethod(self->backend, "view", "iKLiNN", operand->device,
                             (unsigned long long)(uintptr_t)operand->data,
                             (long long)operand->nbytes, operand->dtype, sizes, strides);
}

/* A view owns nothing and only describes an address, so it is right whenever that address is an
 * operand again. An operand that is given twice is one tensor, which tells torch it is in place. */
static PyObject *view_of(const thx_torch_backend *self, const thx_backend_operand *operand) {
  int64_t words[3 + 2 * THX_MAX_RANK];
  int count = 3;
  words[0] = (intptr_t)operand->data, words[1] = operand->dtype, words[2] = operand->device;
  for (int d = 0; d < operand->rank; d++) {
    words[count++] = operand->size[d];
    words[count++] = operand->stride[d];
  }
  PyObject *key = PyBytes_FromStringAndSize((char *)words, count * (Py_ssize_t)sizeof *words);
  if (!key) return NULL;
  PyObject *view = Py_XNewRef(PyDict_GetItem(self->views, key));
  if (!view && (view = new_view(self, operand))) {
    /* Its memory may be freed, so tools that walk gc.get_objects() must not find it. */
    if (PyObject_GC_IsTracked(view)) PyObject_GC_UnTrack(view);
    if (PyDict_SetItem(self->views, key, view)) Py_CLEAR(view);
  }
  Py_DECREF(key);
  return view;
}

static PyObject *arguments_of(const thx_torch_backend *self, int count,
                              const thx_backend_operand *operands) {
  if (PyDict_Size(self->views) > MOST_VIEWS) PyDict_Clear(self->views);
  PyObject *arguments = PyTuple_New(count);
  for (int i = 0; arguments && i < count; i++) {
    const thx_backend_operand *operand = &operands[i];
    PyObject *argument = operand->device != THX_DEVICE_CPU ? view_of(self, operand)
                         : operand->dtype == THX_DTYPE_Double
                             ? PyFloat_FromDouble(*(double *)operand->data)
                             : PyLong_FromLongLong(*(int64_t *)operand->data);
    if (!argument || PyTuple_SetItem(arguments, i, argument)) Py_CLEAR(arguments);
  }
  return arguments;
}

static void store_number(const thx_backend_operand *to, PyObject *tensor) {
  if (to->dtype == THX_DTYPE_Double) {
    *(double *)to->data = PyFloat_AsDouble(tensor);
    return;
  }
  PyObject *integer = PyNumber_Long(tensor);
  if (integer) *(int64_t *)to->data = PyLong_AsLongLong(integer);
  Py_XDECREF(integer);
}

/* ---- Results ---- */

static void drop_owner(void *owner, void *data) {
  (void)data;
  visit call;
  if (enter(&call) == THX_OK) leave(&call, NULL, owner);
}

/* `described` is the torch tensor, which is contiguous, its address, its dtype and its sizes. */
static thx_tensor *adopt_result(PyObject *described, thx_device device) {
  static const THAllocator owned = {NULL, NULL, drop_owner};
  PyObject *owner, *sizes;
  unsigned long long address;
  int64_t size[THX_MAX_RANK];
  thx_dtype dtype;
  if (!PyArg_ParseTuple(described, "OKiO!", &owner, &address, &dtype, &PyTuple_Type, &sizes)) {
    return NULL;
  }
  int64_t rank = PyTuple_Size(sizes), nbytes = (int64_t)thx_dtype_size(dtype);
  for (int d = 0; d < rank && d < THX_MAX_RANK; d++) {
    nbytes *= size[d] = PyLong_AsLongLong(PyTuple_GetItem(sizes, d));
  }
  thx_storage *storage =
      thx_storage_wrap(dtype, device, (void *)(uintptr_t)address, nbytes, &owned, owner, 0);
  if (storage) Py_INCREF(owner);
  thx_tensor *result =
      storage ? thx_tensor_on_storage(dtype, storage, 0, (int)rank, size, NULL) : NULL;
  thx_storage_free(storage);
  if (!result) PyErr_SetString(PyExc_MemoryError, thx_error_message());
  return result;
}

/* ---- The entries ---- */

thx_status thx_python_allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  const thx_torch_backend *self = context;
  ENTER(call);
  PyObject *address =
      PyObject_CallMethod(self->backend, "allocate", "iL", device, (long long)nbytes);
  if (address) *data = PyLong_AsVoidPtr(address);
  return leave(&call, self, address);
}

void thx_python_release(void *context, thx_device device, void *data) {
  (void)device;
  const thx_torch_backend *self = context;
  visit call;
  if (enter(&call) != THX_OK) return;
  PyObject *address = PyLong_FromVoidPtr(data);
  if (!address || PyDict_DelItem(self->blocks, address)) PyErr_WriteUnraisable(self->backend);
  leave(&call, self, address);
}

thx_status thx_python_transfer(void *context, thx_device to_device, void *to,
                               thx_device from_device, const void *from, int64_t nbytes) {
  const thx_torch_backend *self = context;
  ENTER(call);
  return leave(&call, self,
               PyObject_CallMethod(self->backend, "transfer", "iKiKL", to_device,
                                   (unsigned long long)(uintptr_t)to, from_device,
                                   (unsigned long long)(uintptr_t)from, (long long)nbytes));
}

thx_status thx_python_query(void *context, thx_query query, thx_device device, int64_t *answer) {
  const thx_torch_backend *self = context;
  ENTER(call);
  PyObject *returned = PyObject_CallMethod(self->backend, "query", "ii", query, device);
  if (is_answer(returned)) *answer = (int64_t)PyLong_AsUnsignedLongLongMask(returned);
  return leave(&call, self, returned);
}

thx_status thx_python_control(void *context, thx_command command, thx_device device,
                              int64_t *value) {
  const thx_torch_backend *self = context;
  ENTER(call);
  PyObject *returned =
      PyObject_CallMethod(self->backend, "control", "iiL", command, device, (long long)*value);
  if (is_answer(returned) && returned != Py_None) {
    *value = (int64_t)PyLong_AsUnsignedLongLongMask(returned);
  }
  return leave(&call, self, returned);
}

thx_status thx_python_run(void *context, const char *name, int count,
                          const thx_backend_operand *operands) {
  const thx_torch_backend *self = context;
  ENTER(call);
  PyObject *kernel = Py_XNewRef(PyDict_GetItemString(self->kernels, name));
  if (!kernel) return leave(&call, self, Py_NewRef(Py_NotImplemented));
  bool gives_number = operands[0].device == THX_DEVICE_CPU;
  PyObject *arguments = arguments_of(self, count - gives_number, operands + gives_number);
  PyObject *returned = arguments ? PyObject_CallObject(kernel, arguments) : NULL;
  if (gives_number && is_answer(returned)) store_number(&operands[0], returned);
  Py_XDECREF(arguments);
  Py_DECREF(kernel);
  return leave(&call, self, returned);
}

thx_status thx_python_compute(void *context, const thx_backend_task *task, thx_tensor **results) {
  const thx_torch_backend *self = context;
  ENTER(call);
  PyObject *arguments = arguments_of(self, task->operand_count, task->operands), *returned = NULL;
  if (arguments) {
    returned = PyObject_CallMethod(self->backend, "compute", "Nsii(iiiLL)", arguments, task->name,
                                   task->dtype, task->device, task->dim, task->keepdim, task->flag,
                                   (long long)task->counts[0], (long long)task->counts[1]);
  }
  for (int i = 0; is_answer(returned) && i < PyList_Size(returned) && !PyErr_Occurred(); i++) {
    results[i] = adopt_result(PyList_GetItem(returned, i), task->device);
  }
  return leave(&call, self, returned);
}
