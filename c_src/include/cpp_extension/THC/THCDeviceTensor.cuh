/* The same class as torch.utils.ffi's extensions get, on top of our checks. */
#pragma once

#include "THCGeneral.h"

#include "../../THC/THCDeviceTensor.cuh"
