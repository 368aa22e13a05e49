/* THFloatBlas_gemm and its kin, with the arguments of thx/blas.h. */
#pragma once

#include "../thx/blas.h"

#define THX_CPU_BLAS(Name, T, routine)                    \
  template <typename... Arguments>                        \
  auto TH##Name##Blas_##routine(Arguments... arguments) { \
    return thx::blas<T>(c10::kCPU).routine(arguments...); \
  }
#define THX_CPU_BLAS_ROUTINES(Name, T) \
  THX_CPU_BLAS(Name, T, swap)          \
  THX_CPU_BLAS(Name, T, scal)          \
  THX_CPU_BLAS(Name, T, copy)          \
  THX_CPU_BLAS(Name, T, axpy)          \
  THX_CPU_BLAS(Name, T, dot)           \
  THX_CPU_BLAS(Name, T, gemv)          \
  THX_CPU_BLAS(Name, T, ger)           \
  THX_CPU_BLAS(Name, T, gemm)
THX_CPU_BLAS_ROUTINES(Byte, uint8_t)
THX_CPU_BLAS_ROUTINES(Char, int8_t)
THX_CPU_BLAS_ROUTINES(Short, int16_t)
THX_CPU_BLAS_ROUTINES(Int, int32_t)
THX_CPU_BLAS_ROUTINES(Long, int64_t)
THX_CPU_BLAS_ROUTINES(Float, float)
THX_CPU_BLAS_ROUTINES(Double, double)
#undef THX_CPU_BLAS_ROUTINES
#undef THX_CPU_BLAS
