/* Its functions took THC tensors, which are gone. What it included is still of use. */
#pragma once

#include "THC.h"
#include "THCDeviceTensor.cuh"
#include "THCDeviceUtils.cuh"
