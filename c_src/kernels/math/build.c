/* Tensors made from constants, sequences and pieces of other tensors. */
#include <math.h>
#include <string.h>

#include "kernels/math/plain.h"

thx_status thx_math_constant(thx_call *call) {
  call->in_step = 1;
  THX_TRY(call->input_count ? thx_call_output_like(call, &call->in[0])
                            : thx_call_output_listed(call));
  thx_view_fill(&call->out[0], call->variant);
  return THX_OK;
}

thx_status thx_math_reshape(thx_call *call) {
  thx_operand shape;
  THX_TRY(thx_call_listed_shape(call, &shape.geometry));
  shape.numel = shape.geometry.rank ? thx_geometry_numel(&shape.geometry) : 0;
  THX_TRY(thx_check_same_count(&shape, &call->in[0]));
  THX_TRY(thx_call_output_like(call, &shape));
  thx_view_copy(&call->out[0], &call->in[0]);
  return THX_OK;
}

/* ---- Sequences ---- */

/* As in TH, a result with the right number of elements keeps its shape. */
static thx_status open_sequence(thx_call *call, int64_t length, thx_stream *out) {
  bool fits = thx_tensor_numel(call->request->outputs[0]) == length;
  THX_TRY(fits ? thx_call_output_in_place(call) : thx_call_output(call, 1, &length));
  thx_stream_init(out, &call->out[0]);
  return THX_OK;
}

/* The number of elements, or -1 if there are too many. */
static int64_t range_length(const thx_call *call) {
  const thx_wide *values = call->request->values;
  bool is_closed = call->variant == THX_CLOSED;
  if (thx_is_floating(call->request->dtype)) {
    double steps = (values[1].floating - values[0].floating) / values[2].floating;
    return steps < 0x1p62 ? (int64_t)(is_closed ? steps + 1 : ceil(steps)) : -1;
  }
  uint64_t span = (uint64_t)values[1].integer - (uint64_t)values[0].integer;
  uint64_t step = (uint64_t)values[2].integer;
  if (values[2].integer < 0) span = -span, step = -step;
  return span / step >> 62 ? -1 : (int64_t)(span / step) + (is_closed || span % step != 0);
}

static bool range_is_in_order(const thx_call *call) {
  const thx_wide *values = call->request->values;
  const thx_wide *low = &values[thx_call_real(call, 2) < 0], *high = &values[low == values];
  return thx_is_floating(call->request->dtype) ? low->floating <= high->floating
                                               : low->integer <= high->integer;
}

thx_status thx_math_range(thx_call *call) {
  thx_wide start = call->request->values[0], step = call->request->values[2];
  thx_dtype wide = thx_wide_dtype(call->request->dtype);
  if (thx_call_real(call, 2) == 0 || !isfinite(thx_call_real(call, 2))) {
    return thx_refuse("step must be a finite number other than 0");
  }
  if (!range_is_in_order(call)) {
    return thx_refuse("a step of %g does not lead from %g to %g", thx_call_real(call, 2),
                      thx_call_real(call, 0), thx_call_real(call, 1));
  }
  int64_t length = range_length(call);
  if (length < 0) return thx_refuse("the range has too many elements");
  thx_stream out;
  thx_block block;
  THX_TRY(open_sequence(call, length, &out));
  THX_EACH_BLOCK(begin, count, length) {
    for (int64_t i = 0; i < count; i++) {
      if (wide == THX_DTYPE_Double) {
        block.floats[i] = start.floating + (double)(begin + i) * step.floating;
      } else {
        block.bits[i] = (uint64_t)start.integer + (uint64_t)(begin + i) * (uint64_t)step.integer;
      }
    }
    thx_stream_write(&out, begin, count, wide, &block);
  }
  return THX_OK;
}

thx_status thx_math_space(thx_call *call) {
  double start = thx_call_real(call, 0), stop = thx_call_real(call, 1);
  int64_t length = call->request->count[0];
  if (length < 1 || (length == 1 && start != stop)) {
    return thx_refuse("invalid number of points: %ld from %g to %g", length, start, stop);
  }
  thx_stream out;
  thx_block block;
  THX_TRY(open_sequence(call, length, &out));
  THX_EACH_BLOCK(begin, count, length) {
    for (int64_t i = 0, at = begin; i < count; i++, at++) {
      double x =
          at + 1 == length ? stop : start + (double)at * (stop - start) / (double)(length - 1);
      block.floats[i] = call->variant == THX_LOGARITHMIC ? pow(10, x) : x;
    }
    thx_stream_write(&out, begin, count, THX_DTYPE_Double, &block);
  }
  return THX_OK;
}

/* ---- Matrices ---- */

thx_status thx_math_eye(thx_call *call) {
  int64_t rows = call->request->count[0], columns = call->request->count[1];
  thx_operand diagonal;
  if (rows <= 0) return thx_refuse("the number of rows must be positive, not %ld", rows);
  THX_TRY(thx_call_output(call, 2, (int64_t[]){rows, columns > 0 ? columns : rows}));
  thx_view_fill(&call->out[0], 0);
  thx_view_diagonal(&diagonal, &call->out[0], 0);
  thx_view_fill(&diagonal, 1);
  return THX_OK;
}

thx_status thx_math_diag(thx_call *call) {
  thx_operand *in = &call->in[0], *out = &call->out[0], diagonal;
  int64_t k = call->request->count[0];
  if (in->geometry.rank == 1) {
    int64_t side = thx_checked_sum(in->numel, k < 0 ? -k : k);
    if (side < 0) return thx_refuse("the matrix has too many elements");
    THX_TRY(thx_call_output(call, 2, (int64_t[]){side, side}));
    thx_view_fill(out, 0);
    thx_view_diagonal(&diagonal, out, k);
    thx_view_copy(&diagonal, in);
    return THX_OK;
  }
  if (in->geometry.rank != 2) {
    return thx_refuse("expected a matrix or a vector, but got size %s", thx_shape_text(in).text);
  }
  thx_view_diagonal(&diagonal, in, k);
  THX_TRY(thx_call_output_like(call, &diagonal));
  thx_view_diagonal(&diagonal, in, k);
  thx_view_copy(out, &diagonal);
  return THX_OK;
}

/* Returns how many elements of a row tril or triu sets to zero, from column `*first` on. */
static int64_t zeros_in_row(int variant, int64_t k, int64_t row, int64_t rows, int64_t columns,
                            int64_t *first) {
  bool is_lower = variant == THX_LOWER;
  int64_t edge = thx_max(0, thx_min(row + thx_max(-rows, thx_min(k, columns)) + is_lower, columns));
  *first = is_lower ? edge : 0;
  return is_lower ? columns - edge : edge;
}

void thx_plain_triangle(const thx_plain *in, int variant, int64_t k, char *out) {
  enum { CACHED_BYTES = 1 << 14 }; /* so much is quicker copied whole than a row at a time */
  int64_t size = thx_element_size(in->dtype), pitch = in->length * size;
  const char *from = in->data;
  if (from != out && in->outer * pitch <= CACHED_BYTES)
    from = memcpy(out, from, (size_t)(in->outer * pitch));
  for (int64_t row = 0, first; row < in->outer; row++, from += pitch, out += pitch) {
    int64_t zeros = size * zeros_in_row(variant, k, row, in->outer, in->length, &first);
    int64_t kept_at = variant == THX_LOWER ? 0 : zeros;
    if (from != out) memcpy(out + kept_at, from + kept_at, (size_t)(pitch - zeros));
    if (zeros > 0) memset(out + first * size, 0, (size_t)zeros);
  }
}

thx_status thx_math_triangle(thx_call *call) {
  static const thx_block zeros;
  thx_operand *in = &call->in[0];
  THX_TRY(thx_check_rank(in, 2, "the matrix"));
  call->in_step = 1;
  THX_TRY(thx_call_output_like(call, in));
  thx_plain plain;
  if (thx_plain_of(&plain, in, 1) && thx_view_is_flat(&call->out[0])) {
    thx_plain_triangle(&plain, call->variant, call->request->count[0], call->out[0].data);
    return THX_OK;
  }
  if (call->out[0].data != in->data) thx_view_copy(&call->out[0], in);
  int64_t rows = in->geometry.size[0], columns = in->geometry.size[1];
  thx_stream out;
  thx_stream_init(&out, &call->out[0]);
  for (int64_t row = 0, first; row < rows; row++) {
    int64_t total =
        zeros_in_row(call->variant, call->request->count[0], row, rows, columns, &first);
    THX_EACH_BLOCK(at, count, total) {
      thx_stream_write(&out, row * columns + first + at, count, out.dtype, &zeros);
    }
  }
  return THX_OK;
}

/* ---- Concatenation ---- */

/* TH took the dimensions that a tensor lacks to have size 1. */
static void pad(thx_geometry *geometry, int rank) {
  for (; geometry->rank < rank; geometry->rank++) {
    geometry->size[geometry->rank] = 1;
    geometry->stride[geometry->rank] = 0;
  }
}

/* Leaves `joined` with rank 0 if all inputs are empty. */
static thx_status join_shapes(thx_call *call, int rank, int dim, thx_geometry *joined) {
  joined->rank = 0;
  for (thx_operand *in = call->in; in < call->in + call->input_count; in++) {
    if (in->numel == 0) continue;
    pad(&in->geometry, rank);
    if (joined->rank == 0) {
      thx_geometry_copy(joined, &in->geometry);
      continue;
    }
    for (int d = 0; d < rank; d++) {
      if (d == dim || in->geometry.size[d] == joined->size[d]) continue;
      return thx_refuse("inconsistent tensor sizes: cannot join %s to %s in dimension %d",
                        thx_shape_text(in).text, thx_list_text(rank, joined->size).text, dim);
    }
    joined->size[dim] = thx_checked_sum(joined->size[dim], in->geometry.size[dim]);
    if (joined->size[dim] < 0) return thx_refuse("the result has too many elements");
  }
  return THX_OK;
}

thx_status thx_math_cat(thx_call *call) {
  int dim = call->request->dim, rank = 1;
  if (dim < -2 || dim >= THX_MAX_RANK || (dim == -1 && call->request->from_one)) {
    return thx_fail(THX_ERROR_INDEX, "invalid dimension %ld", (long)dim + call->request->from_one);
  }
  for (int i = 0; i < call->input_count; i++) rank = (int)thx_max(rank, call->in[i].geometry.rank);
  if (dim < 0) dim = rank - 1; /* -1 in PyTorch, and -2 in Torch7 */
  thx_geometry joined;
  THX_TRY(join_shapes(call, (int)thx_max(rank, dim + 1), dim, &joined));
  THX_TRY(thx_call_output(call, joined.rank, joined.size));
  int64_t start = 0;
  for (thx_operand *in = call->in, part; in < call->in + call->input_count; in++) {
    if (in->numel == 0) continue;
    thx_view_of(&part, &call->out[0]);
    thx_view_narrow(&part, dim, start, in->geometry.size[dim]);
    thx_view_copy(&part, in);
    start += in->geometry.size[dim];
  }
  return THX_OK;
}
