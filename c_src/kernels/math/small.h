/* The short path, for small tensors on the cpu whose results already have the right shape.
 *
 * It skips the setting up of a thx_call, which takes longer than the arithmetic of a small tensor.
 * It runs as brief work. It never fails: in any case that it does not cover, which includes every
 * error, it writes nothing and returns false, and the general path takes over. The two paths share
 * their kernels, so they give the same bits. */
#ifndef THX_KERNELS_MATH_SMALL_H
#define THX_KERNELS_MATH_SMALL_H

#include "core/brief.h"
#include "kernels/math/gemm.h"
#include "kernels/math/plain.h"
#include "kernels/math/table.h"

/* Past this many elements, the general path's setting up no longer shows. A power of two. */
enum { THX_SMALL_LIMIT = 1 << 14 };

typedef bool thx_small_function(const thx_request *request, int variant, thx_wide *answer);
thx_small_function thx_small_map, thx_small_equal, thx_small_reduce, thx_small_reduce_all,
    thx_small_trace, thx_small_scan, thx_small_order, thx_small_product, thx_small_draw,
    thx_small_masked_update, thx_small_cat, thx_small_triangle, thx_small_diag,
    thx_small_index_select;

/* The families that have a short path, for the table of operations. */
// clang-format off
#define THX_SMALL_map ,
#define THX_SMALL_equal ,
#define THX_SMALL_reduce ,
#define THX_SMALL_reduce_all ,
#define THX_SMALL_trace ,
#define THX_SMALL_scan ,
#define THX_SMALL_order ,
#define THX_SMALL_product ,
#define THX_SMALL_draw ,
#define THX_SMALL_masked_update ,
#define THX_SMALL_cat ,
#define THX_SMALL_triangle ,
#define THX_SMALL_diag ,
#define THX_SMALL_index_select ,
// clang-format on

/* Says whether it ran the request. */
THX_ALWAYS_INLINE bool thx_small_run(const thx_request *request, thx_wide *answer) {
  const thx_operation *entry = thx_operation_of(request->op);
  thx_lane *lane =
      entry->run_small && request->dtype <= THX_DTYPE_Double ? thx_brief_begin() : NULL;
  if (!lane) return false;
  bool is_done = entry->run_small(request, entry->variant, answer);
  thx_brief_end(lane);
  return is_done;
}

/* A tensor's memory. Unless a function below returned true, it is unspecified. */
typedef struct {
  char *data;
  int64_t numel, nbytes;
} thx_small;

/* Sets the address of a tensor that spans `span` elements. */
THX_ALWAYS_INLINE bool thx_small_locate(thx_small *self, const thx_tensor *tensor, thx_dtype dtype,
                                        int64_t span) {
  const thx_storage *storage = tensor->storage;
  if (THX_UNLIKELY(tensor->thx_type != dtype || !storage || !thx_brief_may_use(storage) ||
                   storage->thx_direct != dtype + 1)) {
    return false;
  }
  uint64_t offset = (uint64_t)tensor->storageOffset, size = (uint64_t)thx_element_size(dtype);
  uint64_t length = (uint64_t)__atomic_load_n(&storage->size, __ATOMIC_RELAXED);
  uintptr_t start = (uintptr_t)storage->data;
  if (THX_UNLIKELY(offset > length || (uint64_t)span > length - offset)) return false;
  if (THX_UNLIKELY(!start || start & (size - 1))) return false;
  self->data = (char *)(start + offset * size);
  self->nbytes = span * (int64_t)size;
  return true;
}

static inline bool thx_is_small_size(int64_t size) { return (uint64_t)size - 1 < THX_SMALL_LIMIT; }

/* The number of elements if the tensor is contiguous and small, and otherwise 0. */
static inline int64_t thx_small_count(const thx_tensor *tensor) {
  int64_t numel = tensor->nDimension > 0 && tensor->nDimension <= THX_MAX_RANK;
  for (int d = tensor->nDimension - 1; numel && d >= 0; d--) {
    int64_t size = tensor->size[d], stride = tensor->stride[d];
    if (stride != numel && (size != 1 || stride < 0)) return 0;
    if (!thx_is_small_size(size) || (numel *= size) > THX_SMALL_LIMIT) return 0;
  }
  return numel;
}

/* A contiguous tensor that has elements. */
THX_ALWAYS_INLINE bool thx_small_open(thx_small *self, const thx_tensor *tensor, thx_dtype dtype) {
  if (THX_UNLIKELY(!tensor)) return false;
  const long *size = tensor->size, *stride = tensor->stride;
  int64_t numel;
  if (tensor->nDimension == 2 && stride[1] == 1 && stride[0] == size[1]) {
    if (THX_UNLIKELY((((uint64_t)size[0] - 1) | ((uint64_t)size[1] - 1)) >= THX_SMALL_LIMIT))
      return false;
    numel = size[0] * size[1];
  } else if (tensor->nDimension == 1 && stride[0] == 1) {
    numel = size[0];
  } else {
    numel = thx_small_count(tensor);
  }
  if (THX_UNLIKELY(!thx_is_small_size(numel))) return false;
  self->numel = numel;
  return thx_small_locate(self, tensor, dtype, numel);
}

/* A tensor with the sizes and strides of `model`, which is open with `numel` elements. */
THX_ALWAYS_INLINE bool thx_small_open_like(thx_small *self, const thx_tensor *tensor,
                                           thx_dtype dtype, const thx_tensor *model,
                                           int64_t numel) {
  if (THX_UNLIKELY(!tensor || tensor->nDimension != model->nDimension)) return false;
  int64_t d = model->nDimension - 1;
  do {
    if (THX_UNLIKELY(tensor->size[d] != model->size[d] || tensor->stride[d] != model->stride[d]))
      return false;
  } while (--d >= 0);
  self->numel = numel;
  return thx_small_locate(self, tensor, dtype, numel);
}

/* A matrix, or with a `rank` of 1 a column, that has any strides. */
THX_ALWAYS_INLINE bool thx_small_open_matrix(thx_small *self, thx_matrix *matrix,
                                             const thx_tensor *tensor, thx_dtype dtype, int rank) {
  if (THX_UNLIKELY(!tensor || tensor->nDimension != rank)) return false;
  int64_t rows = tensor->size[0], columns = rank == 2 ? tensor->size[1] : 1;
  int64_t row_stride = tensor->stride[0], column_stride = rank == 2 ? tensor->stride[1] : 0;
  if (THX_UNLIKELY((((uint64_t)rows - 1) | ((uint64_t)columns - 1)) >= THX_SMALL_LIMIT ||
                   (uint64_t)(row_stride | column_stride) >> 32)) {
    return false;
  }
  int64_t span = (rows - 1) * row_stride + (columns - 1) * column_stride + 1;
  self->numel = rows * columns;
  if (self->numel > THX_SMALL_LIMIT || !thx_small_locate(self, tensor, dtype, span)) return false;
  *matrix = (thx_matrix){self->data, rows, columns, row_stride, column_stride};
  return true;
}

static inline bool thx_small_are_apart(const thx_small *first, const thx_small *second) {
  uintptr_t a = (uintptr_t)first->data, b = (uintptr_t)second->data;
  return a >= b + (uintptr_t)second->nbytes || b >= a + (uintptr_t)first->nbytes;
}

/* For two tensors of one layout, whose elements pair up. */
static inline bool thx_small_are_apart_or_one(const thx_small *first, const thx_small *second) {
  return thx_small_are_apart(first, second) ||
         (first->data == second->data && first->nbytes == second->nbytes);
}

/* Whether `tensor` has the sizes of `model`, but perhaps for `dim`. Both are open. */
static inline bool thx_small_sizes_agree(const thx_tensor *tensor, const thx_tensor *model,
                                         int dim) {
  bool agree = tensor->nDimension == model->nDimension;
  for (int d = 0; agree && d < model->nDimension; d++) {
    agree = d == dim || tensor->size[d] == model->size[d];
  }
  return agree;
}

#endif
