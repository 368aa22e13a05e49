/* What the files of the Python module th_compat._native share. All of it needs the GIL.
 *
 * A function that fails either raises a Python exception or leaves the core's error set.
 * py_fail turns the second into the first. */
#ifndef THX_PYTHON_MODULE_H
#define THX_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "core/storage.h"

typedef struct {
  PyObject_HEAD thx_tensor *tensor; /* NULL if it has been freed, or is sparse */
  PyObject *names;                  /* NULL if no dimension has a name */
  PyObject *weak_references;
  thx_tensor *remains; /* what is left of a freed tensor */
} py_tensor;

typedef struct {
  PyObject_HEAD thx_storage *storage;
  PyObject *weak_references;
} py_storage;

/* What the Python side hands over with register(). */
#define PY_HOOKS(X)                                                                       \
  X(Tensor)                                                                               \
  X(UntypedStorage)                                                                       \
  X(Size)                                                                                 \
  X(Refusal) X(error_classes) X(call_named) X(position) X(dtype_codes) X(dtype_code)      \
      X(device_codes) X(device_code) X(format_codes) X(format_code) X(empty_with_options) \
          X(empty_strided_with_options) X(view_copies) X(Offer)
/* Names that frequent calls use. */
#define PY_NAMES(X)  \
  X(data_ptr)        \
  X(nbytes)          \
  X(untyped_storage) \
  X(is_neg) X(storage_offset) X(grow) X(write_back) X(note_write) X(out) X(__array_struct__)
#define PY_FIELD(name) PyObject *name;
extern struct py_hooks { PY_HOOKS(PY_FIELD) } py_hooks;
extern struct py_names { PY_NAMES(PY_FIELD) } py_names;
extern PyTypeObject *py_tensor_type, *py_storage_type;

/* Lets long work drop the GIL. */
extern const thx_host_lock py_gil;

/* Raises the core's error, unless an exception is set already. Returns NULL. */
void *py_fail(void);
void *py_raise(PyObject *error_class, const char *message);
/* For Python code that C has called: moves the exception out of the way, and fails in the core's
 * manner. py_take_error raises the exception again once C has returned. */
thx_status py_hold_error(void);
bool py_take_error(bool c_failed);

/* ---- Tensors and storages ---- */

/* Both take over a reference. NULL raises. */
PyObject *py_new_tensor(thx_tensor *tensor);
PyObject *py_new_storage(PyObject *type, thx_storage *storage);

static inline bool py_is_tensor(PyObject *object) {
  return Py_IS_TYPE(object, (PyTypeObject *)py_hooks.Tensor) ||
         PyObject_TypeCheck(object, py_tensor_type);
}

/* The C tensor of an argument, or NULL after raising. Reading other arguments can run Python code,
 * which may free the tensor, so ask last. */
thx_tensor *py_tensor_of(PyObject *object, const char *role);
static inline thx_tensor *py_live(py_tensor *self) {
  return THX_LIKELY(self->tensor) ? self->tensor : py_tensor_of((PyObject *)self, "self");
}

/* ---- Arguments ---- */

#define PY_PARAMETERS PyObject *const *given, Py_ssize_t given_count, PyObject *keywords
#define PY_ARGUMENTS given, given_count, keywords

enum { PY_MAX_PARAMETERS = 8 };

/* `kinds` has a letter for each parameter:
 *   o any object    i an integer    l a list of integers    * such a list, or separate integers
 *   t a dtype       v a device      f a memory format
 * The first `required` must be given, and only the first `positional` may be given by position. */
typedef struct {
  const char *function, *kinds;
  int required, positional;
  const char *names[PY_MAX_PARAMETERS];
  PyObject *interned[PY_MAX_PARAMETERS];
} py_signature;

typedef struct {
  int count;
  int64_t values[THX_MAX_RANK];
} py_list;

typedef struct {
  PyObject *object[PY_MAX_PARAMETERS]; /* NULL for an optional one that is absent or None */
  int64_t number[PY_MAX_PARAMETERS];   /* 0 if absent, or float32, or the cpu */
  py_list list[2];                     /* in their order; empty if absent */
} py_arguments;

bool py_read_arguments(py_signature *signature, PY_PARAMETERS, py_arguments *read);
bool py_read_list(PyObject *object, const char *what, py_list *list);
/* A tuple, or with `is_size` a Size. */
PyObject *py_int_tuple(int count, const int64_t *values, bool is_size);
/* Calls `function(first, second, *given, **keywords)`, leaving out a NULL `first` or `second`. */
PyObject *py_forward(PyObject *function, PyObject *first, PyObject *second, PY_PARAMETERS);
/* Hands the rare forms of a call to a method that is written in Python. */
PyObject *py_call_method(py_tensor *self, const char *method, PY_PARAMETERS);
/* Hands a method of a tensor with names to th_compat._tensor.named. */
PyObject *py_call_named(py_tensor *self, const char *method, PY_PARAMETERS);

/* Declares `a`, and reads the arguments of a function into it. */
#define PY_READ(function, kinds, required, positional, ...)                                    \
  static py_signature signature = {function, kinds, required, positional, {__VA_ARGS__}, {0}}; \
  py_arguments a;                                                                              \
  if (!py_read_arguments(&signature, PY_ARGUMENTS, &a)) return NULL
#define PY_LIST(index) a.list[index].count, a.list[index].values

/* A row of a method table. The text begins with the parameters, for inspect.signature. */
#define PY_ENTRY(name, function, text) \
  { name, (PyCFunction)(void (*)(void))function, METH_FASTCALL | METH_KEYWORDS, name text }
#define PY_NO_ARGUMENTS(name, function, text) \
  { name, (PyCFunction)(void (*)(void))function, METH_NOARGS, name "($self)" PY_THEN text }
#define PY_THEN "\n--\n\n"

/* The methods of TensorBase and the functions of the module, by file. */
extern PyMethodDef py_tensor_methods[], py_view_methods[], py_resize_methods[],
    py_element_methods[], py_exchange_methods[];
extern PyMethodDef py_tensor_functions[], py_storage_functions[], py_factory_functions[],
    py_view_functions[], py_resize_functions[], py_element_functions[], py_exchange_functions[],
    py_call_functions[], py_loan_functions[], py_torch_functions[], py_link_functions[],
    py_backend_functions[];
extern PyType_Spec py_tensor_spec, py_storage_spec;
/* Stops loans from calling Python, which has exited. C may still read what it retained. */
void py_loans_detach(void);
bool py_add_link_type(PyObject *module);
PyObject *py_tensor_subscript(py_tensor *self, PyObject *key);

#endif
