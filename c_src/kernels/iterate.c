/* The strided iterator. */
#include "kernels/iterate.h"

/* Lists the dimensions that are longer than 1, innermost first, and returns how many there are. */
static int list_dims(const thx_geometry *geometry, thx_order order, int *dims) {
  int count = 0;
  for (int d = geometry->rank - 1; d >= 0; d--) {
    if (geometry->size[d] == 1) continue;
    int place = count++;
    for (; order == THX_ANY_ORDER && place > 0 &&
           geometry->stride[dims[place - 1]] > geometry->stride[d];
         place--) {
      dims[place] = dims[place - 1];
    }
    dims[place] = d;
  }
  return count;
}

/* Fills the walks of operands that share a shape. Dimensions merge only where all of them can. */
static void plan_walks(thx_walk *walks, int count, const thx_operand *const *operands,
                       thx_order order) {
  int dims[THX_MAX_RANK];
  int dim_count = list_dims(&operands[0]->geometry, order, dims), rank = 0;
  for (int i = 0; i < count; i++) {
    walks[i].size[0] = 1;
    walks[i].step[0] = thx_element_size(operands[i]->dtype);
  }
  for (int k = 0; k < dim_count; k++) {
    int64_t size = operands[0]->geometry.size[dims[k]], step[THX_MAX_OPERANDS];
    bool merges = rank > 0;
    for (int i = 0; i < count; i++) {
      step[i] = thx_checked_product(operands[i]->geometry.stride[dims[k]],
                                    thx_element_size(operands[i]->dtype));
      merges = merges &&
               step[i] == thx_checked_product(walks[i].size[rank - 1], walks[i].step[rank - 1]);
    }
    for (int i = 0; i < count; i++) {
      if (merges) {
        walks[i].size[rank - 1] = thx_checked_product(walks[i].size[rank - 1], size);
      } else {
        walks[i].size[rank] = size;
        walks[i].step[rank] = step[i];
      }
    }
    rank += !merges;
  }
  for (int i = 0; i < count; i++) {
    walks[i].data = operands[i]->data;
    walks[i].rank = rank ? rank : 1;
  }
}

void thx_loop_init(thx_loop *self, int count, const thx_operand *const *operands, thx_order order) {
  const thx_geometry *first = &operands[0]->geometry;
  self->count = count;
  self->numel = thx_geometry_numel(first);
  self->same_shape = true;
  for (int i = 1; i < count; i++) {
    self->same_shape &= thx_geometry_has_sizes(&operands[i]->geometry, first->rank, first->size);
  }
  if (self->same_shape) {
    plan_walks(self->walks, count, operands, order);
  } else {
    for (int i = 0; i < count; i++) plan_walks(&self->walks[i], 1, &operands[i], THX_ROW_MAJOR);
  }
}

/* Sets `index` to the place of the n-th element, and returns its byte offset. */
static int64_t seek(const thx_walk *walk, int64_t n, int64_t *index) {
  int64_t offset = 0;
  for (int d = 0; d < walk->rank; d++) {
    bool carries = n >= walk->size[d];
    index[d] = carries ? n % walk->size[d] : n;
    n = carries ? n / walk->size[d] : 0;
    offset += index[d] * walk->step[d];
  }
  return offset;
}

/* Moves `index` on by `count`, at most to the end of its row, and returns the change in offset. */
static inline int64_t advance(const thx_walk *walk, int64_t count, int64_t *index) {
  int64_t change = 0;
  int d = 0;
  for (; index[d] + count == walk->size[d]; d++, count = 1) {
    change -= index[d] * walk->step[d];
    index[d] = 0;
  }
  index[d] += count;
  return change + count * walk->step[d];
}

void thx_loop_run(const thx_loop *self, int64_t begin, int64_t end, thx_row_kernel kernel,
                  void *context) {
  int64_t index[THX_MAX_OPERANDS][THX_MAX_RANK], step[THX_MAX_OPERANDS];
  char *data[THX_MAX_OPERANDS];
  if (begin >= end) return;
  for (int i = 0; i < self->count; i++) {
    data[i] = self->walks[i].data + seek(&self->walks[i], begin, index[i]);
    step[i] = self->walks[i].step[0];
  }
  for (int64_t left = end - begin;;) {
    int64_t count = left;
    for (int i = 0; i < self->count; i++) {
      count = thx_min(count, self->walks[i].size[0] - index[i][0]);
    }
    kernel(data, step, count, context);
    if ((left -= count) == 0) return;
    for (int i = 0; i < self->count; i++) data[i] += advance(&self->walks[i], count, index[i]);
  }
}
