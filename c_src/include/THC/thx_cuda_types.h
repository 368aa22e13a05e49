/* CUDA's headers where they exist, since old code takes them for granted. Otherwise, and for the
 * library's own build, the few types that THC's declarations need. */
#ifndef THX_CUDA_TYPES_H
#define THX_CUDA_TYPES_H

#if defined(THX_PROTOTYPES_ONLY) || defined(THX_WITHOUT_CUDA) || !defined(__has_include)
#elif __has_include(<cuda_runtime.h>)
#define THX_HAS_CUDA_RUNTIME
#include <cuda.h>
#include <cuda_runtime.h>
#include "thx_removed_cuda.h"
#if __has_include(<cublas_v2.h>) && !defined(CUBLAS_H_) /* cublas.h excludes it */
#define THX_HAS_CUBLAS
#include <cublas_v2.h>
#endif
#if __has_include(<cusparse.h>)
#define THX_HAS_CUSPARSE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* in C, it warns about itself */
#include <cusparse.h>
#pragma GCC diagnostic pop
#endif
#endif

#ifndef THX_HAS_CUDA_RUNTIME
typedef struct CUstream_st *cudaStream_t;
typedef int cudaError_t;
enum {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3
};
#endif

#endif
