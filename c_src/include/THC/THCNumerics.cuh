/* Arithmetic that is spelled the same for every element type, half included. */
#ifndef THX_THC_NUMERICS_CUH
#define THX_THC_NUMERICS_CUH

#include <assert.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <math.h>

#include <limits>

#include "THCHalf.h"

namespace thx {
/* The type that arithmetic on T is done in. */
template <typename T>
struct arithmetic {
  typedef T type;
  static constexpr T lowest = std::numeric_limits<T>::lowest();
  static constexpr T highest = std::numeric_limits<T>::max();
  static __host__ __device__ T load(T value) { return value; }
  template <typename U>
  static __host__ __device__ T store(U value) {
    return static_cast<T>(value);
  }
};

template <>
struct arithmetic<half> {
  typedef float type;
  static constexpr float lowest = -65504.0f;
  static constexpr float highest = 65504.0f;
  static __host__ __device__ float load(half value) { return __half2float(value); }
  template <typename U>
  static __host__ __device__ half store(U value) {
    return __float2half(static_cast<float>(value));
  }
};
}  // namespace thx

template <typename In, typename Out>
struct ScalarConvert {
  static __host__ __device__ Out to(const In value) {
    return thx::arithmetic<Out>::store(thx::arithmetic<In>::load(value));
  }
};

template <typename Out, typename In>
__host__ __device__ inline Out scalar_cast(In value) {
  return ScalarConvert<In, Out>::to(value);
}

template <typename T>
struct THCNumerics {
 private:
  typedef thx::arithmetic<T> Math;
  typedef typename Math::type Wide;

 public:
  static __host__ __device__ T min() { return Math::store(Math::lowest); }
  static __host__ __device__ T max() { return Math::store(Math::highest); }

#define THX_COMPARISON(name, op) \
  static __host__ __device__ bool name(T a, T b) { return Math::load(a) op Math::load(b); }
#define THX_OPERATOR(name, op)                          \
  static __host__ __device__ T name(T a, T b) {         \
    return Math::store(Math::load(a) op Math::load(b)); \
  }
#define THX_FORMULA(name, formula)             \
  static __host__ __device__ T name(T value) { \
    const Wide x = Math::load(value);          \
    return Math::store(formula);               \
  }
#define THX_FUNCTION(name) THX_FORMULA(name, ::name(x))
  // clang-format off
  THX_COMPARISON(lt, <) THX_COMPARISON(le, <=) THX_COMPARISON(gt, >) THX_COMPARISON(ge, >=)
  THX_COMPARISON(eq, ==) THX_COMPARISON(ne, !=)
  THX_OPERATOR(add, +) THX_OPERATOR(sub, -) THX_OPERATOR(mul, *) THX_OPERATOR(div, /)
  THX_FUNCTION(exp) THX_FUNCTION(exp10) THX_FUNCTION(expm1) THX_FUNCTION(log) THX_FUNCTION(log2)
  THX_FUNCTION(log10) THX_FUNCTION(log1p) THX_FUNCTION(lgamma) THX_FUNCTION(erf) THX_FUNCTION(sqrt)
  THX_FUNCTION(erfc)
  THX_FUNCTION(cos) THX_FUNCTION(acos) THX_FUNCTION(cosh) THX_FUNCTION(acosh)
  THX_FUNCTION(sin) THX_FUNCTION(asin) THX_FUNCTION(sinh) THX_FUNCTION(asinh)
  THX_FUNCTION(tan) THX_FUNCTION(atan) THX_FUNCTION(tanh)
  THX_FUNCTION(ceil) THX_FUNCTION(floor) THX_FUNCTION(trunc) THX_FUNCTION(round)
  THX_FORMULA(neg, -x) THX_FORMULA(abs, x > 0 ? x : 0 - x) THX_FORMULA(frac, x - ::trunc(x))
  THX_FORMULA(cinv, 1 / x) THX_FORMULA(rsqrt, 1 / ::sqrt(x))
  // clang-format on
#undef THX_COMPARISON
#undef THX_OPERATOR
#undef THX_FORMULA
#undef THX_FUNCTION

                                                          public : static __host__ __device__ T
                                                                   pow(T base, T exponent) {
    return Math::store(::pow(Math::load(base), Math::load(exponent)));
  }
};

#endif
