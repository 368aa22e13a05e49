/* The warp helpers, which are now ATen's, and THCCeilDiv. */
#pragma once

#include <ATen/cuda/DeviceUtils.cuh>

#include "THCGeneral.h"
