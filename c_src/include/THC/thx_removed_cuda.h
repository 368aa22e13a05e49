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
#endif

/* The votes are still declared, but ptxas refuses them, so they get other names. C++ libraries use
 * the same identifiers, which is harmless only if this file comes before all of their headers. */
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 9 && !defined(THX_HAS_CUDA_RUNTIME)
#define THX_OLD_VOTE(Result, name)                              \
  __device__ __forceinline__ Result thx_##name(int predicate) { \
    return __##name##_sync(__activemask(), predicate);          \
  }
THX_OLD_VOTE(unsigned int, ballot)
THX_OLD_VOTE(int, any)
THX_OLD_VOTE(int, all)
#undef THX_OLD_VOTE
#define __ballot thx_ballot
#define __any thx_any
#define __all thx_all
#endif

#endif
