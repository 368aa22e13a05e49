/* What the LAPACK operations on tensors share. LAPACK overwrites its arguments and can fail late,
 * so each operation works on copies in scratch memory, and writes its results only at the end. */
#ifndef THX_KERNELS_LAPACK_WORKSPACE_H
#define THX_KERNELS_LAPACK_WORKSPACE_H

#include "kernels/lapack/routine.h"
#include "kernels/math/implementations.h"
#include "kernels/math/options.h"

/* Column-major, in scratch memory. A vector is one column. */
typedef struct {
  char *data;
  thx_dtype dtype;
  int64_t rows, columns, leading;
} thx_dense;

/* These give zeros, and a copy of a vector or matrix with at least `leading` rows of room. */
THX_MUST_CHECK thx_status thx_dense_new(thx_call *call, thx_dense *self, thx_dtype dtype,
                                        int64_t rows, int64_t columns);
THX_MUST_CHECK thx_status thx_dense_load(thx_call *call, thx_dense *self, const thx_operand *source,
                                         int64_t leading);
/* The same with a check of the shape. `name` is for the message. */
THX_MUST_CHECK thx_status thx_dense_load_matrix(thx_call *call, thx_dense *self,
                                                const thx_operand *source, const char *name);
THX_MUST_CHECK thx_status thx_dense_load_square(thx_call *call, thx_dense *self,
                                                const thx_operand *source);

static inline char *thx_dense_at(const thx_dense *self, int64_t row, int64_t column) {
  return self->data + (column * self->leading + row) * thx_element_size(self->dtype);
}

/* Zeros what is outside the triangle 'U' or 'L'. */
void thx_dense_keep_triangle(const thx_dense *self, char triangle);

/* How a thx_dense becomes a result. */
typedef enum {
  THX_AS_COLUMNS,   /* column-major, as Torch7 gave most matrices */
  THX_AS_ROWS,      /* row-major */
  THX_AS_TRANSPOSE, /* its transpose, row-major */
  THX_AS_VECTOR
} thx_result_form;

typedef struct {
  const thx_dense *values;
  thx_result_form form;
} thx_result;

/* Resizes and writes the call's outputs, one from each result. */
THX_MUST_CHECK thx_status thx_call_commit(thx_call *call, const thx_result *results);
#define COMMIT(...) thx_call_commit(call, (thx_result[]){__VA_ARGS__})

/* Calls a routine, after finding room for its AUTOMATIC_WORK, if it has any. `info` is then 0 or
 * positive. */
THX_MUST_CHECK thx_status thx_call_routine(thx_call *call, thx_routine routine,
                                           thx_lapack_argument *arguments, int *info);
#define LAPACK(name, info, ...) \
  thx_call_routine(call, THX_LAPACK_##name, THX_LAPACK_ARGUMENTS(__VA_ARGS__), info)
#define AUTOMATIC_WORK WORK(NULL, -1, 1)
#define OPTION(letter) LETTER(letter, ((char[]){letter, 0}))
#define DENSE(m) MATRIX((m).data, (m).leading, (m).rows, (m).columns)
#define FINITE_DENSE(m, part) FINITE_MATRIX((m).data, (m).leading, (m).rows, (m).columns, part)

#endif
