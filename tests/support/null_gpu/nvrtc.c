/* A run-time compiler whose every kernel is a few bytes of nothing. */
#include <cuda.h>
#include <nvrtc.h>

nvrtcResult nvrtcVersion(int *major, int *minor) {
  *major = CUDA_VERSION / 1000, *minor = CUDA_VERSION % 1000 / 10;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *nbytes) {
  return *nbytes = 8, NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *nbytes) {
  return *nbytes = 8, NVRTC_SUCCESS;
}
