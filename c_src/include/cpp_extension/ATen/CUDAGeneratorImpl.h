/* This header has moved. */
#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>
