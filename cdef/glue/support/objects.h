/* Reading and making Python objects, for the glue. All of it needs the GIL.
 *
 * The glue reports a bad Python object by raising, and a failure of the core as the core does. */
#ifndef THX_GLUE_OBJECTS_H
#define THX_GLUE_OBJECTS_H

#include <Python.h>
#include <stdbool.h>

#include "th_compat.h"

/* Any Python object. cffi has no such type, so it sees an integer, and calls.h converts it. An
 * argument is borrowed. A result is a new reference, and 0 reaches Python as None. */
typedef uintptr_t py_object;
#define OBJECT(value) ((PyObject *)(value))

typedef struct {
  int count;
  int64_t values[THX_MAX_RANK];
} int_list;

/* Reads a sequence of integers, or one integer. `what` names the argument in errors. */
bool thx_glue_read_ints(PyObject *object, const char *what, int_list *list);
/* Returns a new tuple, or NULL after raising. */
PyObject *thx_glue_int_tuple(int count, const int64_t *values);
/* Reads an integer exactly. Gives -1 after raising. */
long long thx_glue_int64_argument(PyObject *object);

/* Raises RuntimeError and gives false. */
#define thx_glue_refuse(...) (PyErr_Format(PyExc_RuntimeError, __VA_ARGS__), false)

/* Lets long work drop the GIL. */
extern const thx_host_lock thx_glue_gil;

/* The untyped functions that can fail, each under a guard that raises THError. */
void thx_glue_setStorage(THTensor *self, THStorage *storage, ptrdiff_t offset, THIntArrayRef size,
                         THIntArrayRef stride);
void thx_glue_resizeArrays(THTensor *self, THIntArrayRef size, THIntArrayRef stride);
void thx_glue_resizeNd(THTensor *self, int rank, const int64_t *size, const int64_t *stride);
void thx_glue_stealAndSetStoragePtr(THTensor *self, THStorage *storage);

#endif
