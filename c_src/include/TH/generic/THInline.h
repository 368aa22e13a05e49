/* The accessors of one type. See ../THInline.h. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THInline.h"
#else

#define THX_SELF ((const thx_tensor *)self)
#define THX_USUALLY(condition) __builtin_expect(!!(condition), 1)

THX_INLINE real *THStorage_(data)(const THStorage *self) {
  if (THX_USUALLY(self && self->thx_direct)) return self->data;
  return self ? (real *)thx_storage_data(THX_STORAGE(self)) : (real *)thx_slow_null(__func__);
}

THX_INLINE ptrdiff_t THStorage_(size)(const THStorage *self) {
  return THX_USUALLY(self) ? self->size : thx_slow_null(__func__);
}

THX_INLINE THStorage *THTensor_(storage)(const THTensor *self) {
  return THX_USUALLY(self) ? self->storage : (THStorage *)thx_slow_null(__func__);
}

THX_INLINE ptrdiff_t THTensor_(storageOffset)(const THTensor *self) {
  return THX_USUALLY(self) ? self->storageOffset : thx_slow_null(__func__);
}

THX_INLINE int THTensor_(nDimension)(const THTensor *self) {
  return THX_USUALLY(self) ? self->nDimension : (int)thx_slow_null(__func__);
}

THX_INLINE long THTensor_(size)(const THTensor *self, int dim) {
  if (THX_USUALLY(self && dim >= 0 && dim < self->nDimension)) return self->size[dim];
  return thx_slow_size(THX_SELF, dim, 0, __func__);
}

THX_INLINE long THTensor_(stride)(const THTensor *self, int dim) {
  if (THX_USUALLY(self && dim >= 0 && dim < self->nDimension)) return self->stride[dim];
  return thx_slow_size(THX_SELF, dim, 1, __func__);
}

THX_INLINE real *THTensor_(data)(const THTensor *self) {
  if (THX_USUALLY(thx_inline_fits(THX_SELF, THX_REAL_DTYPE))) {
    return self->storage->data + self->storageOffset;
  }
  return (real *)thx_slow_data(THX_SELF, __func__);
}

/* Memory viewed as Bool may hold any byte, and C may assume that a _Bool is 0 or 1. */
#ifdef TH_REAL_IS_BOOL
#define THX_READ_ELEMENT(element) (*(const unsigned char *)&(element) != 0)
#else
#define THX_READ_ELEMENT(element) (element)
#endif

/* The slow path gets copies of its own, so that the fast one keeps its values in registers. */
#define THX_SLOW_GET(rank, ...)                                                \
  {                                                                            \
    long place[] = {__VA_ARGS__};                                              \
    real result;                                                               \
    thx_slow_element(self, THX_REAL_DTYPE, rank, place, &result, 0, __func__); \
    return THX_READ_ELEMENT(result);                                           \
  }
#define THX_SLOW_SET(rank, ...)                                              \
  {                                                                          \
    long place[] = {__VA_ARGS__};                                            \
    real copy = value;                                                       \
    thx_slow_element(self, THX_REAL_DTYPE, rank, place, &copy, 1, __func__); \
  }
#define THX_STORAGE_HOLDS(index) \
  THX_USUALLY(self && self->thx_direct == THX_REAL_DTYPE + 1 && (size_t)index < (size_t)self->size)

THX_INLINE real THStorage_(get)(const THStorage *self, ptrdiff_t index) {
  if (THX_STORAGE_HOLDS(index)) return THX_READ_ELEMENT(self->data[index]);
  THX_SLOW_GET(0, index)
}

THX_INLINE void THStorage_(set)(THStorage *self, ptrdiff_t index, real value) {
  if (THX_STORAGE_HOLDS(index)) {
    self->data[index] = value;
    return;
  }
  THX_SLOW_SET(0, index)
}

#define THX_LIST(...) __VA_ARGS__
#define THX_ELEMENT_ACCESSORS(rank, parameters, ...)                                         \
  THX_INLINE real THTensor_(get##rank##d)(const THTensor *self, THX_LIST parameters) {       \
    const long index[] = {__VA_ARGS__};                                                      \
    size_t at;                                                                               \
    if (THX_USUALLY(thx_inline_find(THX_SELF, THX_REAL_DTYPE, rank, index, &at))) {          \
      return THX_READ_ELEMENT(self->storage->data[at]);                                      \
    }                                                                                        \
    THX_SLOW_GET(rank, __VA_ARGS__)                                                          \
  }                                                                                          \
  THX_INLINE void THTensor_(set##rank##d)(THTensor *self, THX_LIST parameters, real value) { \
    const long index[] = {__VA_ARGS__};                                                      \
    size_t at;                                                                               \
    if (THX_USUALLY(thx_inline_find(THX_SELF, THX_REAL_DTYPE, rank, index, &at))) {          \
      self->storage->data[at] = value;                                                       \
      return;                                                                                \
    }                                                                                        \
    THX_SLOW_SET(rank, __VA_ARGS__)                                                          \
  }

THX_ELEMENT_ACCESSORS(1, (long x0), x0)
THX_ELEMENT_ACCESSORS(2, (long x0, long x1), x0, x1)
THX_ELEMENT_ACCESSORS(3, (long x0, long x1, long x2), x0, x1, x2)
THX_ELEMENT_ACCESSORS(4, (long x0, long x1, long x2, long x3), x0, x1, x2, x3)

#undef THX_SELF
#undef THX_USUALLY
#undef THX_READ_ELEMENT
#undef THX_SLOW_GET
#undef THX_SLOW_SET
#undef THX_STORAGE_HOLDS
#undef THX_LIST
#undef THX_ELEMENT_ACCESSORS

#endif
