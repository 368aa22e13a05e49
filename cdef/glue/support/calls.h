/* Adjusts the wrappers that cffi writes. Only the generated source includes this. */
#include "glue/support/objects.h"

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

/* cffi converts with __int__, which would truncate a NumPy float given as an index. */
#undef _cffi_to_c_i64
#define _cffi_to_c_i64 thx_glue_int64_argument

/* Unguarded, bad input to these would abort the process. */
#define THTensor_setStorage thx_glue_setStorage
#define THTensor_resize thx_glue_resizeArrays
#define THTensor_resizeNd thx_glue_resizeNd
#define THTensor_stealAndSetStoragePtr thx_glue_stealAndSetStoragePtr
