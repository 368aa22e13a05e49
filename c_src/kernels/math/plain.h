/* Work along one dimension of plain arrays: contiguous, aligned, not empty, and of one of TH's
 * seven types. The short path uses it, and so does the general path when its operands are plain. */
#ifndef THX_KERNELS_MATH_PLAIN_H
#define THX_KERNELS_MATH_PLAIN_H

#include "kernels/math/implementations.h"

/* An array seen as [outer, length, inner], so that its lines lie along the middle dimension. */
typedef struct {
  char *data;
  thx_dtype dtype;
  int64_t outer, length, inner;
} thx_plain;

static inline thx_plain thx_plain_along(char *data, thx_dtype dtype, int rank, const int64_t *size,
                                        int dim) {
  return (thx_plain){data, dtype, thx_sizes_numel(dim, size), size[dim],
                     thx_sizes_numel(rank - dim - 1, size + dim + 1)};
}

/* The operand as a plain array, if it is one. */
static inline bool thx_plain_of(thx_plain *self, const thx_operand *operand, int dim) {
  const thx_geometry *shape = &operand->geometry;
  if (operand->dtype > THX_DTYPE_Double || !thx_view_is_flat(operand)) return false;
  *self = thx_plain_along(operand->data, operand->dtype, shape->rank, shape->size, dim);
  return true;
}

/* A norm's p, or what a variance takes off its divisor. */
static inline double thx_reduction_parameter(const thx_request *request, thx_reduction reduction) {
  return reduction == THX_NORM ? request->values[0].floating : !request->flag;
}

/* For a case that they lack, the functions below write nothing and return false. */

bool thx_plain_reduce_line(thx_dtype dtype, const void *line, int64_t length,
                           thx_reduction reduction, double parameter, thx_wide *result);
/* Writes an element for each line. `places`, which may be NULL, gets where each extreme lies. */
bool thx_plain_reduce(const thx_plain *in, thx_reduction reduction, double parameter, char *out,
                      int64_t *places);
/* Running sums or products. `out` may be the input. */
bool thx_plain_scan(const thx_plain *in, thx_reduction reduction, char *out);

/* tril or triu of a matrix whose rows are the lines. `out` may be the input. */
void thx_plain_triangle(const thx_plain *in, int variant, int64_t k, char *out);

/* Copies the slices that `count` indices choose along the lines. `base` is the first one's index.
 */
bool thx_plain_select(const thx_plain *in, const int64_t *indices, int64_t count, int64_t base,
                      char *out);

/* Which part of each sorted line an operation wants. */
typedef struct {
  int64_t first, count;
  bool descending;
} thx_ranks;

/* The first so many elements of a sorted line can be found in one pass. */
enum { THX_FEW_RANKS = 16 };

static inline bool thx_order_reduces(int variant) {
  return variant != THX_SORT && variant != THX_TOP;
}
/* False if the request's k is out of range. */
bool thx_ranks_of(thx_ranks *self, const thx_request *request, int variant, int64_t length);
/* Writes that part of each line, and the places that its elements had. */
bool thx_plain_order(const thx_plain *in, thx_ranks ranks, char *out, int64_t *places);

#endif
