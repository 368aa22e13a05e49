/* A tensor's geometry as a kernel argument, with the rank known only at run time. */
#ifndef THX_THC_TENSOR_INFO_CUH
#define THX_THC_TENSOR_INFO_CUH

#include <assert.h>
#include <cuda_runtime.h>

#include "THCTensor.h"

#define MAX_CUTORCH_DIMS 25
#define CUTORCH_DIM_WARNING "tensor too large or too many (>25) dimensions"

template <typename T, typename Index>
struct TensorInfo {
  TensorInfo(T *first, int rank, const Index *size, const Index *stride) : data(first), dims(rank) {
    if (rank < 1 || rank > MAX_CUTORCH_DIMS)
      THError("a TensorInfo cannot have %d dimensions", rank);
    for (int d = 0; d < rank; d++) sizes[d] = size[d], strides[d] = stride[d];
  }

  /* Leaves one index of `dim`, so that a walk visits the start of each slice along it. */
  void reduceDim(int dim) { sizes[dim] = 1; }

  /* Merges neighbouring dimensions, other than `excluded`, and returns where that one is now. */
  int collapseDims(int excluded = -1) {
    int kept = 0, position = -1;
    for (int d = 0; d < dims; d++) {
      if (d != excluded && sizes[d] == 1) continue;
      if (d != excluded && kept - 1 != position && strides[kept - 1] == sizes[d] * strides[d]) {
        sizes[kept - 1] *= sizes[d];
      } else {
        sizes[kept++] = sizes[d];
      }
      strides[kept - 1] = strides[d];
      if (d == excluded) position = kept - 1;
    }
    if (kept == 0) sizes[0] = strides[0] = 1;
    dims = kept ? kept : 1;
    return position;
  }

  /* Meaningful after collapseDims. */
  __host__ __device__ bool isContiguous() const { return dims == 1 && strides[0] == 1; }

  T *data;
  Index sizes[MAX_CUTORCH_DIMS];
  Index strides[MAX_CUTORCH_DIMS];
  int dims;
};

/* The offset of the n-th element. Dims is the rank, -1 for any rank, or -2 if contiguous. */
template <typename T, typename Index, int Dims>
struct IndexToOffset {
  static __host__ __device__ Index get(Index n, const TensorInfo<T, Index> &info) {
    if (Dims == -2) return n;
    Index offset = 0;
    for (int d = (Dims > 0 ? Dims : info.dims) - 1; d > 0; n /= info.sizes[d--]) {
      offset += n % info.sizes[d] * info.strides[d];
    }
    return offset + n * info.strides[0];
  }
};

#endif
