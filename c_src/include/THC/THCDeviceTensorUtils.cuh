/* Making a THCDeviceTensor from a THC tensor. */
#ifndef THX_THC_DEVICE_TENSOR_UTILS_CUH
#define THX_THC_DEVICE_TENSOR_UTILS_CUH

#include "THCDeviceTensor.cuh"
#include "THCTensorTypeUtils.cuh"

namespace thx {
/* The last Dim dimensions of `info`, after as many of size 1 as it lacks. */
template <typename View, typename Info>
View last_dimensions(const Info &info) {
  typedef typename View::IndexType Index;
  Index sizes[View::NumDim], strides[View::NumDim];
  for (int d = 0, source = info.dims - View::NumDim; d < View::NumDim; d++, source++) {
    sizes[d] = source < 0 ? 1 : info.sizes[source];
    strides[d] = source < 0 ? info.sizes[0] * info.strides[0] : info.strides[source];
  }
  return View(info.data, sizes, strides);
}
}  // namespace thx

/* Raises unless the tensor has Dim dimensions and fits IndexT. */
template <typename T, int Dim, typename IndexT = int,
          template <typename> class PtrTraits = DefaultPtrTraits, typename Tensor>
THCDeviceTensor<T, Dim, IndexT, PtrTraits> toDeviceTensor(THCState *state, Tensor *tensor) {
  const int rank = TensorUtils<Tensor>::getDims(state, tensor);
  if (rank != Dim) THError("THCudaTensor dimension mismatch: expected %d, got %d", Dim, rank);
  return thx::last_dimensions<THCDeviceTensor<T, Dim, IndexT, PtrTraits>>(
      getTensorInfo<Tensor, IndexT>(state, tensor));
}

/* Adds or merges leading dimensions to reach Dim. Raises if the strides do not allow a merge. */
template <typename T, int Dim, typename IndexT = int,
          template <typename> class PtrTraits = DefaultPtrTraits, typename Tensor>
THCDeviceTensor<T, Dim, IndexT, PtrTraits> toDeviceTensorCast(THCState *state, Tensor *tensor) {
  auto info = getTensorInfo<Tensor, IndexT>(state, tensor);
  if (info.dims > Dim) {
    auto leading = info;
    leading.dims = info.dims - Dim + 1;
    leading.collapseDims();
    if (leading.dims != 1) THError("the tensor's leading dimensions are not contiguous");
    info.sizes[info.dims - Dim] = leading.sizes[0];
    info.strides[info.dims - Dim] = leading.strides[0];
  }
  return thx::last_dimensions<THCDeviceTensor<T, Dim, IndexT, PtrTraits>>(info);
}

#endif
