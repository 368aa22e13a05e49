/* Reading and writing through an index tensor. Each operation is a gather or a scatter, once its
 * operands are viewed in one shape. */
#include <string.h>

#include "kernels/math/formulas.h"
#include "kernels/math/plain.h"

/* The inputs, and the operands of the loop. */
enum { INDEX, SOURCE };
enum { INDEXED = 1, PLAIN };

typedef enum { TAKE, STORE, ACCUMULATE } action;

typedef struct {
  action what;
  thx_dtype dtype;
  int64_t pitch; /* bytes per unit of an index */
  int64_t base;  /* the index of the first element */
} transfer;

#define ADD_AS(T)               \
  {                             \
    T sum, x;                   \
    memcpy(&sum, to, sizeof x); \
    memcpy(&x, from, sizeof x); \
    sum = (T)(sum + x);         \
    memcpy(to, &sum, sizeof x); \
    break;                      \
  }

/* For the types that C cannot add. */
static void add_through_float(thx_dtype dtype, char *to, const char *from) {
  float sum, x;
  thx_elements_cast(THX_DTYPE_Float, &sum, dtype, to, 1);
  thx_elements_cast(THX_DTYPE_Float, &x, dtype, from, 1);
  sum += x;
  thx_elements_cast(dtype, to, THX_DTYPE_Float, &sum, 1);
}

THX_ALWAYS_INLINE void add_element(thx_dtype dtype, char *to, const char *from) {
  switch (dtype) {
    // clang-format off
    case THX_DTYPE_Byte:
    case THX_DTYPE_Char: ADD_AS(uint8_t)
    case THX_DTYPE_Short: ADD_AS(uint16_t)
    case THX_DTYPE_Int: ADD_AS(uint32_t)
    case THX_DTYPE_Long: ADD_AS(uint64_t)
    case THX_DTYPE_Float: ADD_AS(float)
    case THX_DTYPE_Double: ADD_AS(double)
    // clang-format on
    default:
      add_through_float(dtype, to, from);
  }
}

THX_ALWAYS_INLINE void transfer_each(transfer job, thx_dtype dtype, char *const *data,
                                     const int64_t *step, int64_t count) {
  action what = job.what;
  size_t size = (size_t)thx_element_size(dtype);
  char *indices = data[INDEX], *indexed = data[INDEXED], *plain = data[PLAIN];
  int64_t index_step = step[INDEX], indexed_step = step[INDEXED], plain_step = step[PLAIN];
  for (int64_t i = 0, index; i < count; i++) {
    memcpy(&index, indices + i * index_step, sizeof index);
    char *chosen = indexed + i * indexed_step + (index - job.base) * job.pitch;
    char *other = plain + i * plain_step;
    if (what == ACCUMULATE) {
      add_element(dtype, chosen, other);
    } else {
      memcpy(what == TAKE ? other : chosen, what == TAKE ? chosen : other, size);
    }
  }
}

/* A row of adjacent elements that share one index. Says whether it could do them all at once. */
static bool transfer_run(const transfer *job, char *const *data, int64_t count) {
  int64_t size = thx_element_size(job->dtype), index;
  memcpy(&index, data[INDEX], sizeof index);
  char *chosen = data[INDEXED] + (index - job->base) * job->pitch, *other = data[PLAIN];
  if (job->what != ACCUMULATE) {
    memcpy(job->what == TAKE ? other : chosen, job->what == TAKE ? chosen : other,
           (size_t)(count * size));
    return true;
  }
  bool is_aligned = !(((uintptr_t)chosen | (uintptr_t)other) & (uintptr_t)(size - 1));
  if (job->dtype > THX_DTYPE_Double || !is_aligned) return false;
  thx_formula_for(THX_FORMULA_add, job->dtype)(chosen, chosen, other, NULL, thx_no_values, count);
  return true;
}

static void transfer_row(char *const *data, const int64_t *step, int64_t count, void *context) {
  const transfer *job = context;
  int64_t size = thx_element_size(job->dtype);
  if (!step[INDEX] && step[INDEXED] == size && step[PLAIN] == size &&
      transfer_run(job, data, count))
    return;
  switch (job->dtype) {
#define CASE(name)                                            \
  case THX_DTYPE_##name:                                      \
    transfer_each(*job, THX_DTYPE_##name, data, step, count); \
    break;
    CASE(Byte)
    CASE(Int)
    CASE(Long)
    CASE(Float)
    CASE(Double) /* the common types get their own loops */
#undef CASE
    default:
      transfer_each(*job, job->dtype, data, step, count);
  }
}

static void run_transfer(action what, const thx_operand *index, const thx_operand *indexed,
                         int64_t stride, int64_t base, const thx_operand *plain) {
  transfer job = {what, indexed->dtype, stride * thx_element_size(indexed->dtype), base};
  thx_loop loop;
  if (index->numel == 0) return;
  thx_loop_init(&loop, 3, (const thx_operand *[]){index, indexed, plain}, THX_ROW_MAJOR);
  thx_loop_run(&loop, 0, loop.numel, transfer_row, &job);
}

static void view_corner(thx_operand *self, const thx_operand *source, const thx_operand *shape) {
  thx_view_of(self, source);
  for (int d = 0; d < shape->geometry.rank; d++) self->geometry.size[d] = shape->geometry.size[d];
}

/* The others have the rank of `index`, and are at least as large wherever it is not choosing. */
static void transfer_along(action what, const thx_operand *index, const thx_operand *indexed,
                           const thx_request *request, const thx_operand *plain) {
  int dim = request->dim;
  thx_operand indexed_view, plain_view;
  view_corner(&indexed_view, indexed, index);
  view_corner(&plain_view, plain, index);
  indexed_view.geometry.stride[dim] = 0;
  run_transfer(what, index, &indexed_view, indexed->geometry.stride[dim], request->from_one,
               &plain_view);
}

/* ---- Checks ---- */

static thx_status check_indices(const thx_operand *index, int64_t lowest, int64_t size) {
  thx_stream stream;
  thx_block buffer;
  uint64_t first = (uint64_t)thx_max(lowest, 0);
  thx_stream_init(&stream, index);
  THX_EACH_BLOCK(begin, count, index->numel) {
    const int64_t *values = thx_stream_read(&stream, begin, count, THX_DTYPE_Long, &buffer);
    uint64_t signs = 0; /* a quick look, which vectorises */
    for (int64_t i = 0; i < count; i++) {
      signs |= ((uint64_t)values[i] - first) | ((uint64_t)size - 1 - (uint64_t)values[i]);
    }
    for (int64_t i = 0; signs >> 63 && i < count; i++) {
      if (values[i] >= lowest && values[i] < size) continue;
      return thx_fail(THX_ERROR_INDEX, "index out of range: %ld is not in [%ld, %ld)", values[i],
                      lowest, size);
    }
  }
  return THX_OK;
}

static thx_status check_indices_along(const thx_operand *index, const thx_operand *indexed,
                                      const thx_request *request) {
  int64_t base = request->from_one;
  return check_indices(index, base, thx_checked_sum(indexed->geometry.size[request->dim], base));
}

static thx_status check_vector(const thx_operand *index, const thx_operand *indexed,
                               const thx_request *request) {
  THX_TRY(thx_check_dim(indexed, request->dim));
  if (index->numel > 0) THX_TRY(thx_check_rank(index, 1, "the index"));
  return check_indices_along(index, indexed, request);
}

/* `free_dim` may have any size. */
static thx_status check_covers(const thx_operand *tensor, const thx_operand *index, int free_dim) {
  bool covers = tensor->geometry.rank == index->geometry.rank;
  for (int d = 0; covers && d < index->geometry.rank; d++) {
    covers = d == free_dim || tensor->geometry.size[d] >= index->geometry.size[d];
  }
  if (covers || index->numel == 0) return THX_OK;
  return thx_refuse(
      "inconsistent tensor size: an index of size %s does not fit a tensor of size %s",
      thx_shape_text(index).text, thx_shape_text(tensor).text);
}

static thx_status check_full(const thx_operand *index, const thx_operand *indexed,
                             const thx_request *request) {
  THX_TRY(thx_check_dim(indexed, request->dim));
  THX_TRY(check_covers(indexed, index, request->dim));
  return check_indices_along(index, indexed, request);
}

/* ---- Along a dimension ---- */

/* A vector of indices, repeated over the other dimensions of `like`. */
static void view_spread(thx_operand *self, const thx_operand *vector, const thx_operand *like,
                        int dim) {
  thx_view_repeat(self, THX_DTYPE_Long, vector->data, like);
  self->geometry.size[dim] = vector->numel;
  self->geometry.stride[dim] = vector->numel > 0 ? vector->geometry.stride[0] : 0;
  self->numel = thx_geometry_numel(&self->geometry);
}

/* Writes the source, or else the request's value. */
static void write_along(thx_call *call, const thx_operand *index) {
  thx_dtype dtype = call->request->dtype;
  thx_operand repeated;
  thx_wide element;
  thx_elements_cast(dtype, &element, thx_wide_dtype(dtype), &call->request->values[0], 1);
  thx_view_repeat(&repeated, dtype, &element, index);
  transfer_along(call->variant == THX_ADD ? ACCUMULATE : STORE, index, &call->out[0], call->request,
                 call->input_count > SOURCE ? &call->in[SOURCE] : &repeated);
}

THX_ALWAYS_INLINE void select_slices(const thx_plain *in, const int64_t *indices, int64_t count,
                                     int64_t base, char *out, size_t width) {
  for (int64_t plane = 0; plane < in->outer; plane++) {
    const char *slices = in->data + plane * in->length * width;
    for (int64_t i = 0; i < count; i++, out += width) {
      memcpy(out, slices + (indices[i] - base) * width, width);
    }
  }
}

bool thx_plain_select(const thx_plain *in, const int64_t *indices, int64_t count, int64_t base,
                      char *out) {
  for (int64_t i = 0; i < count; i++) {
    if ((uint64_t)indices[i] - (uint64_t)base >= (uint64_t)in->length) return false;
  }
  size_t width = (size_t)(in->inner * thx_element_size(in->dtype));
  if (width == 4) { /* a constant width needs no call of memcpy */
    select_slices(in, indices, count, base, out, 4);
  } else if (width == 8) {
    select_slices(in, indices, count, base, out, 8);
  } else {
    select_slices(in, indices, count, base, out, width);
  }
  return true;
}

thx_status thx_math_index_select(thx_call *call) {
  int dim = call->request->dim;
  thx_operand *in = call->in, index;
  THX_TRY(check_vector(&in[INDEX], &in[SOURCE], call->request));
  THX_TRY(thx_call_output_along(call, &in[SOURCE], dim, in[INDEX].numel));
  thx_plain source;
  if (thx_plain_of(&source, &in[SOURCE], dim) && thx_view_is_flat(&in[INDEX]) &&
      thx_view_is_flat(&call->out[0]) &&
      thx_plain_select(&source, (const int64_t *)in[INDEX].data, in[INDEX].numel,
                       call->request->from_one, call->out[0].data)) {
    return THX_OK;
  }
  view_spread(&index, &in[INDEX], &in[SOURCE], dim);
  transfer_along(TAKE, &index, &in[SOURCE], call->request, &call->out[0]);
  return THX_OK;
}

thx_status thx_math_index_update(thx_call *call) {
  int dim = call->request->dim;
  thx_operand *in = call->in, index;
  call->accumulates = call->variant == THX_ADD;
  THX_TRY(thx_call_output_in_place(call));
  THX_TRY(check_vector(&in[INDEX], &call->out[0], call->request));
  view_spread(&index, &in[INDEX], &call->out[0], dim);
  if (call->input_count > SOURCE && (index.numel > 0 || in[SOURCE].numel > 0) &&
      !thx_have_same_shape(&index, &in[SOURCE])) {
    return thx_refuse("inconsistent tensor size: the indices ask for a source of size %s, not %s",
                      thx_shape_text(&index).text, thx_shape_text(&in[SOURCE]).text);
  }
  write_along(call, &index);
  return THX_OK;
}

/* TH never resized this result, so only an empty one is. */
thx_status thx_math_gather(thx_call *call) {
  thx_operand *in = call->in;
  THX_TRY(check_full(&in[INDEX], &in[SOURCE], call->request));
  bool is_empty = thx_tensor_numel(call->request->outputs[0]) == 0;
  THX_TRY(is_empty ? thx_call_output_like(call, &in[INDEX]) : thx_call_output_in_place(call));
  THX_TRY(check_covers(&call->out[0], &in[INDEX], -1));
  transfer_along(TAKE, &in[INDEX], &in[SOURCE], call->request, &call->out[0]);
  return THX_OK;
}

thx_status thx_math_scatter(thx_call *call) {
  thx_operand *in = call->in;
  call->accumulates = call->variant == THX_ADD;
  THX_TRY(thx_call_output_in_place(call));
  THX_TRY(check_full(&in[INDEX], &call->out[0], call->request));
  if (call->input_count > SOURCE) THX_TRY(check_covers(&in[SOURCE], &in[INDEX], -1));
  write_along(call, &in[INDEX]);
  return THX_OK;
}

/* ---- By position in row-major order, where a negative one counts from the end ---- */

static thx_status copy_positions(thx_call *call, int64_t numel, int64_t **positions) {
  THX_TRY(check_indices(&call->in[INDEX], -numel, numel));
  *positions = thx_call_gather(call, &call->in[INDEX], THX_DTYPE_Long);
  return *positions ? THX_OK : THX_ERROR_MEMORY;
}

/* Turns the positions into offsets on the way. */
static void transfer_flat(action what, int64_t *positions, const thx_operand *indexed,
                          const thx_operand *plain) {
  for (int64_t i = 0; i < plain->numel; i++) {
    int64_t position = positions[i] + (positions[i] < 0 ? indexed->numel : 0), offset = 0;
    for (int d = indexed->geometry.rank - 1; d >= 0; d--) {
      offset += position % indexed->geometry.size[d] * indexed->geometry.stride[d];
      position /= indexed->geometry.size[d];
    }
    positions[i] = offset;
  }
  thx_operand offsets, origin;
  thx_view_dense(&offsets, THX_DTYPE_Long, positions, plain);
  thx_view_repeat(&origin, indexed->dtype, indexed->data, plain);
  run_transfer(what, &offsets, &origin, 1, 0, plain);
}

thx_status thx_math_take(thx_call *call) {
  int64_t *positions;
  THX_TRY(copy_positions(call, call->in[SOURCE].numel, &positions));
  THX_TRY(thx_call_output_like(call, &call->in[INDEX]));
  transfer_flat(TAKE, positions, &call->in[SOURCE], &call->out[0]);
  return THX_OK;
}

thx_status thx_math_put(thx_call *call) {
  int64_t *positions;
  THX_TRY(thx_check_same_count(&call->in[INDEX], &call->in[SOURCE]));
  THX_TRY(thx_call_output_in_place(call));
  THX_TRY(copy_positions(call, call->out[0].numel, &positions));
  transfer_flat(call->request->flag ? ACCUMULATE : STORE, positions, &call->out[0],
                &call->in[SOURCE]);
  return THX_OK;
}
