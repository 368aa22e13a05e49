/* The math of THBlas and THVector, which work on the caller's plain arrays. */
#ifndef THX_KERNELS_MATH_ARRAYS_H
#define THX_KERNELS_MATH_ARRAYS_H

#include "kernels/math/formulas.h"
#include "kernels/math/gemm.h"
#include "kernels/math/request.h"

/* A vector whose elements are `stride` apart. */
typedef struct {
  const void *data;
  int64_t stride;
} thx_array;

/* A column-major matrix. `layout` is BLAS's letter: n as it is, and t or c transposed. */
typedef struct {
  const void *data;
  int64_t leading;
  char layout;
} thx_array_matrix;

/* out = formula(in[0], ..., in[count - 1], value) */
THX_MUST_CHECK thx_status thx_arrays_map(thx_formula formula, thx_dtype dtype, int64_t length,
                                         thx_array out, int count, const thx_array *in,
                                         thx_wide value);
THX_MUST_CHECK thx_status thx_arrays_swap(thx_dtype dtype, int64_t length, thx_array x,
                                          thx_array y);
THX_MUST_CHECK thx_status thx_arrays_dot(thx_dtype dtype, int64_t length, thx_array x, thx_array y,
                                         thx_wide *answer);
/* c = beta * c + alpha * a * b, where after their layouts c is m by n, and a is m by k. */
THX_MUST_CHECK thx_status thx_arrays_gemm(thx_dtype dtype, int64_t m, int64_t n, int64_t k,
                                          thx_wide alpha, thx_array_matrix a, thx_array_matrix b,
                                          thx_wide beta, thx_array_matrix c);
/* Only checks those arguments, and sets the matrices of a product whose dtype is set. */
THX_MUST_CHECK thx_status thx_arrays_product(thx_product *product, int64_t m, int64_t n, int64_t k,
                                             thx_array_matrix a, thx_array_matrix b,
                                             thx_array_matrix c);

#endif
