/* Reductions and running totals of plain arrays. */
#include <math.h>

#include "kernels/math/fold_kernels.h"
#include "kernels/math/plain.h"

static bool has_line_kernel(thx_dtype dtype, thx_reduction reduction, double parameter) {
  if (dtype > THX_DTYPE_Double || reduction > THX_DEVIATION) return false;
  return reduction <= THX_MINIMUM ||
         (thx_is_floating(dtype) && (reduction != THX_NORM || parameter == 2));
}

/* It goes a block at a time, as fold.c does, so that a sum does not depend on the strides. */
THX_ALWAYS_INLINE void reduce_line(thx_dtype dtype, const char *line, int64_t length,
                                   thx_reduction reduction, double parameter, thx_wide *result) {
  const thx_fold_kernels *kernels = &thx_folds[dtype];
  const thx_fold *fold = &kernels->folds[reduction <= THX_MINIMUM ? reduction : THX_SUM];
  int shift = thx_element_shift(dtype);
  *result = fold->identity;
  THX_EACH_BLOCK(at, count, reduction == THX_NORM ? 0 : length)
  fold->along(result, line + (at << shift), count);
  if (THX_LIKELY(reduction <= THX_MINIMUM)) return;
  double center = result->floating /= (double)length;
  if (reduction == THX_MEAN) return;
  thx_wide squares = {0};
  THX_EACH_BLOCK(at, count, length) kernels->squares(&squares, line + (at << shift), count, center);
  if (reduction >= THX_VARIANCE) squares.floating /= (double)length - parameter;
  result->floating = reduction == THX_VARIANCE ? squares.floating : sqrt(squares.floating);
}

bool thx_plain_reduce_line(thx_dtype dtype, const void *line, int64_t length,
                           thx_reduction reduction, double parameter, thx_wide *result) {
  if (!has_line_kernel(dtype, reduction, parameter)) return false;
  reduce_line(dtype, line, length, reduction, parameter, result);
  return true;
}

/* Lines whose elements are adjacent. */
static void reduce_along(const thx_plain *in, thx_reduction reduction, double parameter, char *out,
                         int64_t *places) {
  const thx_fold_kernels *kernels = &thx_folds[in->dtype];
  int64_t size = thx_element_size(in->dtype), length = in->length;
  const char *line = in->data;
  thx_wide results[THX_BLOCK];
  THX_EACH_BLOCK(first, count, in->outer) {
    for (int64_t i = 0; i < count; i++, line += length * size) {
      reduce_line(in->dtype, line, length, reduction, parameter, &results[i]);
      /* If it is in no earlier place, it is in the last. */
      if (places) places[first + i] = kernels->find(line, length - 1, results[i]);
    }
    thx_elements_cast(in->dtype, out + first * size, thx_wide_dtype(in->dtype), results, count);
  }
}

/* Lines that lie side by side. */
static void reduce_across(const thx_plain *in, thx_reduction reduction, char *out) {
  const thx_fold *fold = &thx_folds[in->dtype].folds[reduction == THX_MEAN ? THX_SUM : reduction];
  int64_t size = thx_element_size(in->dtype), pitch = in->inner * size;
  thx_wide totals[THX_BLOCK];
  for (int64_t plane = 0; plane < in->outer; plane++) {
    THX_EACH_BLOCK(first, count, in->inner) {
      const char *start = in->data + plane * in->length * pitch + first * size;
      for (int64_t i = 0; i < count; i++) totals[i] = fold->identity;
      for (int64_t at = 0; at < in->length; at++) fold->across(totals, start + at * pitch, count);
      for (int64_t i = 0; reduction == THX_MEAN && i < count; i++) {
        totals[i].floating /= (double)in->length;
      }
      thx_elements_cast(in->dtype, out + plane * pitch + first * size, thx_wide_dtype(in->dtype),
                        totals, count);
    }
  }
}

bool thx_plain_reduce(const thx_plain *in, thx_reduction reduction, double parameter, char *out,
                      int64_t *places) {
  if (!has_line_kernel(in->dtype, reduction, parameter)) return false;
  if (in->inner == 1) {
    reduce_along(in, reduction, parameter, out, places);
    return true;
  }
  if (places || reduction > THX_MEAN) return false;
  reduce_across(in, reduction, out);
  return true;
}

bool thx_plain_scan(const thx_plain *in, thx_reduction reduction, char *out) {
  enum { MANY = 64 }; /* so many lines side by side are better scanned together, in vectors */
  const thx_fold *fold = &thx_folds[in->dtype].folds[reduction];
  int64_t size = thx_element_size(in->dtype), length = in->length, inner = in->inner;
  if (inner >= MANY) return false;
  for (int64_t plane = 0; plane < in->outer; plane++) {
    for (int64_t line = 0; line < inner; line++) {
      int64_t at = (plane * length * inner + line) * size;
      thx_wide total = fold->identity;
      fold->running(&total, in->data + at, length, inner, out + at);
    }
  }
  return true;
}
