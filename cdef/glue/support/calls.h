/* Adjusts the wrappers that cffi writes. Only the generated source includes this. */
#include "glue/support/objects.h"

#include <string.h>

/* These are private to cffi. emit.py checks that the wrappers still use them as assumed here. */
#if !defined(_cffi_to_c_int) || !defined(_cffi_from_c_int) || !defined(_cffi_to_c_i32) || \
    !defined(_cffi_to_c_i64) || !defined(_cffi_restore_errno) || !defined(_cffi_save_errno)
#error "this release of cffi lacks a macro that th_compat overrides: build with another release"
#endif

/* cffi would drop the GIL around every call. Keeping it is faster, and it is what makes one
 * thread's resize_ safe beside another's: long work drops the GIL itself, through thx_host_lock.
 * It also lets the glue raise a Python exception, which the wrapper then passes on. */
#undef Py_BEGIN_ALLOW_THREADS
#undef Py_END_ALLOW_THREADS
#define Py_BEGIN_ALLOW_THREADS {
#define Py_END_ALLOW_THREADS                   \
  }                                            \
  if (PyErr_Occurred()) {                      \
    free_converted_arguments(large_args_free); \
    return NULL;                               \
  }

/* A wrapper with pointer arguments shadows this with its own list of allocations. */
static struct _cffi_freeme_s *const large_args_free = NULL;

static void free_converted_arguments(struct _cffi_freeme_s *allocations) {
  if (allocations) _cffi_free_array_arguments(allocations);
}

/* These only save time: nothing here reads errno, and most ints are small and plain. */
#undef _cffi_restore_errno
#undef _cffi_save_errno
#define _cffi_restore_errno() (void)0
#define _cffi_save_errno() (void)0

/* Whether cffi's macro was given this spelling of a type. The compiler folds it to a constant. */
#define IS_SPELLED(type, name) (strcmp(#type, name) == 0)

static int int_argument(PyObject *object) {
  int overflow = 0;
  long value = PyLong_CheckExact(object) ? PyLong_AsLongAndOverflow(object, &overflow) : LONG_MAX;
  return !overflow && value == (int)value ? (int)value : _cffi_to_c_i32(object);
}
#undef _cffi_to_c_i32
#define _cffi_to_c_i32 int_argument

/* cffi converts with __int__, which would truncate a NumPy float given as an index. */
#undef _cffi_to_c_i64
#define _cffi_to_c_i64 thx_glue_int64_argument

/* A py_object passes as it is. Other integers take cffi's conversions, here by size and sign. */
#define TO_C(o, type, bits) \
  ((type)-1 > 0 ? (type)_cffi_to_c_u##bits(o) : (type)_cffi_to_c_i##bits(o))
#undef _cffi_to_c_int
#define _cffi_to_c_int(o, type)                         \
  (IS_SPELLED(type, "py_object") ? (type)(uintptr_t)(o) \
   : sizeof(type) == 8           ? TO_C(o, type, 64)    \
   : sizeof(type) == 4           ? TO_C(o, type, 32)    \
   : sizeof(type) == 2           ? TO_C(o, type, 16)    \
                                 : TO_C(o, type, 8))
#undef _cffi_from_c_int
#define _cffi_from_c_int(x, type)                                                      \
  (IS_SPELLED(type, "py_object") ? ((x) ? OBJECT((uintptr_t)(x)) : Py_NewRef(Py_None)) \
   : (type)-1 > 0                ? PyLong_FromUnsignedLongLong(x)                      \
                                 : PyLong_FromLongLong(x))

/* Unguarded, bad input to these would abort the process. */
#define THTensor_setStorage thx_glue_setStorage
#define THTensor_resize thx_glue_resizeArrays
#define THTensor_resizeNd thx_glue_resizeNd
#define THTensor_stealAndSetStoragePtr thx_glue_stealAndSetStoragePtr
