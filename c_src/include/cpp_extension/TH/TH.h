/* TH as C++ extensions used it beside ATen: checks, memory and BLAS. It has no tensors. */
#pragma once

#include "THBlas.h"
#include "THGeneral.h"
