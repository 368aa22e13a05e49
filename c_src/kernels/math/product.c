/* Products of tensors. */
#include <string.h>

#include "kernels/math/small.h"

enum { BASE, LEFT, RIGHT };

/* An operand as a batch of matrices. */
typedef struct {
  int64_t count, stride;
  thx_matrix first;
} batch;

/* A vector is a column. */
static batch batch_of(const thx_operand *operand) {
  const int64_t *size = operand->geometry.size, *stride = operand->geometry.stride;
  switch (operand->geometry.rank) {
    case 1:
      return (batch){1, 0, {operand->data, size[0], 1, stride[0], 0}};
    case 2:
      return (batch){1, 0, {operand->data, size[0], size[1], stride[0], stride[1]}};
    default:
      return (batch){size[0], stride[0], {operand->data, size[1], size[2], stride[1], stride[2]}};
  }
}

static batch right_batch(const thx_call *call) {
  batch right = batch_of(&call->in[RIGHT]);
  if (call->variant == THX_OUTER) right.first = thx_matrix_transposed(right.first);
  return right;
}

static thx_matrix matrix_at(batch matrices, int64_t which, thx_dtype dtype) {
  matrices.first.data += which * matrices.stride * thx_element_size(dtype);
  return matrices.first;
}

static thx_status check_product(const thx_call *call) {
  static const int ranks[][3] = {[THX_MM] = {2, 2, 2},
                                 [THX_MV] = {1, 2, 1},
                                 [THX_OUTER] = {2, 1, 1},
                                 [THX_SUMMED_MM] = {2, 3, 3},
                                 [THX_BATCHED_MM] = {3, 3, 3}};
  static const char *const names[] = {"the tensor to add to", "the first factor",
                                      "the second factor"};
  const thx_operand *in = call->in;
  for (int i = 0; i < 3; i++) THX_TRY(thx_check_rank(&in[i], ranks[call->variant][i], names[i]));
  batch base = batch_of(&in[BASE]), left = batch_of(&in[LEFT]), right = right_batch(call);
  if (left.count != right.count || left.first.columns != right.first.rows) {
    return thx_refuse("size mismatch: cannot multiply %s by %s", thx_shape_text(&in[LEFT]).text,
                      thx_shape_text(&in[RIGHT]).text);
  }
  if (base.first.rows == left.first.rows && base.first.columns == right.first.columns &&
      (call->variant != THX_BATCHED_MM || base.count == left.count)) {
    return THX_OK;
  }
  return thx_refuse("size mismatch: cannot add %s to the product of %s and %s",
                    thx_shape_text(&in[BASE]).text, thx_shape_text(&in[LEFT]).text,
                    thx_shape_text(&in[RIGHT]).text);
}

/* Looking may load a library, which brief work must not do. */
static bool has_looked_for_blas;

thx_status thx_math_product(thx_call *call) {
  thx_dtype dtype = call->request->dtype;
  THX_TRY(check_product(call));
  THX_TRY(thx_gemm_prepare(dtype));
  if (dtype == THX_DTYPE_Float || dtype == THX_DTYPE_Double) {
    __atomic_store_n(&has_looked_for_blas, true, __ATOMIC_RELEASE);
  }
  call->in_step = 1 << BASE;
  THX_TRY(thx_call_output_like(call, &call->in[BASE]));
  if (call->out[0].data != call->in[BASE].data && thx_call_real(call, 0) != 0) {
    thx_view_copy(&call->out[0], &call->in[BASE]);
  }
  batch out = batch_of(&call->out[0]), left = batch_of(&call->in[LEFT]), right = right_batch(call);
  thx_product product = {
      .dtype = dtype, .beta = call->request->values[0], .alpha = call->request->values[1]};
  for (int64_t i = 0; i < left.count; i++) {
    product.c = matrix_at(out, i, dtype);
    product.a = matrix_at(left, i, dtype);
    product.b = matrix_at(right, i, dtype);
    thx_gemm(&product);
    if (call->variant == THX_SUMMED_MM) product.beta = thx_wide_one(dtype);
  }
  return THX_OK;
}

/* ---- The short path of addmm, addmv and addr ---- */

/* `variant` is a constant, so each operation gets code of its own. */
THX_ALWAYS_INLINE bool multiply(const thx_request *request, int variant) {
  thx_dtype dtype = request->dtype;
  const thx_tensor *result = request->outputs[0], *const *in = request->inputs;
  int rank = variant == THX_MV ? 1 : 2;
  thx_small out, base, left, right;
  thx_product product;
  thx_matrix *c = &product.c, *a = &product.a, *b = &product.b;
  if (!thx_small_open_matrix(&out, c, result, dtype, rank) ||
      (rank == 1 ? c->row_stride != 1 : c->column_stride != 1 || c->row_stride != c->columns) ||
      !thx_small_open_matrix(&left, a, in[LEFT], dtype, variant == THX_OUTER ? 1 : 2) ||
      !thx_small_open_matrix(&right, b, in[RIGHT], dtype, variant == THX_MM ? 2 : 1) ||
      !thx_small_open_like(&base, in[BASE], dtype, result, out.numel)) {
    return false;
  }
  if (variant == THX_OUTER) *b = thx_matrix_transposed(*b);
  if (a->columns != b->rows || c->rows != a->rows || c->columns != b->columns ||
      !thx_small_are_apart(&out, &left) || !thx_small_are_apart(&out, &right) ||
      !thx_small_are_apart_or_one(&out, &base)) {
    return false;
  }
  product.dtype = dtype;
  product.beta = request->values[0];
  product.alpha = request->values[1];
  if (!thx_is_floating(dtype)) return thx_gemm_unpacked(&product, base.data);
  if (!__atomic_load_n(&has_looked_for_blas, __ATOMIC_ACQUIRE)) return false;
  if (thx_product_is_light(&product)) return thx_gemm_unpacked(&product, base.data);
  if (base.data != out.data) memcpy(out.data, base.data, (size_t)out.nbytes);
  thx_gemm(&product);
  return true;
}

bool thx_small_product(const thx_request *request, int variant, thx_wide *answer) {
  (void)answer;
  if (variant == THX_MV) return multiply(request, THX_MV);
  if (variant == THX_OUTER) return multiply(request, THX_OUTER);
  return variant == THX_MM && multiply(request, THX_MM);
}

/* ---- Cross products and distances ---- */

static thx_status choose_cross_dim(const thx_operand *a, int *dim) {
  for (int d = 0; *dim < 0 && d < a->geometry.rank; d++) {
    if (a->geometry.size[d] == 3) *dim = d;
  }
  if (*dim < 0) return thx_refuse("no dimension of size 3 in %s", thx_shape_text(a).text);
  THX_TRY(thx_check_dim(a, *dim));
  if (a->geometry.size[*dim] == 3) return THX_OK;
  return thx_refuse("dimension %d of %s does not have size 3", *dim, thx_shape_text(a).text);
}

thx_status thx_math_cross(thx_call *call) {
  thx_operand *in = call->in;
  int dim = call->request->dim;
  if (!thx_have_same_shape(&in[0], &in[1])) {
    return thx_refuse("inconsistent tensor sizes %s and %s", thx_shape_text(&in[0]).text,
                      thx_shape_text(&in[1]).text);
  }
  THX_TRY(choose_cross_dim(&in[0], &dim));
  THX_TRY(thx_call_output_like(call, &in[0]));
  thx_dtype wide = thx_wide_dtype(call->request->dtype);
  thx_stream left, right, out;
  thx_block a, b, c;
  thx_stream_init_moved(&left, &in[0], dim, false);
  thx_stream_init_moved(&right, &in[1], dim, false);
  thx_stream_init_moved(&out, &call->out[0], dim, false);
  for (int64_t begin = 0, count; (count = thx_min(in[0].numel - begin, THX_BLOCK / 3 * 3));
       begin += count) {
    thx_stream_gather(&left, begin, count, wide, &a);
    thx_stream_gather(&right, begin, count, wide, &b);
    for (int64_t i = 0; i < count; i++) {
      int64_t j = i - i % 3 + (i + 1) % 3, k = i - i % 3 + (i + 2) % 3;
      if (wide == THX_DTYPE_Double) {
        c.floats[i] = a.floats[j] * b.floats[k] - a.floats[k] * b.floats[j];
      } else {
        c.bits[i] = a.bits[j] * b.bits[k] - a.bits[k] * b.bits[j];
      }
    }
    thx_stream_write(&out, begin, count, wide, &c);
  }
  return THX_OK;
}

static thx_wide scaled_distance(thx_dtype wide, const thx_wide *a, const thx_wide *b, int64_t width,
                                thx_wide gain) {
  if (wide == THX_DTYPE_Double) {
    double sum = 0;
    for (int64_t i = 0; i < width; i++) {
      sum += (a[i].floating - b[i].floating) * (a[i].floating - b[i].floating);
    }
    return (thx_wide){.floating = gain.floating * sum};
  }
  uint64_t sum = 0;
  for (int64_t i = 0; i < width; i++) {
    uint64_t gap = (uint64_t)a[i].integer - (uint64_t)b[i].integer;
    sum += gap * gap;
  }
  return (thx_wide){.integer = (int64_t)((uint64_t)gain.integer * sum)};
}

thx_status thx_math_match(thx_call *call) {
  thx_operand *in = call->in;
  thx_dtype wide = thx_wide_dtype(call->request->dtype);
  THX_TRY(thx_check_not_empty(&in[0]));
  THX_TRY(thx_check_not_empty(&in[1]));
  int64_t size[] = {in[0].geometry.size[0], in[1].geometry.size[0]}, width = in[0].numel / size[0];
  if (in[1].numel / size[1] != width) {
    return thx_refuse("the rows of %s and %s differ in size", thx_shape_text(&in[0]).text,
                      thx_shape_text(&in[1]).text);
  }
  const thx_wide *a = thx_call_gather(call, &in[0], wide);
  const thx_wide *b = a ? thx_call_gather(call, &in[1], wide) : NULL;
  if (!b) return THX_ERROR_MEMORY;
  THX_TRY(thx_call_output(call, 2, size));
  thx_stream out;
  thx_wide block[THX_BLOCK];
  thx_stream_init(&out, &call->out[0]);
  THX_EACH_BLOCK(begin, count, call->out[0].numel) {
    for (int64_t i = 0, at = begin; i < count; i++, at++) {
      block[i] = scaled_distance(wide, a + at / size[1] * width, b + at % size[1] * width, width,
                                 call->request->values[0]);
    }
    thx_stream_write(&out, begin, count, wide, block);
  }
  return THX_OK;
}
