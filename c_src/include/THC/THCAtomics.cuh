/* atomicAdd for the element types that CUDA leaves out. */
#ifndef THX_THC_ATOMICS_CUH
#define THX_THC_ATOMICS_CUH

#include "THC.h"
#include "THCNumerics.cuh"

namespace thx {
/* Adds to a 1- or 2-byte element by swapping the aligned word that holds it. */
template <typename T>
__device__ inline void atomic_add_within_word(T *address, T value) {
  const size_t position = reinterpret_cast<size_t>(address) % sizeof(unsigned);
  unsigned *word = reinterpret_cast<unsigned *>(reinterpret_cast<char *>(address) - position);
  for (unsigned expected = *word;;) {
    unsigned wanted = expected;
    T element;
    memcpy(&element, reinterpret_cast<char *>(&wanted) + position, sizeof element);
    element = THCNumerics<T>::add(element, value);
    memcpy(reinterpret_cast<char *>(&wanted) + position, &element, sizeof element);
    const unsigned found = atomicCAS(word, expected, wanted);
    if (found == expected) return;
    expected = found;
  }
}
}  // namespace thx

#define THX_NARROW_ATOMIC_ADD(T)                                 \
  static inline __device__ void atomicAdd(T *address, T value) { \
    thx::atomic_add_within_word(address, value);                 \
  }
THX_NARROW_ATOMIC_ADD(unsigned char)
THX_NARROW_ATOMIC_ADD(signed char)
THX_NARROW_ATOMIC_ADD(char)
THX_NARROW_ATOMIC_ADD(short)
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
THX_NARROW_ATOMIC_ADD(half)
#endif
#undef THX_NARROW_ATOMIC_ADD

static inline __device__ void atomicAdd(long *address, long value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(address),
            static_cast<unsigned long long>(value));
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
static inline __device__ void atomicAdd(double *address, double value) {
  unsigned long long *word = reinterpret_cast<unsigned long long *>(address);
  for (unsigned long long expected = *word;;) {
    const double sum = __longlong_as_double(expected) + value;
    const unsigned long long found = atomicCAS(word, expected, __double_as_longlong(sum));
    if (found == expected) return;
    expected = found;
  }
}
#endif

#endif
