/* The short path of the operations that reduce, scan or sort. */
#include "kernels/math/fold_kernels.h"
#include "kernels/math/small.h"

__attribute__((noinline)) static bool take_dot(const thx_request *request, thx_wide *answer) {
  thx_dtype dtype = request->dtype;
  thx_small a, b;
  if (!thx_small_open(&a, request->inputs[0], dtype) ||
      !thx_small_open(&b, request->inputs[1], dtype) || a.numel != b.numel) {
    return false;
  }
  answer->integer = 0;
  for (; THX_UNLIKELY(a.nbytes > THX_DOT_BYTES); a.nbytes -= THX_DOT_BYTES) {
    thx_folds[dtype].dot(answer, a.data, b.data, THX_DOT_BYTES >> thx_element_shift(dtype));
    a.data += THX_DOT_BYTES, b.data += THX_DOT_BYTES;
  }
  thx_folds[dtype].dot(answer, a.data, b.data, a.nbytes >> thx_element_shift(dtype));
  return true;
}

static bool open_transposed(thx_small *self, const thx_tensor *tensor, thx_dtype dtype) {
  thx_matrix m;
  return thx_small_open_matrix(self, &m, tensor, dtype, 2) && m.row_stride == 1 &&
         m.column_stride == m.rows;
}

__attribute__((noinline)) static bool reduce_one(const thx_request *request, int variant,
                                                 thx_wide *answer) {
  thx_small in;
  return (thx_small_open(&in, request->inputs[0], request->dtype) ||
          open_transposed(&in, request->inputs[0], request->dtype)) &&
         thx_plain_reduce_line(request->dtype, in.data, in.numel, variant,
                               thx_reduction_parameter(request, variant), answer);
}

bool thx_small_reduce_all(const thx_request *request, int variant, thx_wide *answer) {
  if (request->op == THX_OP_dot) return take_dot(request, answer);
  return request->op != THX_OP_dist && reduce_one(request, variant, answer);
}

bool thx_small_trace(const thx_request *request, int variant, thx_wide *answer) {
  int64_t size = thx_element_size(request->dtype);
  thx_small in;
  thx_matrix m;
  thx_block diagonal;
  _Static_assert(THX_SMALL_LIMIT <= THX_BLOCK * THX_BLOCK, "the diagonal must fit in a block");
  (void)variant;
  if (!thx_small_open_matrix(&in, &m, request->inputs[0], request->dtype, 2)) return false;
  int64_t length = thx_min(m.rows, m.columns);
  thx_elements_move((char *)&diagonal, size, m.data, (m.row_stride + m.column_stride) * size,
                    length, size);
  return thx_plain_reduce_line(request->dtype, &diagonal, length, THX_SUM, 0, answer);
}

/* ---- Along a dimension ---- */

THX_ALWAYS_INLINE bool open_lines(thx_small *memory, thx_plain *lines, const thx_request *request) {
  const thx_tensor *tensor = request->inputs[0];
  if (!thx_small_open(memory, tensor, request->dtype) || request->dim < 0 ||
      request->dim >= tensor->nDimension) {
    return false;
  }
  *lines =
      thx_plain_along(memory->data, request->dtype, tensor->nDimension, tensor->size, request->dim);
  return true;
}

/* Whether a result has the input's sizes, with `length` in the request's dimension. A `length` of 0
 * stands for a reduction, which drops that dimension unless the request keeps it. */
static bool has_result_shape(const thx_request *request, const thx_tensor *result, int64_t length) {
  const thx_tensor *in = request->inputs[0];
  int dim = request->dim, rank = in->nDimension;
  if (length > 0 || request->keepdim || rank == 1) {
    return thx_small_sizes_agree(result, in, dim) && result->size[dim] == thx_max(length, 1);
  }
  return result->nDimension == rank - 1 && thx_lists_equal(dim, result->size, in->size) &&
         thx_lists_equal(rank - 1 - dim, result->size + dim, in->size + dim + 1);
}

THX_ALWAYS_INLINE bool open_values(thx_small *values, const thx_request *request,
                                   const thx_small *in, int64_t length) {
  return thx_small_open(values, request->outputs[0], request->dtype) &&
         has_result_shape(request, request->outputs[0], length) && thx_small_are_apart(values, in);
}

THX_ALWAYS_INLINE bool open_places(thx_small *places, const thx_request *request,
                                   const thx_small *in, const thx_small *values) {
  return thx_small_open_like(places, request->outputs[1], THX_DTYPE_Long, request->outputs[0],
                             values->numel) &&
         thx_small_are_apart(places, in) && thx_small_are_apart(places, values);
}

bool thx_small_reduce(const thx_request *request, int variant, thx_wide *answer) {
  bool has_places = variant == THX_MAXIMUM || variant == THX_MINIMUM;
  thx_small in, values, places = {0};
  thx_plain lines;
  (void)answer;
  return open_lines(&in, &lines, request) && open_values(&values, request, &in, 0) &&
         (!has_places || open_places(&places, request, &in, &values)) &&
         thx_plain_reduce(&lines, variant, thx_reduction_parameter(request, variant), values.data,
                          (int64_t *)places.data);
}

bool thx_small_scan(const thx_request *request, int variant, thx_wide *answer) {
  thx_small in, out;
  thx_plain lines;
  (void)answer;
  return open_lines(&in, &lines, request) &&
         thx_small_open_like(&out, request->outputs[0], request->dtype, request->inputs[0],
                             in.numel) &&
         thx_small_are_apart_or_one(&out, &in) && thx_plain_scan(&lines, variant, out.data);
}

bool thx_small_order(const thx_request *request, int variant, thx_wide *answer) {
  thx_small in, values, places;
  thx_plain lines;
  thx_ranks ranks;
  (void)answer;
  return variant != THX_MODE && open_lines(&in, &lines, request) &&
         thx_ranks_of(&ranks, request, variant, lines.length) &&
         open_values(&values, request, &in, thx_order_reduces(variant) ? 0 : ranks.count) &&
         open_places(&places, request, &in, &values) &&
         thx_plain_order(&lines, ranks, values.data, (int64_t *)places.data);
}
