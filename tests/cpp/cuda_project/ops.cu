// Uses each of the THC headers for C++ extensions.
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAGuard.h>
#include <THC/THC.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <torch/csrc/utils/pybind.h>

#include <THC/THCApply.cuh>
#include <THC/THCDeviceTensorUtils.cuh>
#include <THC/THCNumerics.cuh>
#include <THC/THCThrustAllocator.cuh>

extern THCState *state;

template <typename T>
__global__ void add_squares(THCDeviceTensor<T, 1> x, T *sum) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < x.getSize(0)) atomicAdd(sum, THCNumerics<T>::mul(x.data()[i], x.data()[i]));
}

at::Tensor sum_of_squares(at::Tensor x) {
  THCAssertSameGPU(x.type().is_cuda());
  at::cuda::CUDAGuard guard(x.device());
  at::Tensor sum = x.type().zeros({1});
  const int size[] = {(int)x.numel()};
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.type(), "sum_of_squares", [&] {
    add_squares<<<THCCeilDiv(size[0], 32), 32, 0, at::globalContext().getCurrentCUDAStream()>>>(
        THCDeviceTensor<scalar_t, 1>(x.data<scalar_t>(), size), sum.data<scalar_t>());
  });
  THCudaCheck(cudaGetLastError());
  return sum;
}

void sort(at::Tensor x) {
  THCThrustAllocator allocator(state);
  thrust::sort(thrust::cuda::par(allocator).on(THCState_getCurrentStream(state)), x.data<float>(),
               x.data<float>() + x.numel());
}

// b @ a of two square matrices, by gemm and by gemmBatched.
at::Tensor products(at::Tensor a, at::Tensor b) {
  const long n = a.size(0);
  at::Tensor c = at::zeros(a.type(), {2, n, n});
  THCudaBlas_Sgemm(state, 'n', 'n', n, n, n, 1.0f, a.data<float>(), n, b.data<float>(), n, 0.0f,
                   c.data<float>(), n);
  float *host[] = {a.data<float>(), b.data<float>(), c.data<float>() + n * n};
  float **device = static_cast<float **>(THCudaMalloc(state, sizeof host));
  THCudaCheck(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
  THCudaBlas_SgemmBatched(state, 'n', 'n', n, n, n, 1.0f, (const float **)device, n,
                          (const float **)device + 1, n, 0.0f, device + 2, n, 1);
  THCudaFree(state, device);
  return c;
}

int mended_names();

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("sum_of_squares", &sum_of_squares);
  m.def("sort", &sort);
  m.def("products", &products);
  m.def("mended_names", &mended_names);
  m.def("check", [](int error) { THCudaCheck(static_cast<cudaError_t>(error)); });
  m.def("rounded", [](long x) { return std::make_pair(THCCeilDiv(x, 8L), THCRoundUp(x, 8L)); });
}
