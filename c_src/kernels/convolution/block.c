#include "kernels/convolution/block.h"

#include <string.h>

#include "kernels/math/vectorize.h"

/* A cell is one vector of adjacent outputs. This many are summed at once, in registers. */
enum { CELLS = 4 };

typedef struct {
  int64_t input, output; /* offsets */
  int64_t first, end;    /* the lanes to store */
} cell;

/* Takes the cell at `*row` and `*column`, and moves on. The last cell of a row steps back so that
 * it ends with the row. After the last row, the cells store nothing. */
static inline cell next_cell(const thx_conv_block *block, int64_t lanes, int64_t *row,
                             int64_t *column) {
  if (*row == block->rows) return (cell){0, 0, 0, 0};
  int64_t start = thx_max(thx_min(*column, block->columns - lanes), 0);
  cell taken = {*row * block->input_row_step + start,
                *row * block->output_row_step + start * block->output_column_step, *column - start,
                thx_min(lanes, block->columns)};
  *column += lanes;
  if (*column >= block->columns) *column = 0, ++*row;
  return taken;
}

#define NAMED(name) NAMED_FOR(name, T)
#define NAMED_FOR(name, type) JOIN(name, type)
#define JOIN(name, type) name##_##type

/* T is an element, SCALAR is what C may multiply two of them in, and WIDE is thx_wide's member. */
#define WIDE floating
#define SCALAR T
#define T float
#include "kernels/convolution/block_loops.h"
#define T double
#include "kernels/convolution/block_loops.h"
#undef WIDE
#undef SCALAR

#define WIDE integer
#define SCALAR uint64_t
#define T uint8_t
#include "kernels/convolution/block_loops.h"
#define T uint16_t
#include "kernels/convolution/block_loops.h"
#define T uint32_t
#include "kernels/convolution/block_loops.h"
#define T uint64_t
#include "kernels/convolution/block_loops.h"

const thx_conv_loops *thx_conv_loops_of(thx_dtype dtype) {
  static const thx_conv_loops *const integers[] = {&loops_uint8_t, &loops_uint16_t, &loops_uint32_t,
                                                   &loops_uint64_t};
  if (dtype == THX_DTYPE_Float) return &loops_float;
  return dtype == THX_DTYPE_Double ? &loops_double : integers[thx_element_shift(dtype)];
}
