/* Lets a kernel that is written for float compile for half.
 *
 * With a float or a double, a half becomes one too. With an integer or another half, the result is
 * a half. These are all templates, so they lose to CUDA's own operators and to the caller's. */
#ifndef THX_THC_HALF_AUTO_NUMERICS_CUH
#define THX_THC_HALF_AUTO_NUMERICS_CUH

#include <type_traits>

#include "THCNumerics.cuh"

namespace thx {
template <typename Other>
using beside_half = typename std::enable_if<
    std::is_arithmetic<Other>::value || std::is_same<Other, half>::value,
    typename std::conditional<std::is_floating_point<Other>::value, Other, half>::type>::type;

/* The type of a result. It exists only if one operand is a half and the other a number. */
template <typename A, typename B>
using mixed = typename std::enable_if<
    std::is_same<A, half>::value || std::is_same<B, half>::value,
    beside_half<typename std::conditional<std::is_same<A, half>::value, B, A>::type>>::type;

template <typename Result, typename T>
__host__ __device__ inline typename arithmetic<Result>::type operand(T value) {
  return static_cast<typename arithmetic<Result>::type>(arithmetic<T>::load(value));
}
}  // namespace thx

#define THX_MIXED                                                  \
  template <typename A, typename B, typename R = thx::mixed<A, B>> \
  __host__ __device__
#define THX_COMPARISON(op) \
  THX_MIXED bool operator op(A a, B b) { return thx::operand<R>(a) op thx::operand<R>(b); }
#define THX_OPERATOR(op)                                                        \
  THX_MIXED R operator op(A a, B b) {                                           \
    return thx::arithmetic<R>::store(thx::operand<R>(a) op thx::operand<R>(b)); \
  }                                                                             \
  THX_MIXED A &operator op##=(A &a, B b) { return a = scalar_cast<A>(a op b); }
#define THX_FUNCTION(name, member)                   \
  template <typename A, typename = thx::mixed<A, A>> \
  __host__ __device__ A name(A a) {                  \
    return THCNumerics<A>::member(a);                \
  }
// clang-format off
THX_COMPARISON(<) THX_COMPARISON(<=) THX_COMPARISON(>) THX_COMPARISON(>=)
THX_COMPARISON(==) THX_COMPARISON(!=)
THX_OPERATOR(+) THX_OPERATOR(-) THX_OPERATOR(*) THX_OPERATOR(/)
THX_FUNCTION(operator-, neg) THX_FUNCTION(abs, abs) THX_FUNCTION(sqrt, sqrt)
THX_FUNCTION(exp, exp) THX_FUNCTION(expm1, expm1) THX_FUNCTION(tanh, tanh)
THX_FUNCTION(log, log) THX_FUNCTION(log2, log2) THX_FUNCTION(log10, log10)
THX_FUNCTION(log1p, log1p)

THX_MIXED R pow(A a, B b) { return scalar_cast<R>(::pow(thx::operand<R>(a), thx::operand<R>(b))); }
THX_MIXED R fmaxType(A a, B b) {
  return scalar_cast<R>(::fmax(thx::operand<R>(a), thx::operand<R>(b)));
}
// clang-format on
#undef THX_MIXED
#undef THX_COMPARISON
#undef THX_OPERATOR
#undef THX_FUNCTION

__host__ __device__ inline float fmaxType(float a, float b) { return fmaxf(a, b); }
__host__ __device__ inline double fmaxType(double a, double b) { return fmax(a, b); }

#endif
