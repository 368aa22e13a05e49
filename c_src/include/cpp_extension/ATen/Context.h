/* torch's header, and the members through which at::globalContext() gave out CUDA's state. */
#pragma once
#pragma GCC system_header

#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "../thx/add_members.h"
#include "../thx/state.h"

struct CUstream_st; /* what a cudaStream_t points to */

namespace thx {
/* Goes through c10, so that it needs no CUDA header. */
template <typename Stream = c10::Stream>
CUstream_st *current_cuda_stream() {
  const auto *cuda = c10::impl::getDeviceGuardImpl(c10::kCUDA);
  const Stream stream = cuda->getStream(cuda->getDevice());
  return static_cast<CUstream_st *>(stream.native_handle());
}
}  // namespace thx

/* Old modules call lazyInitCUDA() as they are loaded, where an exception would end the process. So
 * without a GPU it does nothing, and the first real use of CUDA raises. */
#define THX_CONTEXT_MEMBERS                    \
  THCState *getTHCState() {                    \
    if (hasCUDA()) lazyInitDevice(c10::kCUDA); \
    return thx::cuda_state();                  \
  }                                            \
  template <typename Stream = c10::Stream>     \
  CUstream_st *getCurrentCUDAStream() const {  \
    return thx::current_cuda_stream<Stream>(); \
  }

#define userEnabledCuDNN THX_ADD_MEMBERS(bool, userEnabledCuDNN, THX_CONTEXT_MEMBERS)
#include_next <ATen/Context.h>
#undef userEnabledCuDNN
#undef THX_CONTEXT_MEMBERS

/* torch's returns nothing. */
#define lazyInitCUDA() getTHCState()
