/* Calls that CUDA has removed. <THC/THC.h> includes this, and `th-compat exec` puts it in front of
 * every file that nvcc compiles. */
#ifndef THX_REMOVED_CUDA_H
#define THX_REMOVED_CUDA_H

#if (defined(CUDART_VERSION) && CUDART_VERSION >= 13000) || \
    (defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ >= 13)
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#endif

/* The old warp calls involved whichever threads were active. A full mask would hang in the
 * divergent branches where old code was free to use them. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700

/* Functions, not macros, because old code adds overloads of its own. */
#define THX_OLD_SHUFFLE(name, Lane)                                        \
  template <typename T>                                                    \
  __device__ __forceinline__ auto name(T value, Lane lane, int width = 32) \
      ->decltype(name##_sync(0u, value, lane, width)) {                    \
    return name##_sync(__activemask(), value, lane, width);                \
  }
extern "C++" {
THX_OLD_SHUFFLE(__shfl, int)
THX_OLD_SHUFFLE(__shfl_xor, int)
THX_OLD_SHUFFLE(__shfl_up, unsigned int)
THX_OLD_SHUFFLE(__shfl_down, unsigned int)
}
#undef THX_OLD_SHUFFLE

/* These are still declared, but ptxas refuses them. */
#define __ballot(predicate) __ballot_sync(__activemask(), predicate)
#define __any(predicate) __any_sync(__activemask(), predicate)
#define __all(predicate) __all_sync(__activemask(), predicate)

#endif
#endif
