/* The same templates as torch.utils.ffi's extensions get, and for at::Half too. */
#pragma once

#include <c10/util/Half.h>

#include "THCGeneral.h"

#define THX_THC_HALF_H /* keeps out that set's THCHalf.h, and with it that set's THC */
#include "../../THC/THCNumerics.cuh"

template <>
struct thx::arithmetic<c10::Half> : thx::arithmetic<half> {
  static __host__ __device__ float load(c10::Half value) { return value; }
  template <typename U>
  static __host__ __device__ c10::Half store(U value) {
    return static_cast<float>(value);
  }
};
