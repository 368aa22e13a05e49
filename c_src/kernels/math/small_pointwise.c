/* The short path of the operations that work element by element. */
#include <string.h>

#include "kernels/math/pointwise.h"
#include "kernels/math/small.h"

/* Copies a matrix that has other strides than the result into `buffer`, and returns that. */
__attribute__((noinline)) static const void *gather(const thx_request *request,
                                                    const thx_tensor *tensor, thx_block *buffer) {
  thx_small in;
  thx_matrix m;
  int64_t size = thx_element_size(request->dtype);
  if (!thx_small_open_matrix(&in, &m, tensor, request->dtype, 2) ||
      !thx_small_sizes_agree(tensor, request->outputs[0], -1) ||
      in.numel * size > (int64_t)sizeof *buffer) {
    return NULL;
  }
  for (int64_t row = 0; row < m.rows; row++) {
    thx_elements_move((char *)buffer + row * m.columns * size, size,
                      m.data + row * m.row_stride * size, m.column_stride * size, m.columns, size);
  }
  return buffer;
}

/* The elements of an input in the order of `out`, or NULL. */
THX_ALWAYS_INLINE const void *open_input(const thx_request *request, int which,
                                         const thx_small *out, thx_block *buffers) {
  const thx_tensor *tensor = request->inputs[which];
  thx_small in;
  if (THX_LIKELY(
          thx_small_open_like(&in, tensor, request->dtype, request->outputs[0], out->numel))) {
    return THX_LIKELY(thx_small_are_apart_or_one(&in, out)) ? in.data : NULL;
  }
  return gather(request, tensor, &buffers[which]);
}

/* The formulas that may lack a result, or have a quicker form. */
__attribute__((noinline)) static bool map_costly(const thx_request *request, thx_formula formula,
                                                 const thx_small *out, const void *const *in) {
  thx_wide values[] = {request->values[0], request->values[1]};
  int suspect = thx_formula_suspect(formula, request->dtype);
  if (suspect >= 0 &&
      !(in[suspect] ? thx_integers_are_positive(request->dtype, in[suspect], out->numel)
                    : values[0].integer > 0)) {
    return false;
  }
  if (!in[1]) formula = thx_formula_simplify(formula, request->dtype, values);
  thx_formula_for(formula, request->dtype)(out->data, in[0], in[1], in[2], values, out->numel);
  return true;
}

bool thx_small_map(const thx_request *request, int variant, thx_wide *answer) {
  const char *types = thx_operation_of(request->op)->types; /* such as "B<TT" */
  thx_formula_kernel kernel = thx_formula_for(variant, request->dtype);
  thx_dtype made = types[0] == 'B' ? THX_DTYPE_Byte : request->dtype;
  thx_small out;
  thx_block buffers[3];
  const void *a, *b = NULL, *c = NULL;
  (void)answer;
  if (!kernel || request->flag || (thx_formula_compares(variant) && made != THX_DTYPE_Byte) ||
      !thx_small_open(&out, request->outputs[0], made) ||
      !(a = open_input(request, 0, &out, buffers)) ||
      (types[3] && !(b = open_input(request, 1, &out, buffers))) ||
      (types[4] && !(c = open_input(request, 2, &out, buffers)))) {
    return false;
  }
  if (THX_UNLIKELY(variant >= THX_FORMULA_div && variant <= THX_FORMULA_rshift)) {
    return map_costly(request, variant, &out, (const void *[]){a, b, c});
  }
  kernel(out.data, a, b, c, request->values, out.numel);
  return true;
}

bool thx_small_equal(const thx_request *request, int variant, thx_wide *answer) {
  thx_small a, b;
  uint8_t differs[THX_BLOCK];
  (void)variant;
  if (!thx_small_open(&a, request->inputs[0], request->dtype) || a.numel > THX_BLOCK ||
      !thx_small_open_like(&b, request->inputs[1], request->dtype, request->inputs[0], a.numel)) {
    return false;
  }
  thx_formula_for(THX_FORMULA_ne, request->dtype)(differs, a.data, b.data, NULL, thx_no_values,
                                                  a.numel);
  answer->integer = !memchr(differs, 1, (size_t)a.numel);
  return true;
}
