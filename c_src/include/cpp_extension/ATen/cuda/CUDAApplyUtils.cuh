/* torch's header, and the part of THC that it used to bring in. */
#pragma once
#pragma GCC system_header

#include_next <ATen/cuda/CUDAApplyUtils.cuh>

#include <THC/THCGeneral.h>
