#include <THC.h>

#include "THCApply.cuh"
#include "THCAtomics.cuh"
#include "THCDeviceTensorUtils.cuh"

__global__ void sum_rows(THCDeviceTensor<float, 2> input, THCDeviceTensor<float, 1> output) {
  float sum = 0;
  for (int i = threadIdx.x; i < input.getSize(1); i += warpSize) sum += input[blockIdx.x][i].ldg();
  for (int lane = warpSize / 2; lane > 0; lane /= 2) sum += __shfl_down(sum, lane);
  if (threadIdx.x == 0) output[blockIdx.x] = sum;
}

extern "C" void launch_row_sums(THCState *state, THCudaTensor *input, THCudaTensor *output) {
  sum_rows<<<input->size[0], 32, 0, THCState_getCurrentStream(state)>>>(
      toDeviceTensor<float, 2>(state, input), toDeviceTensor<float, 1>(state, output));
}

struct AddTwice {
  __device__ void operator()(float *target, double *source) {
    *target = THCNumerics<float>::add(*target, ScalarConvert<double, float>::to(2 * *source));
  }
};

extern "C" void launch_add_twice(THCState *state, THCudaTensor *target,
                                 THCudaDoubleTensor *source) {
  THArgCheck(THC_pointwiseApply2(state, target, source, AddTwice()), 2, "the sizes differ");
}

struct Count {
  short *counts;
  __device__ void operator()(long *value) { atomicAdd(&counts[*value], short(1)); }
};

extern "C" void launch_count(THCState *state, THCudaLongTensor *values, THCudaShortTensor *counts) {
  THC_pointwiseApply1<long>(state, values, Count{THCudaShortTensor_data(state, counts)}, ReadOnly);
}
