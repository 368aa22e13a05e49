/* THC's tensors for C++ templates: TensorUtils<THCudaTensor>::getData(state, tensor) and so on. */
#ifndef THX_THC_TENSOR_TYPE_UTILS_CUH
#define THX_THC_TENSOR_TYPE_UTILS_CUH

#include <limits>

#include "THCTensor.h"
#include "THCTensorInfo.cuh"

template <typename Tensor>
struct TensorUtils;

namespace thx {
/* Whether Index can hold the tensor's element count, its strides, and every element's offset. */
template <typename Index, typename Tensor>
bool fits_index_type(THCState *state, Tensor *tensor) {
  const unsigned long long limit = std::numeric_limits<Index>::max();
  unsigned long long count = TensorUtils<Tensor>::getNumElements(state, tensor), last = 0;
  for (int d = 0; d < tensor->nDimension; d++) last += (tensor->size[d] - 1) * tensor->stride[d];
  return count <= limit && last <= limit;
}
}  // namespace thx

#define THC_GENERIC_FILE "generic/THCTensorTypeUtils.cuh"
#include "THCGenerateAllTypes.h"

/* An empty tensor gives one dimension of size 0. */
template <typename Tensor, typename Index>
TensorInfo<typename TensorUtils<Tensor>::DataType, Index> getTensorInfo(THCState *state,
                                                                        Tensor *tensor) {
  const int rank = TensorUtils<Tensor>::getDims(state, tensor);
  if (rank > MAX_CUTORCH_DIMS) THError(CUTORCH_DIM_WARNING);
  if (!thx::fits_index_type<Index>(state, tensor)) {
    THError("the tensor is too large for an index type of %d bytes", (int)sizeof(Index));
  }
  Index sizes[MAX_CUTORCH_DIMS] = {0}, strides[MAX_CUTORCH_DIMS] = {1};
  for (int d = 0; d < rank; d++) {
    sizes[d] = static_cast<Index>(tensor->size[d]);
    strides[d] = static_cast<Index>(tensor->stride[d]);
  }
  return {TensorUtils<Tensor>::getData(state, tensor), rank ? rank : 1, sizes, strides};
}

#endif
