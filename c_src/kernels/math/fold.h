/* Reduces the lines of elements along a dimension, in int64_t or double. */
#ifndef THX_KERNELS_MATH_FOLD_H
#define THX_KERNELS_MATH_FOLD_H

#include "kernels/math/implementations.h"

typedef struct {
  thx_dtype wide;
  int64_t count, length; /* how many lines, and how long each is */
  bool across;           /* the stream gives one element of every line at a time */
  thx_stream stream;
  const thx_stream *partner; /* for a single line: is subtracted from it */
} thx_lines;

/* Lines are numbered in the row-major order of the other dimensions. */
void thx_lines_along(thx_lines *self, const thx_operand *operand, int dim);

/* Reduces `count` lines from `first` on, at most a block of them. `parameter` is a norm's p, or
 * what a variance takes off its divisor. Means, norms and variances need `wide` to be Double. */
void thx_lines_reduce(const thx_lines *self, int64_t first, int64_t count, thx_reduction reduction,
                      double parameter, thx_block *results);
/* Writes the running sums or products. `out` is in the order of the lines' own stream. */
void thx_lines_scan(const thx_lines *self, thx_reduction reduction, const thx_stream *out);
/* The first place in each line that holds its target, or a NaN. */
void thx_lines_find(const thx_lines *self, int64_t first, int64_t count, const thx_block *targets,
                    int64_t *places);

/* Reduces all elements as one line. A `partner`, which may be NULL, makes a sum a dot product, and
 * a norm a distance. */
thx_wide thx_view_reduce(const thx_operand *self, const thx_operand *partner,
                         thx_reduction reduction, double parameter);

#endif
