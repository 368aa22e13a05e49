/* Extensions include this for the headers that it brought. THC_reduceDim is not here. */
#include "THCNumerics.cuh"
#include "THCReduceApplyUtils.cuh"
#include "THCTensorTypeUtils.cuh"
