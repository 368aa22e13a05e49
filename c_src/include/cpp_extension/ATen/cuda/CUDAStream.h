/* This header has moved. */
#pragma once

#include <c10/cuda/CUDAStream.h>
