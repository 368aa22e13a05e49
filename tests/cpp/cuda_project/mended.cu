// A file that was ported to today's torch by giving it its own THC names. Those must be used.
#define THCRoundUp(a, b) 100
#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceUtils.cuh>

template <typename T>
__host__ __device__ T THCCeilDiv(T, T) {
  return 20;
}
static int THCudaCheck(cudaError_t) { return 3; }

int mended_names() { return THCRoundUp(1, 1) + THCCeilDiv(1, 1) + THCudaCheck(cudaSuccess); }
