/* See ../thx_torch_0_4.h. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/thx_torch_0_4.h"
#else

static inline int THTensor_(_nDimension)(const THTensor *self) {
  return THTensor_(nDimension)(self);
}

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
inline THStorage *THStorage_(newWithAllocator)(ptrdiff_t size, THAllocator *allocator) {
  return THStorage_(newWithAllocator)(size, allocator, NULL);
}

#define THX_QUERY(type, name)                    \
  template <THX_ANY_TENSOR(thx_Tensor)>          \
  type THTensor_(name)(const thx_Tensor *self) { \
    return THTensor_(name)((THTensor *)self);    \
  }
#define THX_QUERY_OF_DIM(type, name)                      \
  template <THX_ANY_TENSOR(thx_Tensor)>                   \
  type THTensor_(name)(const thx_Tensor *self, int dim) { \
    return THTensor_(name)((THTensor *)self, dim);        \
  }
THX_TENSOR_QUERIES(THX_QUERY, THX_QUERY_OF_DIM)
#undef THX_QUERY
#undef THX_QUERY_OF_DIM
}
#endif
#endif
