/* THCUNN's helpers for launching a kernel, and its checks of arguments. The checks belong in a
 * generic file. */
#ifndef THX_THCUNN_COMMON_H
#define THX_THCUNN_COMMON_H

#include "THCUNN.h"

enum { CUDA_NUM_THREADS = 1024 };

static inline int GET_BLOCKS(int count) {
  return count / CUDA_NUM_THREADS + (count % CUDA_NUM_THREADS > 0);
}

#define CUDA_KERNEL_LOOP(i, count) \
  for (int i = threadIdx.x + blockDim.x * blockIdx.x; i < (count); i += gridDim.x * blockDim.x)

#define THCUNN_assertSameGPU(...) THCAssertSameGPU(THCTensor_(checkGPU)(__VA_ARGS__))

/* `format` has one %s, for the tensor's size. */
#define THCUNN_argCheck(state, condition, argument, tensor, format) \
  THArgCheck(condition, argument, format, THCTensor_(sizeDesc)(state, tensor).str)

/* These take tensors of any types. */
#define THX_SIZE_TEXT(tensor) _THSizeDesc((tensor)->size, (tensor)->nDimension).str
#define THX_AS_FLOATS(tensor) ((THCudaTensor *)(tensor))
#define THX_REQUIRE_ALIKE(are_alike, a, b, complaint)                                         \
  do {                                                                                        \
    if ((a) && (b) && !(are_alike)) {                                                         \
      THError("%s and %s " complaint ": %s, %s", #a, #b, THX_SIZE_TEXT(a), THX_SIZE_TEXT(b)); \
    }                                                                                         \
  } while (0)

#define THCUNN_check_shape(state, a, b)                                                         \
  THX_REQUIRE_ALIKE(THCudaTensor_isSameSizeAs(state, THX_AS_FLOATS(a), THX_AS_FLOATS(b)), a, b, \
                    "shapes do not match")
#define THCUNN_check_nElement(state, a, b)                              \
  THX_REQUIRE_ALIKE(THCudaTensor_nElement(state, THX_AS_FLOATS(a)) ==   \
                        THCudaTensor_nElement(state, THX_AS_FLOATS(b)), \
                    a, b, "have different number of elements")
#define THCUNN_check_dim_size(state, tensor, rank, dim, length)                                \
  do {                                                                                         \
    if (THCudaTensor_nDimension(state, THX_AS_FLOATS(tensor)) != (rank) ||                     \
        THCudaTensor_size(state, THX_AS_FLOATS(tensor), dim) != (length)) {                    \
      THError("%s must have %d dimensions and a size[%d] of %ld, but its size is %s", #tensor, \
              (int)(rank), (int)(dim), (long)(length), THX_SIZE_TEXT(tensor));                 \
    }                                                                                          \
  } while (0)
#define THCUNN_check_shape_indices THCUNN_check_shape
#define THCUNN_check_dim_size_indices THCUNN_check_dim_size
#define THCUNN_resizeAs_indices(state, indices, like) \
  THCudaLongTensor_resizeAs(state, indices, (THCudaLongTensor *)(like))

#endif
