/* See ../../TH/thx_torch_0_4.h. */

static inline int THCTensor_(_nDimension)(THCState *state, const THCTensor *self) {
  return THCTensor_(nDimension)(state, self);
}

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
inline THCStorage *THCStorage_(newWithAllocator)(THCState *state, ptrdiff_t size,
                                                 THCDeviceAllocator *allocator) {
  return THCStorage_(newWithAllocator)(state, size, allocator, NULL);
}

#define THX_QUERY(type, name)                                       \
  template <THX_ANY_TENSOR(thx_Tensor)>                             \
  type THCTensor_(name)(THCState * state, const thx_Tensor *self) { \
    return THCTensor_(name)(state, (THCTensor *)self);              \
  }
#define THX_QUERY_OF_DIM(type, name)                                         \
  template <THX_ANY_TENSOR(thx_Tensor)>                                      \
  type THCTensor_(name)(THCState * state, const thx_Tensor *self, int dim) { \
    return THCTensor_(name)(state, (THCTensor *)self, dim);                  \
  }
THX_TENSOR_QUERIES(THX_QUERY, THX_QUERY_OF_DIM)
THX_QUERY(int, getDevice)
#undef THX_QUERY
#undef THX_QUERY_OF_DIM
}
#endif
