/* torch's header, and old argument lists. The factories of torch 0.4 took the type first. */
#pragma once
#pragma GCC system_header

#include_next <ATen/ATen.h>

namespace at {
#define THX_SIZED_FACTORY(name)                                                \
  inline Tensor name(const DeprecatedTypeProperties &type, IntArrayRef size) { \
    return name(size, type.options());                                         \
  }
THX_SIZED_FACTORY(empty)
THX_SIZED_FACTORY(zeros)
THX_SIZED_FACTORY(ones)
THX_SIZED_FACTORY(rand)
THX_SIZED_FACTORY(randn)
#undef THX_SIZED_FACTORY

inline Tensor full(const DeprecatedTypeProperties &type, IntArrayRef size, const Scalar &value) {
  return full(size, value, type.options());
}
inline Tensor eye(const DeprecatedTypeProperties &type, int64_t rows, int64_t columns = -1) {
  return eye(rows, columns < 0 ? rows : columns, type.options());
}
inline Tensor randperm(const DeprecatedTypeProperties &type, int64_t count) {
  return randperm(count, type.options());
}
inline Tensor arange(const DeprecatedTypeProperties &type, const Scalar &end) {
  return arange(end, type.options());
}
inline Tensor arange(const DeprecatedTypeProperties &type, const Scalar &start, const Scalar &end,
                     const Scalar &step = 1) {
  return arange(start, end, step, type.options());
}
inline Tensor linspace(const DeprecatedTypeProperties &type, const Scalar &start, const Scalar &end,
                       int64_t steps = 100) {
  return linspace(start, end, steps, type.options());
}

/* It gained a fourth argument in torch 1.5. */
inline Tensor leaky_relu_backward(const Tensor &grad, const Tensor &input, const Scalar &slope) {
  return leaky_relu_backward(grad, input, slope, /*self_is_result=*/false);
}
}  // namespace at

/* What the members in core/DeprecatedTypeProperties.h call. */
struct thx::factories {
  using Size = at::IntArrayRef;
  using Options = at::TensorOptions;
  static at::Tensor tensor(Size size, Options options) { return at::empty(size, options); }
  static at::Tensor zeros(Size size, Options options) { return at::zeros(size, options); }
  static at::Tensor ones(Size size, Options options) { return at::ones(size, options); }
  static at::Tensor rand(Size size, Options options) { return at::rand(size, options); }
  static at::Tensor randn(Size size, Options options) { return at::randn(size, options); }
  static at::Tensor from_blob(void *data, Size size, Options options) {
    return at::from_blob(data, size, options);
  }
};
