/* Convolutions in three dimensions. One in two has a depth of 1. */
#ifndef THX_KERNELS_CONVOLUTION_CONVOLVE_H
#define THX_KERNELS_CONVOLUTION_CONVOLVE_H

#include "kernels/math/request.h"

/* Along one axis, for each element k of the kernel, and a step s: */
typedef enum {
  THX_VALID,   /* output[i] += input[i * s + k] * kernel[k] */
  THX_DILATED, /* output[i] += input[i + k * s] * kernel[k] */
  THX_FULL     /* output[i * s + k] += input[i] * kernel[k] */
} thx_conv_kind;

/* The output has a plane for each OUTER and INNER index, which is a sum over the SUMMED ones. */
enum { THX_OUTER_PLANE, THX_INNER_PLANE, THX_SUMMED_PLANE, THX_DEPTH, THX_ROW, THX_COLUMN };
enum { THX_CONV_DIMS = THX_COLUMN + 1 };

/* The stride is 0 along a plane index that the array does not have. */
typedef struct {
  char *data;
  int64_t size[THX_CONV_DIMS], stride[THX_CONV_DIMS];
} thx_conv_array;

/* output = beta * output + alpha * (input with kernel). The kernel's elements are adjacent. */
typedef struct {
  thx_dtype dtype;
  thx_conv_kind kind;
  bool is_convolution; /* and not a correlation */
  bool may_use_threads;
  thx_conv_array output, input, kernel;
  int64_t step[THX_CONV_DIMS]; /* from THX_DEPTH on */
  thx_wide beta, alpha;
} thx_convolution;

/* Checks the sizes and the steps along the three axes, and sets the output's sizes there. */
THX_MUST_CHECK thx_status thx_convolution_measure(thx_convolution *self);
/* It uses `self` as scratch space. It can fail only for lack of memory, before it writes. */
THX_MUST_CHECK thx_status thx_convolve(thx_convolution *self);

/* Adds to one row-major plane. `sizes` are the input's three, the kernel's, and the steps. */
THX_MUST_CHECK thx_status thx_convolve_arrays(thx_dtype dtype, thx_conv_kind kind,
                                              bool is_convolution, void *output, thx_wide alpha,
                                              const void *input, const void *kernel,
                                              const int64_t *sizes);

#endif
