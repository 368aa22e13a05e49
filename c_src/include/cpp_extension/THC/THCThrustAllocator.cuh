/* Lets Thrust take its temporary memory from torch's caching allocator. */
#pragma once

#include <ATen/cuda/ThrustAllocator.h>

#include "THCGeneral.h"

struct THCThrustAllocator : at::cuda::ThrustAllocator {
  THCThrustAllocator(THCState *) {}
};
