/* The one loop that every convolution comes down to: a block of outputs, each of which is a
 * weighted sum over the same pattern of inputs. */
#ifndef THX_KERNELS_CONVOLUTION_BLOCK_H
#define THX_KERNELS_CONVOLUTION_BLOCK_H

#include "kernels/math/request.h"

/* The loop may read this far past the end of an input row that is narrower than a vector. */
enum { THX_CONV_VECTOR_BYTES = 32 };

/* One of the four nested loops over the kernel's elements. */
typedef struct {
  int64_t count, input_step, kernel_step;
} thx_taps;

/* Steps count elements. The input's columns are adjacent. */
typedef struct {
  char *output;
  const char *input, *kernel;
  int64_t rows, columns;
  int64_t output_row_step, output_column_step, input_row_step;
  thx_taps taps[4];
} thx_conv_block;

typedef struct {
  int64_t lanes; /* the elements in a vector */
  /* output += alpha * sum */
  void (*accumulate)(const thx_conv_block *block, thx_wide alpha);
  /* output *= beta, where a beta of 0 also clears NaNs. It ignores the input and the kernel. */
  void (*scale)(const thx_conv_block *block, thx_wide beta);
} thx_conv_loops;

/* For one of Torch7's seven types. Integers wrap. */
const thx_conv_loops *thx_conv_loops_of(thx_dtype dtype);

#endif
