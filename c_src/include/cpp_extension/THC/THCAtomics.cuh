/* atomicAdd for every element type, and the part of THC that this header used to bring in. */
#pragma once

#include <ATen/cuda/Atomic.cuh>

#include "THCGeneral.h"
