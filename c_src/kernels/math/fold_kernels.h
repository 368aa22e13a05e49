/* The loops that combine elements, for each of TH's seven types. Totals are thx_wide. */
#ifndef THX_KERNELS_MATH_FOLD_KERNELS_H
#define THX_KERNELS_MATH_FOLD_KERNELS_H

#include "kernels/math/implementations.h"

typedef struct {
  thx_wide identity;
  /* Folds adjacent elements into one total. */
  void (*along)(thx_wide *total, const void *values, int64_t count);
  /* Folds each element into a total of its own. */
  void (*across)(thx_wide *totals, const void *values, int64_t count);
  /* As `along`, but also writes each total on the way. Both arrays have elements `stride` apart. */
  void (*running)(thx_wide *total, const void *values, int64_t count, int64_t stride, void *out);
} thx_fold;

typedef struct {
  thx_fold folds[THX_MINIMUM + 1]; /* a maximum or a minimum is NaN if an element is */
  /* The first place that holds `target`, which may be NaN, or else `count`. */
  int64_t (*find)(const void *values, int64_t count, thx_wide target);
  /* Adds the products of at most THX_DOT_BYTES of pairs to a total. */
  void (*dot)(thx_wide *total, const void *a, const void *b, int64_t count);
  /* Only for Float and Double: adds the squared distances from `center` to a total. */
  void (*squares)(thx_wide *total, const void *values, int64_t count, double center);
} thx_fold_kernels;

enum { THX_DOT_BYTES = sizeof(thx_block) };

extern __attribute__((visibility("hidden"))) const thx_fold_kernels thx_folds[THX_DTYPE_Double + 1];

#endif
