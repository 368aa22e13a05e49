/* One call of an extension's function: borrow, call, write back.
 *
 * This is the part that every call pays for. What is particular to torch or NumPy, and whatever
 * is rare, is in th_compat/_bridge, whose _kind.py describes the objects that are used here. */
#include "bridge/loan.h"

/* After the types that it uses. */
#include "bridge.h"

/* The items of a description. One of our own objects stops after DIRECT_IS_STORAGE. */
enum { KIND, OWNER, KEY, DATA, NBYTES, DTYPE, DEVICE, OFFSET, SIZES, STRIDES, ITEM_COUNT };
enum { DIRECT_ADDRESS = 1, DIRECT_IS_STORAGE };
enum { INLINE_BORROWS = 12, RECENT_POINTERS = 251 };

typedef struct {
  PyObject *argument, *parameter; /* borrowed */
  PyObject *description;
  bool is_direct; /* our own object, which needs no loan */
  thx_loan *loan;
  thx_tensor *tensor;   /* NULL for a storage argument */
  thx_storage *storage; /* as it was before the call; we hold a reference */
  int64_t nbytes;
  int use_count;
} borrow;

typedef struct {
  PyObject *site, *function, *parameters, *describers, *cast; /* borrowed */
  PyObject *converted, *result;
  PyObject *error_type, *error, *traceback; /* the first failure */
  borrow *borrows;
  Py_ssize_t count;
} call;

static PyObject *item(const borrow *self, int index) {
  return PyTuple_GetItem(self->description, index);
}

static int64_t number(const borrow *self, int index) {
  return PyLong_AsLongLong(item(self, index));
}

static void *address_of(const borrow *self) {
  return self->tensor ? (void *)self->tensor : (void *)self->storage;
}

static int use_count_of(const borrow *self) {
  return self->tensor ? thx_tensor_use_count(self->tensor) : thx_storage_use_count(self->storage);
}

static bool succeeded(PyObject *result) {
  Py_XDECREF(result);
  return result != NULL;
}

/* Sets the current exception aside, so that the remaining arguments can still be written back. */
static void hold_error(call *self) {
  if (self->error_type) {
    PyErr_Clear();
  } else {
    PyErr_Fetch(&self->error_type, &self->error, &self->traceback);
  }
}

/* ---- Borrowing ---- */

static bool refuse(const borrow *self, const char *reason) {
  return succeeded(PyObject_CallMethod(self->parameter, "refuse", "s", reason));
}

static bool open_tensor(borrow *self) {
  int64_t size[THX_MAX_RANK], stride[THX_MAX_RANK];
  PyObject *sizes = item(self, SIZES), *strides = item(self, STRIDES);
  Py_ssize_t rank = PyTuple_Size(sizes);
  if (rank > THX_MAX_RANK) return refuse(self, "it has more than 64 dimensions");
  for (Py_ssize_t d = 0; d < rank; d++) {
    size[d] = PyLong_AsLongLong(PyTuple_GetItem(sizes, d));
    stride[d] = PyLong_AsLongLong(PyTuple_GetItem(strides, d));
  }
  int64_t offset = number(self, OFFSET);
  if (PyErr_Occurred()) return false;
  thx_dtype dtype = thx_storage_dtype(self->storage);
  /* Old code passes `x.new()` for "absent", and tests for that by a NULL storage. */
  bool is_blank = self->nbytes == 0 && rank == 1 && size[0] == 0;
  self->tensor = is_blank
                     ? thx_tensor_on_reserve(dtype, self->storage)
                     : thx_tensor_on_storage(dtype, self->storage, offset, (int)rank, size, stride);
  return self->tensor || refuse(self, thx_error_message());
}

static bool open_loan(borrow *self) {
  thx_loan_terms terms = {
      .kind = item(self, KIND),
      .owner = item(self, OWNER),
      .key = PyLong_AsVoidPtr(item(self, KEY)),
      .data = PyLong_AsVoidPtr(item(self, DATA)),
      .nbytes = number(self, NBYTES),
      .dtype = (thx_dtype)number(self, DTYPE),
      .device = (thx_device)number(self, DEVICE),
  };
  if (PyErr_Occurred()) return false;
  self->nbytes = terms.nbytes;
  if (terms.owner == Py_None) {
    self->storage = thx_storage_new(terms.dtype, terms.device, 0);
  } else if ((self->loan = thx_loan_enter(&terms))) {
    thx_storage_retain(self->storage = thx_loan_storage(self->loan));
  }
  if (!self->storage) return refuse(self, thx_error_message());
  return item(self, SIZES) == Py_None || open_tensor(self);
}

static bool open_direct(borrow *self) {
  void *address = PyLong_AsVoidPtr(item(self, DIRECT_ADDRESS));
  if (!address) return false;
  self->is_direct = true;
  self->tensor = item(self, DIRECT_IS_STORAGE) == Py_True ? NULL : address;
  self->storage = self->tensor ? thx_tensor_storage(self->tensor) : address;
  self->nbytes = thx_storage_nbytes(self->storage);
  thx_storage_retain(self->storage);
  return true;
}

/* The layouts that did not exist, or did not reach C, when the extensions were written. */
static const char *surprising_layout(const thx_tensor *tensor) {
  if (thx_tensor_is_contiguous(tensor, THX_FORMAT_CONTIGUOUS)) return NULL;
  for (int d = 0; d < tensor->nDimension; d++) {
    if (tensor->stride[d] == 0 && tensor->size[d] > 1) return "expanded";
  }
  return thx_tensor_format(tensor) == THX_FORMAT_CONTIGUOUS ? NULL : "channels_last";
}

static bool open_borrow(borrow *self) {
  bool is_direct = PyTuple_Size(self->description) < ITEM_COUNT;
  if (!(is_direct ? open_direct(self) : open_loan(self))) return false;
  const char *layout = self->tensor ? surprising_layout(self->tensor) : NULL;
  return !layout || succeeded(PyObject_CallMethod(self->parameter, "warn", "s", layout));
}

static void close_borrow(borrow *self) {
  if (!self->is_direct) thx_tensor_free(self->tensor);
  thx_storage_free(self->storage);
  if (self->loan) thx_loan_leave(self->loan);
  Py_DECREF(self->description);
}

/* Takes over `description`. An object that is passed twice is one object in C too. */
static borrow *borrow_once(call *self, PyObject *argument, PyObject *parameter,
                           PyObject *description) {
  for (borrow *earlier = self->borrows; earlier < self->borrows + self->count; earlier++) {
    if (earlier->argument != argument) continue;
    Py_DECREF(description);
    return earlier;
  }
  borrow *fresh = &self->borrows[self->count++];
  *fresh = (borrow){.argument = argument, .parameter = parameter, .description = description};
  return open_borrow(fresh) ? fresh : NULL;
}

/* malloc gives the next call the same few addresses, so their cffi pointers are worth keeping. */
static PyObject *pointer_to(call *self, void *address) {
  static struct {
    void *address;
    PyObject *pointer;
  } recent[RECENT_POINTERS];
  size_t slot = (uintptr_t)address / sizeof(max_align_t) % RECENT_POINTERS;
  if (recent[slot].address != address) {
    PyObject *pointer = PyObject_CallFunction(self->cast, "N", PyLong_FromVoidPtr(address));
    if (!pointer) return NULL;
    Py_XDECREF(recent[slot].pointer);
    recent[slot].address = address;
    recent[slot].pointer = pointer;
  }
  return Py_NewRef(recent[slot].pointer);
}

static PyObject *convert(call *self, PyObject *argument, PyObject *parameter) {
  if (PyLong_CheckExact(argument) || PyFloat_CheckExact(argument)) return Py_NewRef(argument);
  PyObject *describe = PyObject_GetItem(self->describers, (PyObject *)Py_TYPE(argument));
  if (!describe) return NULL;
  PyObject *description = PyObject_CallFunctionObjArgs(describe, argument, parameter, NULL);
  Py_DECREF(describe);
  if (!description) return NULL;
  if (description == Py_None) {
    Py_DECREF(description);
    return Py_NewRef(argument);
  }
  borrow *borrowed = borrow_once(self, argument, parameter, description);
  return borrowed ? pointer_to(self, address_of(borrowed)) : NULL;
}

/* The last parameter stands for all further arguments. */
static bool convert_all(call *self, PyObject *arguments, Py_ssize_t count) {
  Py_ssize_t last = PyTuple_Size(self->parameters) - 1;
  self->converted = PyTuple_New(count);
  if (!self->converted) return false;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *parameter = PyTuple_GetItem(self->parameters, i < last ? i : last);
    PyObject *value = convert(self, PyTuple_GetItem(arguments, i), parameter);
    if (!value) return false;
    PyTuple_SetItem(self->converted, i, value);
  }
  for (Py_ssize_t i = 0; i < self->count; i++) {
    self->borrows[i].use_count = use_count_of(&self->borrows[i]);
  }
  return true;
}

/* ---- Calling ---- */

/* A module that was built without our trampolines has no guard but ours. Entering cffi's C
 * function directly leaves no frame of the interpreter for an error to unwind through. */
static void enter_cffi(void *argument) {
  call *self = argument;
  PyObject *function = self->function, *arguments = self->converted;
  if (!PyCFunction_Check(function)) {
    ternaryfunc call_cdata = (ternaryfunc)PyType_GetSlot(Py_TYPE(function), Py_tp_call);
    self->result = call_cdata(function, arguments, NULL);
    return;
  }
  int flags = PyCFunction_GetFlags(function);
  Py_ssize_t count = PyTuple_Size(arguments);
  if (flags == METH_O && count == 1) {
    arguments = PyTuple_GetItem(arguments, 0);
  } else if (flags == METH_NOARGS && count == 0) {
    arguments = NULL;
  } else if (flags != METH_VARARGS) {
    self->result = PyObject_CallObject(function, arguments); /* refuses the argument count */
    return;
  }
  self->result = PyCFunction_GetFunction(function)(PyCFunction_GetSelf(function), arguments);
}

static void run(call *self) {
  if (thx_pcall(enter_cffi, self) != THX_OK) {
    /* The error skipped cffi's retaking of the GIL. This pair takes it, and keeps it. */
    PyGILState_Ensure();
    PyGILState_Release(PyGILState_LOCKED);
    PyErr_Format(PyExc_RuntimeError, "%s", thx_error_message());
  }
  if (self->result) return;
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  PyObject *refined = PyObject_CallMethod(self->site, "refine", "O", error);
  if (refined) PyErr_SetObject((PyObject *)Py_TYPE(refined), refined);
  hold_error(self);
  Py_XDECREF(refined);
  Py_XDECREF(type);
  Py_XDECREF(error);
  Py_XDECREF(traceback);
}

/* ---- Writing back ---- */

static bool holds(PyObject *tuple, int rank, const int64_t *values) {
  if (PyTuple_Size(tuple) != rank) return false;
  for (int d = 0; d < rank; d++) {
    if (PyLong_AsLongLong(PyTuple_GetItem(tuple, d)) != values[d]) return false;
  }
  return true;
}

static bool has_changed(const borrow *self) {
  const thx_tensor *tensor = self->tensor;
  if (!tensor) {
    return thx_storage_nbytes(self->storage) != self->nbytes ||
           (!self->is_direct && !thx_loan_is_behind(self->loan, self->storage));
  }
  thx_storage *storage = thx_tensor_storage(tensor);
  if (self->is_direct) return !thx_loan_is_behind(NULL, storage);
  int rank = thx_tensor_rank(tensor);
  if (!holds(item(self, SIZES), rank, thx_tensor_sizes(tensor))) return true;
  if (!storage && self->nbytes == 0) return false;
  return !thx_loan_is_behind(self->loan, storage) ||
         thx_tensor_offset(tensor) != number(self, OFFSET) ||
         !holds(item(self, STRIDES), rank, thx_tensor_strides(tensor));
}

static void write_back(call *self) {
  for (borrow *each = self->borrows; each < self->borrows + self->count; each++) {
    if (!has_changed(each)) continue;
    const char *method = each->tensor ? "write_back" : "write_back_storage";
    if (!succeeded(PyObject_CallMethod(item(each, KIND), method, "OON", each->argument,
                                       each->parameter, PyLong_FromVoidPtr(address_of(each))))) {
      hold_error(self);
    }
  }
}

/* A returned pointer is a new reference, but many functions return an argument as it came. */
static PyObject *receive(call *self, PyObject *address) {
  void *returned = PyLong_AsVoidPtr(address);
  for (borrow *each = self->borrows; each < self->borrows + self->count; each++) {
    if (address_of(each) != returned) continue;
    if (use_count_of(each) > each->use_count) {
      each->tensor ? thx_tensor_free(each->tensor) : thx_storage_free(each->storage);
    }
    return Py_NewRef(each->argument);
  }
  PyObject *kind = self->count ? item(self->borrows, KIND) : Py_None;
  return PyObject_CallMethod(self->site, "receive", "OO", kind, address);
}

static void convert_result(call *self) {
  PyObject *address = PyObject_CallMethod(self->site, "address_of", "O", self->result);
  Py_DECREF(self->result);
  self->result = address ? receive(self, address) : NULL;
  Py_XDECREF(address);
  if (!self->result) hold_error(self);
}

/* ---- What Python sees ---- */

/* invoke(site, function, parameters, returns_struct, describers, cast, arguments) */
static PyObject *invoke(PyObject *module, PyObject *const *given, Py_ssize_t given_count) {
  (void)module;
  if (given_count != 7) return PyErr_Format(PyExc_TypeError, "invoke takes 7 arguments");
  borrow few[INLINE_BORROWS];
  call self = {.site = given[0], .function = given[1], .parameters = given[2]};
  self.describers = given[4];
  self.cast = given[5];
  Py_ssize_t count = PyTuple_Size(given[6]);
  self.borrows = count <= INLINE_BORROWS ? few : malloc((size_t)count * sizeof(borrow));
  if (!self.borrows) return PyErr_NoMemory();

  /* An outer call's guard must not catch what the Python code that runs from here raises. */
  void *guards = thx_guard_suspend();
  if (thx_loans_refresh() && convert_all(&self, given[6], count)) {
    run(&self);
    write_back(&self);
    if (self.result && given[3] == Py_True) convert_result(&self);
  } else {
    hold_error(&self);
  }
  Py_XDECREF(self.converted);
  while (self.count > 0) close_borrow(&self.borrows[--self.count]);
  if (self.borrows != few) free(self.borrows);
  thx_loans_collect();
  thx_guard_resume(guards);

  if (!self.error_type) return self.result;
  Py_XDECREF(self.result);
  PyErr_Restore(self.error_type, self.error, self.traceback);
  return NULL;
}

static PyObject *owner_of(PyObject *module, PyObject *address) {
  (void)module;
  thx_storage *storage = PyLong_AsVoidPtr(address);
  if (PyErr_Occurred()) return NULL;
  PyObject *owner = thx_loan_owner(storage);
  return Py_NewRef(owner ? owner : Py_None);
}

static PyObject *count_loans(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return PyLong_FromSsize_t(thx_loans_count());
}

int thx_glue_bridge_export(uintptr_t module) {
  static PyMethodDef functions[] = {
      {"invoke", (PyCFunction)(void (*)(void))invoke, METH_FASTCALL, NULL},
      {"owner_of", owner_of, METH_O, NULL},
      {"count_loans", count_loans, METH_NOARGS, NULL},
      {NULL, NULL, 0, NULL},
  };
  Py_AtExit(thx_loans_detach);
  return PyModule_AddFunctions((PyObject *)module, functions);
}
