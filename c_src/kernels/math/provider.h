/* Finding the library that provides BLAS or LAPACK, at run time. */
#ifndef THX_KERNELS_MATH_PROVIDER_H
#define THX_KERNELS_MATH_PROVIDER_H

#include "core/status.h"

typedef struct {
  void *library;
  const char *spelling; /* a format that turns "dgemm" into the library's symbol for it */
  void (*set_omp_threads)(int);
  int (*get_omp_threads)(void);
  int (*swap_mkl_threads)(int);
} thx_provider;

/* Both take a list of routines that ends with NULL, such as "gemm", and say whether they found a
 * library with the float and double form of each. That library stays open for good. */
bool thx_provider_open(thx_provider *self, const char *const *routines, const char *path);
/* Looks in the process first, and then among the system's libraries. */
bool thx_provider_search(thx_provider *self, const char *const *routines);

/* `dtype` is Float or Double. */
void *thx_provider_routine(const thx_provider *self, thx_dtype dtype, const char *name);

/* These surround each call of a routine. A forked child has none of OpenMP's workers, and would
 * wait for them forever, so there the routine runs on one thread. */
typedef struct {
  int omp, mkl;
} thx_thread_counts;
thx_thread_counts thx_provider_enter(const thx_provider *self);
void thx_provider_leave(const thx_provider *self, thx_thread_counts saved);

#endif
