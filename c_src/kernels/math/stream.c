/* Streams and views, on the strided iterator. */
#include "kernels/math/stream.h"

#include <string.h>

#include "kernels/copy_plan.h"

void thx_stream_init(thx_stream *self, const thx_operand *operand) {
  self->dtype = operand->dtype;
  self->flat = thx_view_is_flat(operand) ? operand->data : NULL;
  self->width = operand->numel;
  self->step = thx_element_size(self->dtype);
  if (self->flat || operand->numel == 0) return;
  thx_loop_init(&self->rows, 1, &operand, THX_ROW_MAJOR);
  thx_walk *walk = &self->rows.walks[0];
  self->width = walk->size[0];
  self->step = walk->step[0];
  if (walk->rank == 1) {
    walk->size[0] = 1;
    return;
  }
  walk->rank--;
  for (int d = 0; d < walk->rank; d++) {
    walk->size[d] = walk->size[d + 1];
    walk->step[d] = walk->step[d + 1];
  }
}

void thx_stream_init_moved(thx_stream *self, const thx_operand *operand, int dim, bool first) {
  thx_operand view;
  thx_view_of(&view, operand);
  for (; first && dim > 0; dim--) thx_geometry_transpose(&view.geometry, dim, dim - 1);
  for (; !first && dim + 1 < view.geometry.rank; dim++) {
    thx_geometry_transpose(&view.geometry, dim, dim + 1);
  }
  thx_stream_init(self, &view);
}

THX_ALWAYS_INLINE void move_each(char *to, int64_t to_step, const char *from, int64_t from_step,
                                 int64_t count, size_t size) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, size);
}

void thx_elements_move(char *to, int64_t to_step, const char *from, int64_t from_step,
                       int64_t count, int64_t size) {
  if (to_step == size && from_step == size) {
    memcpy(to, from, (size_t)(count * size));
  } else if (size == 4) {
    move_each(to, to_step, from, from_step, count, 4);
  } else if (size == 8) {
    move_each(to, to_step, from, from_step, count, 8);
  } else if (size == 1) {
    move_each(to, to_step, from, from_step, count, 1);
  } else {
    move_each(to, to_step, from, from_step, count, 2);
  }
}

/* Moves the same columns of some rows into a buffer, or out of it. */
typedef struct {
  const thx_stream *stream;
  bool writes;
  char *packed;
  int64_t first_column, columns;
} packing;

static void pack_rows(char *const *data, const int64_t *step, int64_t rows, void *context) {
  enum { NARROW = 16 }; /* rows shorter than this go faster a column at a time */
  packing *job = context;
  int64_t size = thx_element_size(job->stream->dtype);
  int by_column = job->columns < NARROW && rows > job->columns;
  int64_t count[] = {rows, job->columns}, packed_step[] = {job->columns * size, size};
  int64_t own_step[] = {step[0], job->stream->step};
  for (int64_t i = 0; i < count[by_column]; i++) {
    char *own = data[0] + job->first_column * own_step[1] + i * own_step[by_column];
    char *packed = job->packed + i * packed_step[by_column];
    if (job->writes) {
      thx_elements_move(own, own_step[!by_column], packed, packed_step[!by_column],
                        count[!by_column], size);
    } else {
      thx_elements_move(packed, packed_step[!by_column], own, own_step[!by_column],
                        count[!by_column], size);
    }
  }
  job->packed += rows * packed_step[0];
}

/* A range is the end of a row, then whole rows, then the start of a row. */
static void run_packed(const thx_stream *self, int64_t begin, int64_t count, bool writes,
                       const void *packed) {
  packing job = {self, writes, (char *)packed, begin % self->width, 0};
  for (int64_t row = begin / self->width; count > 0; job.first_column = 0) {
    job.columns = thx_min(count, self->width - job.first_column);
    int64_t rows = job.columns == self->width ? count / self->width : 1;
    thx_loop_run(&self->rows, row, row + rows, pack_rows, &job);
    row += rows;
    count -= rows * job.columns;
  }
}

void thx_stream_gather(const thx_stream *self, int64_t begin, int64_t count, thx_dtype as,
                       void *buffer) {
  if (self->flat) {
    thx_elements_cast(as, buffer, self->dtype, thx_stream_direct(self, begin, self->dtype), count);
  } else if (as == self->dtype) {
    run_packed(self, begin, count, false, buffer);
  } else {
    thx_block raw;
    THX_EACH_BLOCK(done, part, count) {
      run_packed(self, begin + done, part, false, &raw);
      thx_elements_cast(as, (char *)buffer + done * thx_element_size(as), self->dtype, &raw, part);
    }
  }
}

void thx_stream_write(const thx_stream *self, int64_t begin, int64_t count, thx_dtype as,
                      const void *values) {
  if (self->flat) {
    void *place = thx_stream_direct(self, begin, self->dtype);
    if (place != values) thx_elements_cast(self->dtype, place, as, values, count);
  } else if (as == self->dtype) {
    run_packed(self, begin, count, true, values);
  } else {
    thx_block raw;
    THX_EACH_BLOCK(done, part, count) {
      const char *from = (const char *)values + done * thx_element_size(as);
      thx_elements_cast(self->dtype, &raw, as, from, part);
      run_packed(self, begin + done, part, true, &raw);
    }
  }
}

/* ---- Views ---- */

void thx_view_of(thx_operand *self, const thx_operand *source) {
  self->data = source->data;
  self->dtype = source->dtype;
  self->numel = source->numel;
  thx_geometry_copy(&self->geometry, &source->geometry);
}

void thx_view_narrow(thx_operand *self, int dim, int64_t start, int64_t length) {
  self->data += start * self->geometry.stride[dim] * thx_element_size(self->dtype);
  self->geometry.size[dim] = length;
  self->numel = thx_geometry_numel(&self->geometry);
}

void thx_view_diagonal(thx_operand *self, const thx_operand *matrix, int64_t k) {
  const int64_t *size = matrix->geometry.size, *stride = matrix->geometry.stride;
  bool exists = k > -size[0] && k < size[1];
  int64_t row = exists && k < 0 ? -k : 0, column = exists && k > 0 ? k : 0;
  thx_view_of(self, matrix);
  self->data += (row * stride[0] + column * stride[1]) * thx_element_size(self->dtype);
  self->numel = self->geometry.size[0] = exists ? thx_min(size[0] - row, size[1] - column) : 0;
  self->geometry.stride[0] = stride[0] + stride[1];
  self->geometry.rank = 1;
}

void thx_view_repeat(thx_operand *self, thx_dtype dtype, void *element, const thx_operand *like) {
  thx_view_of(self, like);
  self->data = element;
  self->dtype = dtype;
  for (int d = 0; d < self->geometry.rank; d++) self->geometry.stride[d] = 0;
}

void thx_view_dense(thx_operand *self, thx_dtype dtype, void *data, const thx_operand *like) {
  thx_view_repeat(self, dtype, data, like);
  int64_t stride = 1;
  for (int d = self->geometry.rank - 1; d >= 0; d--) {
    self->geometry.stride[d] = stride;
    stride *= self->geometry.size[d];
  }
}

void thx_view_copy(const thx_operand *to, const thx_operand *from) {
  bool is_short = to->numel < THX_LONG_WORK_BYTES / (int64_t)sizeof(thx_wide);
  if (is_short && thx_view_is_flat(to) && thx_view_is_flat(from)) {
    thx_elements_cast(to->dtype, to->data, from->dtype, from->data, to->numel);
  } else if (to->numel > 0) {
    thx_copy_elements(to, from, THX_ROW_MAJOR, NULL);
  }
}

void thx_view_fill(const thx_operand *self, int64_t value) {
  thx_operand source;
  int64_t element;
  thx_elements_cast(self->dtype, &element, THX_DTYPE_Long, &value, 1);
  thx_view_repeat(&source, self->dtype, &element, self);
  thx_view_copy(self, &source);
}

void thx_views_reorder(int count, thx_operand *const *operands) {
  const thx_geometry *first = &operands[0]->geometry;
  for (int placed = 1; placed < first->rank; placed++) {
    for (int d = placed; d > 0 && first->stride[d - 1] < first->stride[d]; d--) {
      for (int i = 0; i < count; i++) thx_geometry_transpose(&operands[i]->geometry, d - 1, d);
    }
  }
}

bool thx_view_is_distinct(const thx_operand *self) {
  if (thx_view_is_flat(self)) return true;
  thx_operand view;
  thx_view_of(&view, self);
  thx_views_reorder(1, (thx_operand *[]){&view});
  int64_t reach = 0;
  for (int d = view.geometry.rank - 1; d >= 0; d--) {
    if (view.geometry.size[d] > 1 && view.geometry.stride[d] <= reach) return false;
    reach += (view.geometry.size[d] - 1) * view.geometry.stride[d];
  }
  return true;
}
