// An extension in the styles of torch 0.4 to 1.10. It takes only the parts of torch that it needs,
// because <torch/extension.h> would double the time to compile it.
#include <ATen/ATen.h>
#include <ATen/Error.h>
#include <THC/THC.h>
#include <torch/csrc/utils/pybind.h>

#include "TH.h"

extern THCState *state;
THCState *started = at::globalContext().lazyInitCUDA();

#define CHECK_CONTIGUOUS(x) AT_CHECK(x.is_contiguous(), #x, " must be contiguous")

at::Tensor twice(at::Tensor x) {
  CHECK_CONTIGUOUS(x)
  THArgCheck(x.dim() == 1, 1, "expected a vector, got %d dimensions", (int)x.dim());
  if (x.numel() == 0) THError("%s is empty", "x");
  THAssert(x.numel() < 100);
  CHECK_NE(x.numel(), 13) << "That is unlucky";
  at::Tensor y = x.type().tensor(x.sizes());
  AT_DISPATCH_ALL_TYPES_AND_HALF(x.type(), "twice", [&] {
    for (int i = 0; i < x.numel(); i++) y.data<scalar_t>()[i] = 2 * x.data<scalar_t>()[i];
  });
  return y;
}

std::vector<at::Tensor> factories(at::Tensor x) {
  static double kept[] = {5, 6};
  return {at::zeros(x.type(), {2}),
          at::ones(at::CPU(at::kLong), {2}),
          at::full(x.type(), {1}, 7),
          at::eye(x.type(), 2),
          at::arange(x.type(), 1, 6, 2),
          at::linspace(x.type(), 0, 1, 3),
          x.type().ones({1, 2}),
          x.type().tensor(),
          x.type().tensorFromBlob(kept, {2}),
          at::full({1}, x.sum().toCFloat() + x.toDoubleData()[0], x.type())};
}

std::vector<at::Tensor> masked(at::Tensor x, at::Tensor mask) {
  at::Tensor selected = x.type().tensor();
  at::masked_select_out(selected, x, mask);
  return {selected,
          x.masked_select(mask),
          x.clone().masked_fill_(mask, 9),
          at::masked_fill(x, mask, x[0]),
          x.clone().masked_scatter_(mask, -x),
          at::masked_scatter(x, mask, -x)};
}

// Each has another meaning today. `whole` holds integers, and `turned` is transposed.
std::vector<at::Tensor> changed(at::Tensor whole, at::Tensor turned) {
  at::Tensor two = at::ones_like(whole) * 2;
  return {whole / two,
          at::div(whole, 2),
          whole / 2.5,
          whole * 1.5,
          turned / 2,
          (whole > 0) + (whole > two),
          at::ge(whole, 7.5),
          at::where(whole < two, whole, two),
          at::full({1}, 3),
          at::zeros_like(turned),
          turned.clone(),
          turned.toType(at::kDouble),
          turned.toType(at::kFloat)};
}

void gemm(char transa, char transb, long m, long n, long k, float alpha, at::Tensor a, long lda,
          at::Tensor b, long ldb, float beta, at::Tensor c, long ldc) {
  THFloatBlas_gemm(transa, transb, m, n, k, alpha, a.data<float>(), lda, b.data<float>(), ldb, beta,
                   c.data<float>(), ldc);
}

void gemv(char trans, long m, long n, double alpha, at::Tensor a, long lda, at::Tensor x, long incx,
          double beta, at::Tensor y, long incy) {
  THDoubleBlas_gemv(trans, m, n, alpha, a.data<double>(), lda, x.data<double>(), incx, beta,
                    y.data<double>(), incy);
}

// What THCudaBlas_SgemmStridedBatched runs, here on the CPU. `b` is shared by the whole batch.
void gemm_strided(at::Tensor a, at::Tensor b, at::Tensor c) {
  const long count = a.size(0), k = a.size(1), m = a.size(2), n = b.size(0);
  thx::blas<float>(at::kCPU).gemmStridedBatched('n', 'n', m, n, k, 1, a.data<float>(), m, m * k,
                                                b.data<float>(), k, 0, 0, c.data<float>(), m, m * n,
                                                count);
}

std::vector<int64_t> vector_routines() {
  int64_t x[] = {1, -1, 2}, y[] = {10, 20}, a[] = {0, 0, 7, 0, 0, 7};
  int64_t *z = static_cast<int64_t *>(THAlloc(sizeof y));
  THLongBlas_copy(2, x, 2, z, 1);
  THLongBlas_scal(2, 3, z, 1);
  THLongBlas_axpy(2, 2, z, 1, y, 1);
  THLongBlas_swap(2, y, 1, z, 1);
  THLongBlas_ger(2, 2, 1, x, 2, y, 1, a, 3);
  const int64_t dot = THLongBlas_dot(2, y, 1, z, 1);
  THFree(z);
  return {y[0], y[1], dot, a[0], a[1], a[2], a[3], a[4], a[5]};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("twice", &twice);
  m.def("factories", &factories);
  m.def("changed", &changed);
  m.def("masked", &masked);
  m.def("gemm", &gemm);
  m.def("gemv", &gemv);
  m.def("gemm_strided", &gemm_strided);
  m.def("vector_routines", &vector_routines);
  m.def("has_state", [] { return state != nullptr && started != nullptr; });
}
