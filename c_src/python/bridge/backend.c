/* Stands between the library and a backend written in Python, which a TH error must never unwind
 * through, and which C's destructors may outlive. */
#include "python/module.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool detached;

/* For the interpreter's exit. From now on memory is kept, and work fails. */
static PyObject *detach_backend(PyObject *module, PyObject *unused) {
  detached = true;
  Py_RETURN_NONE;
}

#define CALL_PYTHON(entry, ...)                                                           \
  if (detached) return thx_error_set(THX_ERROR_INVALID, "the interpreter has shut down"); \
  const thx_backend *python = context;                                                    \
  void *guards = thx_guard_suspend();                                                     \
  thx_status status = python->entry(python->context, __VA_ARGS__);                        \
  thx_guard_resume(guards);                                                               \
  return status

static thx_status allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  CALL_PYTHON(allocate, device, nbytes, data);
}

static thx_status transfer(void *context, thx_device to_device, void *to, thx_device from_device,
                           const void *from, int64_t nbytes) {
  CALL_PYTHON(transfer, to_device, to, from_device, from, nbytes);
}

static thx_status query(void *context, thx_query what, thx_device device, int64_t *answer) {
  CALL_PYTHON(query, what, device, answer);
}

static thx_status run(void *context, const char *name, int count,
                      const thx_backend_operand *operands) {
  CALL_PYTHON(run, name, count, operands);
}

static void release(void *context, thx_device device, void *data) {
  if (detached) return;
  const thx_backend *python = context;
  void *guards = thx_guard_suspend();
  python->release(python->context, device, data);
  thx_guard_resume(guards);
}

/* Takes the address of a thx_backend whose entries, all of which must be set, are callbacks. */
static PyObject *register_backend(PyObject *module, PyObject *address) {
  const thx_backend *callbacks = PyLong_AsVoidPtr(address);
  if (!callbacks) return NULL;
  thx_backend *python = malloc(sizeof *python); /* kept for good, like the registration */
  if (!python) return PyErr_NoMemory();
  *python = *callbacks;
  thx_status status = thx_backend_register(&(thx_backend){
      sizeof(thx_backend), python, python->device_count, allocate, release, transfer, query, run});
  if (status == THX_OK) Py_RETURN_NONE;
  free(python);
  return py_fail();
}

PyMethodDef py_backend_functions[] = {
    {"register_backend", register_backend, METH_O, NULL},
    {"detach_backend", detach_backend, METH_NOARGS, NULL},
    {0},
};
