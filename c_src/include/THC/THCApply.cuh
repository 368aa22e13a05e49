/* Runs a functor on the current stream, once per element, with a pointer into each tensor. */
#ifndef THX_THC_APPLY_CUH
#define THX_THC_APPLY_CUH

#include "THCReduceApplyUtils.cuh"
#include "THCTensorTypeUtils.cuh"

namespace thx {
template <typename Op, typename Index, typename... T>
__global__ void apply_kernel(Op op, Index count, TensorInfo<T, Index>... info) {
  const Index step = static_cast<Index>(gridDim.x) * blockDim.x;
  for (Index n = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x; n < count; n += step) {
    op(info.data + IndexToOffset<T, Index, -1>::get(n, info)...);
  }
}

template <typename Index, typename Tensor>
TensorInfo<typename TensorUtils<Tensor>::DataType, Index> collapsed(THCState *state, Tensor *t) {
  auto info = getTensorInfo<Tensor, Index>(state, t);
  info.collapseDims();
  return info;
}

template <typename Index, typename Op, typename... Tensor>
void launch_apply(THCState *state, const Op &op, ptrdiff_t count, Tensor *...tensors) {
  const ptrdiff_t threads = 256, most_blocks = 65535, blocks = THCCeilDiv(count, threads);
  apply_kernel<<<static_cast<unsigned>(blocks < most_blocks ? blocks : most_blocks),
                 static_cast<unsigned>(threads), 0, THCState_getCurrentStream(state)>>>(
      op, static_cast<Index>(count), collapsed<Index>(state, tensors)...);
}

template <typename Op, typename... Tensor>
bool apply(THCState *state, const Op &op, Tensor *...tensors) {
  const ptrdiff_t counts[] = {TensorUtils<Tensor>::getNumElements(state, tensors)...};
  const int ranks[] = {TensorUtils<Tensor>::getDims(state, tensors)...};
  for (size_t i = 0; i < sizeof...(tensors); i++) {
    if (counts[i] != counts[0] || ranks[i] > MAX_CUTORCH_DIMS) return false;
  }
  if (counts[0] == 0) return true;
  THCAssertSameGPU(THCudaTensor_checkGPU(state, sizeof...(tensors), tensors...));

  /* Division is much faster in 32 bits. Below 2^31, the kernel's last step cannot wrap either. */
  const bool small[] = {TensorUtils<Tensor>::canUse32BitIndexMath(state, tensors)...};
  bool all_small = true;
  for (bool fits : small) all_small = all_small && fits;
  if (all_small) {
    launch_apply<unsigned>(state, op, counts[0], tensors...);
  } else {
    launch_apply<unsigned long>(state, op, counts[0], tensors...);
  }
  return true;
}

struct Assign {
  template <typename T>
  __device__ void operator()(T *target, T *source) const {
    *target = *source;
  }
};

/* What a functor works on. Where it writes elements that are one place in memory, that is a copy,
 * so each reads the old value. One of their results is then kept. */
template <typename Tensor>
struct Operand {
  THCState *state;
  Tensor *given, *used;

  Operand(THCState *state, Tensor *given, TensorArgType access)
      : state(state), given(given), used(given) {
    if (given && access == ReadWrite && may_overlap())
      used = TensorUtils<Tensor>::newContiguous(state, given);
  }
  Operand(const Operand &) = delete;
  ~Operand() {
    if (used != given) TensorUtils<Tensor>::free(state, used);
  }
  bool write_back() const { return used == given || apply(state, Assign(), given, used); }

  /* False only if each stride steps over all the smaller ones. */
  bool may_overlap() const {
    for (int d = 0; d < given->nDimension; d++) {
      long reach = 0;
      for (int other = 0; other < given->nDimension; other++) {
        if (other != d && given->stride[other] <= given->stride[d])
          reach += (given->size[other] - 1) * given->stride[other];
      }
      if (given->size[d] > 1 && given->stride[d] <= reach) return true;
    }
    return false;
  }
};
}  // namespace thx

/* These return false if the element counts differ or a tensor has too many dimensions. `Ignored`
 * takes the element types that PyTorch 0.4.1 made callers spell out. */

template <typename... Ignored, typename A, typename Op>
bool THC_pointwiseApply1(THCState *state, A *a, const Op &op, TensorArgType aType = ReadWrite) {
  thx::Operand<A> x(state, a, aType);
  return thx::apply(state, op, x.used) && x.write_back();
}

template <typename... Ignored, typename A, typename B, typename Op>
bool THC_pointwiseApply2(THCState *state, A *a, B *b, const Op &op, TensorArgType aType = ReadWrite,
                         TensorArgType bType = ReadOnly) {
  thx::Operand<A> x(state, a, aType);
  thx::Operand<B> y(state, b, bType);
  return thx::apply(state, op, x.used, y.used) && x.write_back() && y.write_back();
}

template <typename... Ignored, typename A, typename B, typename C, typename Op>
bool THC_pointwiseApply3(THCState *state, A *a, B *b, C *c, const Op &op,
                         TensorArgType aType = ReadWrite, TensorArgType bType = ReadOnly,
                         TensorArgType cType = ReadOnly) {
  thx::Operand<A> x(state, a, aType);
  thx::Operand<B> y(state, b, bType);
  thx::Operand<C> z(state, c, cType);
  return thx::apply(state, op, x.used, y.used, z.used) && x.write_back() && y.write_back() &&
         z.write_back();
}

#endif
