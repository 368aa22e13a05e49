/* An operand as a sequence, in row-major order. Kernels read and write it in blocks of adjacent
 * elements of the type that they compute in, so none of them handles strides or other types. */
#ifndef THX_KERNELS_MATH_STREAM_H
#define THX_KERNELS_MATH_STREAM_H

#include "kernels/copy.h"
#include "kernels/iterate.h"
#include "kernels/math/request.h"

enum { THX_BLOCK = 512 };

typedef union {
  _Alignas(64) int64_t integers[THX_BLOCK];
  uint64_t bits[THX_BLOCK]; /* the integers, for arithmetic that wraps */
  double floats[THX_BLOCK];
  thx_wide wides[THX_BLOCK];
  uint8_t bytes[THX_BLOCK * sizeof(int64_t)];
} thx_block;

/* Visits `total` elements in blocks, each of `count` elements from `begin` on. */
#define THX_EACH_BLOCK(begin, count, total) \
  for (int64_t begin = 0, count; (count = thx_min((total)-begin, THX_BLOCK)) > 0; begin += count)

static inline bool thx_is_floating(thx_dtype dtype) {
  return dtype == THX_DTYPE_Float || dtype == THX_DTYPE_Double || dtype == THX_DTYPE_Half ||
         dtype == THX_DTYPE_BFloat16;
}

/* The type of a thx_wide, and of sums. */
static inline thx_dtype thx_wide_dtype(thx_dtype dtype) {
  return thx_is_floating(dtype) ? THX_DTYPE_Double : THX_DTYPE_Long;
}

static inline thx_wide thx_wide_one(thx_dtype dtype) {
  return thx_is_floating(dtype) ? (thx_wide){.floating = 1} : (thx_wide){.integer = 1};
}

static inline bool thx_wide_is_zero(thx_wide value, thx_dtype dtype) {
  return thx_is_floating(dtype) ? value.floating == 0 : value.integer == 0;
}

/* The C type that arithmetic on `dtype` is done in. */
static inline thx_dtype thx_native_dtype(thx_dtype dtype) {
  if (dtype == THX_DTYPE_Half || dtype == THX_DTYPE_BFloat16) return THX_DTYPE_Float;
  return dtype == THX_DTYPE_Bool ? THX_DTYPE_Byte : dtype;
}

/* Copies elements of at most 8 bytes between two runs that do not overlap. Steps are in bytes. */
void thx_elements_move(char *to, int64_t to_step, const char *from, int64_t from_step,
                       int64_t count, int64_t size);

/* Threads may share a stream. */
typedef struct {
  thx_dtype dtype;
  char *flat;          /* the elements, if they are adjacent and aligned */
  int64_t width, step; /* the elements in a row, and the bytes from one to the next */
  thx_loop rows;       /* visits the start of each row */
} thx_stream;

void thx_stream_init(thx_stream *self, const thx_operand *operand);
/* As if `dim` were the first dimension, or else the last. */
void thx_stream_init_moved(thx_stream *self, const thx_operand *operand, int dim, bool first);

void thx_stream_gather(const thx_stream *self, int64_t begin, int64_t count, thx_dtype as,
                       void *buffer);
void thx_stream_write(const thx_stream *self, int64_t begin, int64_t count, thx_dtype as,
                      const void *values);

/* The elements from `begin` on where they lie, or NULL if they need gathering or casting. */
static inline void *thx_stream_direct(const thx_stream *self, int64_t begin, thx_dtype as) {
  return self->flat && self->dtype == as ? self->flat + (begin << thx_element_shift(as)) : NULL;
}

/* Returns the elements, in place or in `buffer`. */
static inline const void *thx_stream_read(const thx_stream *self, int64_t begin, int64_t count,
                                          thx_dtype as, void *buffer) {
  const void *direct = thx_stream_direct(self, begin, as);
  if (direct) return direct;
  thx_stream_gather(self, begin, count, as, buffer);
  return buffer;
}

/* ---- Views of an operand. They own nothing, and are not closed. ---- */

void thx_view_of(thx_operand *self, const thx_operand *source);
/* `dim` must have the range. */
void thx_view_narrow(thx_operand *self, int dim, int64_t start, int64_t length);
/* The k-th diagonal of a matrix, which may be empty. */
void thx_view_diagonal(thx_operand *self, const thx_operand *matrix, int64_t k);
/* One element, repeated over the shape of `like`. */
void thx_view_repeat(thx_operand *self, thx_dtype dtype, void *element, const thx_operand *like);
/* Adjacent elements in the shape of `like`. */
void thx_view_dense(thx_operand *self, thx_dtype dtype, void *data, const thx_operand *like);

/* Between views of equal element counts that do not overlap. */
void thx_view_copy(const thx_operand *to, const thx_operand *from);
void thx_view_fill(const thx_operand *self, int64_t value);

/* Gives operands of one shape the order of dimensions in which the first lies in memory. */
void thx_views_reorder(int count, thx_operand *const *operands);
/* Whether there are elements, and they are adjacent and aligned. */
static inline bool thx_view_is_flat(const thx_operand *self) {
  return self->numel > 0 &&
         !((uintptr_t)self->data & (uintptr_t)(thx_element_size(self->dtype) - 1)) &&
         thx_strides_are_row_major(self->geometry.rank, self->geometry.size, self->geometry.stride);
}
/* False if two elements may share an address. */
bool thx_view_is_distinct(const thx_operand *self);

#endif
