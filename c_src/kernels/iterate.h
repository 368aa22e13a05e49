/* The strided iterator. It walks operands in step and hands a kernel one row at a time. */
#ifndef THX_KERNELS_ITERATE_H
#define THX_KERNELS_ITERATE_H

#include "kernels/operand.h"

enum { THX_MAX_OPERANDS = 4 };

/* Handles `count` elements of each operand i, from data[i] on, step[i] bytes apart. */
typedef void (*thx_row_kernel)(char *const *data, const int64_t *step, int64_t count,
                               void *context);

/* One operand's dimensions, innermost first, with neighbours merged and size 1 dropped. */
typedef struct {
  char *data;
  int rank; /* at least 1 */
  int64_t size[THX_MAX_RANK];
  int64_t step[THX_MAX_RANK]; /* bytes */
} thx_walk;

typedef struct {
  int count;
  int64_t numel;
  bool same_shape; /* if so, the walks have equal ranks and sizes */
  thx_walk walks[THX_MAX_OPERANDS];
} thx_loop;

typedef enum {
  THX_ROW_MAJOR,
  THX_ANY_ORDER /* operands of one shape are walked in the memory order of the first */
} thx_order;

/* As in TH, the operands need only equal element counts: the n-th elements in row-major order go
 * together. Reads only `data`, `dtype` and `geometry`. */
void thx_loop_init(thx_loop *self, int count, const thx_operand *const *operands, thx_order order);
/* Visits the elements from `begin` to `end` in the loop's order. Threads may share the loop. */
void thx_loop_run(const thx_loop *self, int64_t begin, int64_t end, thx_row_kernel kernel,
                  void *context);

#endif
