/* The untyped functions as Python calls them: a TH error becomes a THError exception. */
#include "glue/support/objects.h"

typedef struct {
  THTensor *self;
  THStorage *storage;
  ptrdiff_t offset;
  int rank;
  THIntArrayRef size, stride;
} arguments;

static void run_guarded(void (*body)(void *), arguments *given) {
  if (thx_pcall(body, given) == THX_OK) return;
  /* A call through ffi.addressof arrives without the GIL. */
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *message = PyUnicode_FromFormat("%s", thx_error_message());
  PyObject *module = message ? PyImport_ImportModule("th_compat._lib") : NULL;
  PyObject *error_class = module ? PyObject_GetAttrString(module, "THError") : NULL;
  if (error_class) PyErr_SetObject(error_class, message);
  Py_XDECREF(error_class);
  Py_XDECREF(module);
  Py_XDECREF(message);
  PyGILState_Release(gil);
}

static void set_storage(void *context) {
  arguments *given = context;
  THTensor_setStorage(given->self, given->storage, given->offset, given->size, given->stride);
}

void thx_glue_setStorage(THTensor *self, THStorage *storage, ptrdiff_t offset, THIntArrayRef size,
                         THIntArrayRef stride) {
  run_guarded(set_storage, &(arguments){self, storage, offset, 0, size, stride});
}

static void resize(void *context) {
  arguments *given = context;
  THTensor_resize(given->self, given->size, given->stride);
}

void thx_glue_resizeArrays(THTensor *self, THIntArrayRef size, THIntArrayRef stride) {
  run_guarded(resize, &(arguments){.self = self, .size = size, .stride = stride});
}

static void resize_nd(void *context) {
  arguments *given = context;
  THTensor_resizeNd(given->self, given->rank, given->size.data, given->stride.data);
}

void thx_glue_resizeNd(THTensor *self, int rank, const int64_t *size, const int64_t *stride) {
  run_guarded(resize_nd,
              &(arguments){.self = self, .rank = rank, .size.data = size, .stride.data = stride});
}

static void steal(void *context) {
  arguments *given = context;
  THTensor_stealAndSetStoragePtr(given->self, given->storage);
}

void thx_glue_stealAndSetStoragePtr(THTensor *self, THStorage *storage) {
  run_guarded(steal, &(arguments){.self = self, .storage = storage});
}
