/* Calls that CUDA has removed. <THC/THC.h> includes this, and `th-compat exec` puts it in front of
 * the files that nvcc compiles.
 *
 * Such a file may already have its own replacement for one of these calls. So wherever possible
 * they are templates, which lose to the file's functions, and every name has a thx_ prefix, which
 * no -D option will collide with. */
#ifndef THX_REMOVED_CUDA_H
#define THX_REMOVED_CUDA_H

#if defined(__CUDACC__) && __cplusplus >= 201103L
#define THX_HAS_CUDA_TEMPLATES
#endif

/* ---- cudaThread*, which CUDA 13 has only as cudaDevice* ---- */

#if (defined(CUDART_VERSION) && CUDART_VERSION >= 13000) || \
    (defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ >= 13)
#ifdef THX_HAS_CUDA_TEMPLATES
#define THX_RENAMED(thx_old, thx_new, thx_parameters, ...) \
  extern "C++" template <typename... thx_None>             \
  inline cudaError_t(thx_old) thx_parameters {             \
    return thx_new(__VA_ARGS__);                           \
  }
#ifndef cudaThreadSynchronize
THX_RENAMED(cudaThreadSynchronize, cudaDeviceSynchronize, (), )
#endif
#ifndef cudaThreadExit
THX_RENAMED(cudaThreadExit, cudaDeviceReset, (), )
#endif
THX_RENAMED(cudaThreadGetLimit, cudaDeviceGetLimit, (size_t * thx_a, cudaLimit thx_b), thx_a, thx_b)
THX_RENAMED(cudaThreadSetLimit, cudaDeviceSetLimit, (cudaLimit thx_a, size_t thx_b), thx_a, thx_b)
THX_RENAMED(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig, (cudaFuncCache * thx_a), thx_a)
THX_RENAMED(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig, (cudaFuncCache thx_a), thx_a)
#undef THX_RENAMED
#else
#ifndef cudaThreadSynchronize
#define cudaThreadSynchronize cudaDeviceSynchronize
#endif
#ifndef cudaThreadExit
#define cudaThreadExit cudaDeviceReset
#endif
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#endif
#endif

/* ---- Warp shuffles and votes ----
 *
 * The old calls involved the threads that had taken the same branch. Today's need a list of those
 * threads, which only the kernel's author knows. __activemask() never hangs, but since Volta it may
 * leave out threads that have not caught up after a branch. If whole warps reach every such call,
 * -DTHX_WARP_MASK=0xffffffff makes the calls wait for them. */
#ifndef THX_WARP_MASK
#define THX_WARP_MASK __activemask()
#endif

#if defined(THX_HAS_CUDA_TEMPLATES) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
extern "C++" {
/* A parameter of this type needs a conversion, so any overload of the file's own fits it better. */
struct thx_lane {
  __device__ __forceinline__ thx_lane(int thx_given) : thx_number(thx_given) {}
  int thx_number;
};

#define THX_OLD_SHUFFLE(thx_name)                                                                \
  template <typename thx_T>                                                                      \
  __device__ __forceinline__ auto thx_name(thx_T thx_value, thx_lane thx_from,                   \
                                           thx_lane thx_width = 32)                              \
      ->decltype(thx_name##_sync(0u, thx_value, 0)) {                                            \
    return thx_name##_sync(THX_WARP_MASK, thx_value, thx_from.thx_number, thx_width.thx_number); \
  }
#ifndef __shfl
THX_OLD_SHUFFLE(__shfl)
#endif
#ifndef __shfl_xor
THX_OLD_SHUFFLE(__shfl_xor)
#endif
#ifndef __shfl_up
THX_OLD_SHUFFLE(__shfl_up)
#endif
#ifndef __shfl_down
THX_OLD_SHUFFLE(__shfl_down)
#endif
#undef THX_OLD_SHUFFLE
}
#endif

/* The votes are still declared, but ptxas refuses them, so they get other names. C++ libraries use
 * the same identifiers, which is harmless only if this file comes before all of their headers. */
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 9 && !defined(THX_HAS_CUDA_RUNTIME)
#define THX_OLD_VOTE(thx_Result, thx_name)                                 \
  __device__ __forceinline__ thx_Result thx##thx_name(int thx_predicate) { \
    return thx_name##_sync(THX_WARP_MASK, thx_predicate);                  \
  }
#ifndef __ballot
THX_OLD_VOTE(unsigned int, __ballot)
#define __ballot thx__ballot
#endif
#ifndef __any
THX_OLD_VOTE(int, __any)
#define __any thx__any
#endif
#ifndef __all
THX_OLD_VOTE(int, __all)
#define __all thx__all
#endif
#undef THX_OLD_VOTE
#endif

#endif
