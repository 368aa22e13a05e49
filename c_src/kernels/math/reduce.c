/* Reductions, running totals, and what is built on them. */
#include <math.h>

#include "kernels/math/fold.h"
#include "kernels/math/plain.h"

static bool needs_floats(thx_reduction reduction) {
  return reduction >= THX_MEAN && reduction <= THX_DEVIATION;
}

static thx_status check_floating(const thx_call *call) {
  if (thx_is_floating(call->request->dtype)) return THX_OK;
  return thx_refuse("%s is only supported for floating-point type tensors",
                    thx_op_name(call->request->op));
}

static bool reduce_plainly(const thx_call *call, double parameter) {
  const thx_operand *places = call->output_count == 2 ? &call->out[1] : NULL;
  thx_plain in;
  return thx_plain_of(&in, &call->in[0], call->request->dim) && thx_view_is_flat(&call->out[0]) &&
         (!places || thx_view_is_flat(places)) &&
         thx_plain_reduce(&in, call->variant, parameter, call->out[0].data,
                          places ? (int64_t *)places->data : NULL);
}

thx_status thx_math_reduce(thx_call *call) {
  if (needs_floats(call->variant)) THX_TRY(check_floating(call));
  THX_TRY(thx_check_dim(&call->in[0], call->request->dim));
  THX_TRY(thx_call_output_reduced(call));
  double parameter = thx_reduction_parameter(call->request, call->variant);
  if (reduce_plainly(call, parameter)) return THX_OK;
  thx_lines lines;
  thx_stream out[2];
  thx_block results, places;
  thx_lines_along(&lines, &call->in[0], call->request->dim);
  for (int o = 0; o < call->output_count; o++) thx_stream_init(&out[o], &call->out[o]);
  THX_EACH_BLOCK(first, count, lines.count) {
    thx_lines_reduce(&lines, first, count, call->variant, parameter, &results);
    thx_stream_write(&out[0], first, count, lines.wide, &results);
    if (call->output_count == 1) continue;
    thx_lines_find(&lines, first, count, &results, places.integers);
    thx_stream_write(&out[1], first, count, THX_DTYPE_Long, &places);
  }
  return THX_OK;
}

thx_status thx_math_reduce_all(thx_call *call) {
  thx_reduction reduction = call->variant;
  thx_operand *in = call->in;
  bool has_partner = call->input_count == 2;
  if (needs_floats(reduction)) THX_TRY(check_floating(call));
  if (reduction != THX_SUM && reduction != THX_PRODUCT && reduction != THX_NORM) {
    THX_TRY(thx_check_not_empty(in));
  }
  if (has_partner) THX_TRY(thx_check_same_count(&in[0], &in[1]));
  if (!has_partner || thx_have_same_shape(&in[0], &in[1])) {
    thx_views_reorder(call->input_count, (thx_operand *[]){&in[0], &in[1]});
  }
  call->answer = thx_view_reduce(in, has_partner ? &in[1] : NULL, reduction,
                                 thx_reduction_parameter(call->request, reduction));
  return THX_OK;
}

thx_status thx_math_trace(thx_call *call) {
  thx_operand diagonal;
  THX_TRY(thx_check_rank(&call->in[0], 2, "the matrix"));
  thx_view_diagonal(&diagonal, &call->in[0], 0);
  call->answer = thx_view_reduce(&diagonal, NULL, THX_SUM, 0);
  return THX_OK;
}

thx_status thx_math_scan(thx_call *call) {
  int dim = call->request->dim;
  THX_TRY(thx_check_dim(&call->in[0], dim));
  call->in_step = 1;
  THX_TRY(thx_call_output_like(call, &call->in[0]));
  thx_plain in;
  if (thx_plain_of(&in, &call->in[0], dim) && thx_view_is_flat(&call->out[0]) &&
      thx_plain_scan(&in, call->variant, call->out[0].data)) {
    return THX_OK;
  }
  thx_lines lines;
  thx_stream out;
  thx_lines_along(&lines, &call->in[0], dim);
  thx_stream_init_moved(&out, &call->out[0], dim, lines.across);
  thx_lines_scan(&lines, call->variant, &out);
  return THX_OK;
}

thx_status thx_math_renorm(thx_call *call) {
  int dim = call->request->dim;
  double p = thx_call_real(call, 0), limit = thx_call_real(call, 1);
  THX_TRY(check_floating(call));
  THX_TRY(thx_check_dim(&call->in[0], dim));
  if (!(p > 0)) return thx_refuse("non-positive-norm not supported");
  if (call->in[0].geometry.rank < 2) return thx_refuse("need at least 2 dimensions, got 1");
  call->in_step = 1;
  THX_TRY(thx_call_output_like(call, &call->in[0]));
  thx_lines slices = {.wide = THX_DTYPE_Double, .count = call->in[0].geometry.size[dim]};
  thx_stream out;
  thx_block block;
  slices.length = call->in[0].numel / slices.count;
  thx_stream_init_moved(&slices.stream, &call->in[0], dim, true);
  thx_stream_init_moved(&out, &call->out[0], dim, true);
  for (int64_t slice = 0; slice < slices.count; slice++) {
    thx_lines_reduce(&slices, slice, 1, THX_NORM, p, &block);
    double scale = block.floats[0] > limit ? limit / (block.floats[0] + 1e-7) : 1;
    THX_EACH_BLOCK(at, count, slices.length) {
      thx_stream_gather(&slices.stream, slice * slices.length + at, count, slices.wide, &block);
      for (int64_t i = 0; i < count; i++) block.floats[i] *= scale;
      thx_stream_write(&out, slice * slices.length + at, count, slices.wide, &block);
    }
  }
  return THX_OK;
}

/* ---- Histograms ---- */

typedef struct {
  double low, high;
  int64_t count;
  bool in_float; /* TH placed a float with float arithmetic, which decides the values on an edge */
} binning;

static thx_status choose_bins(const thx_call *call, binning *bins) {
  *bins = (binning){thx_call_real(call, 0), thx_call_real(call, 1), call->request->count[0],
                    call->request->dtype != THX_DTYPE_Double};
  if (bins->count <= 0)
    return thx_refuse("the number of bins must be positive, not %ld", bins->count);
  if (bins->low == bins->high) {
    THX_TRY(thx_check_not_empty(&call->in[0]));
    bins->low = thx_view_reduce(&call->in[0], NULL, THX_MINIMUM, 0).floating;
    bins->high = thx_view_reduce(&call->in[0], NULL, THX_MAXIMUM, 0).floating;
  }
  if (bins->low == bins->high) bins->low--, bins->high++;
  if (bins->low <= bins->high && isfinite(bins->high - bins->low)) return THX_OK;
  return thx_refuse("the range [%g, %g] must be finite and in order", bins->low, bins->high);
}

static void tally(const binning *bins, const double *values, int64_t count, int64_t *totals) {
  double low = bins->low, high = bins->high, width = high - low, last = (double)(bins->count - 1);
  bool in_float = bins->in_float && isfinite((float)width);
  for (int64_t i = 0; i < count; i++) {
    if (!(values[i] >= low && values[i] <= high)) continue;
    double place = in_float ? (float)(values[i] - low) / (float)width * (float)bins->count
                            : (values[i] - low) / width * (double)bins->count;
    totals[(int64_t)(place < last ? place : last)]++;
  }
}

thx_status thx_math_histogram(thx_call *call) {
  bool by_row = call->variant == THX_BY_ROW;
  binning bins;
  THX_TRY(check_floating(call));
  if (by_row) THX_TRY(thx_check_rank(&call->in[0], 2, "the input"));
  THX_TRY(choose_bins(call, &bins));
  int64_t rows = by_row ? call->in[0].geometry.size[0] : 1, length = call->in[0].numel / rows;
  int64_t *totals = thx_call_scratch(call, bins.count, sizeof *totals), size[] = {rows, bins.count};
  if (!totals) return THX_ERROR_MEMORY;
  THX_TRY(thx_call_output(call, 1 + by_row, size + !by_row));
  thx_stream in, out;
  thx_block buffer;
  thx_stream_init(&in, &call->in[0]);
  thx_stream_init(&out, &call->out[0]);
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t bin = 0; bin < bins.count; bin++) totals[bin] = 0;
    THX_EACH_BLOCK(at, count, length) {
      const double *values =
          thx_stream_read(&in, row * length + at, count, THX_DTYPE_Double, &buffer);
      tally(&bins, values, count, totals);
    }
    thx_stream_write(&out, row * bins.count, bins.count, THX_DTYPE_Long, totals);
  }
  return THX_OK;
}
