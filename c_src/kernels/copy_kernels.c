/* The choice of kernels, made once, when the library is loaded. */
#include "kernels/copy_kernels.h"

const thx_copy_kernels *thx_kernels = &thx_portable_kernels;

#ifdef __x86_64__
#include <cpuid.h>

__attribute__((constructor)) static void choose_kernels(void) {
  unsigned eax, ebx, ecx, edx; /* clang's builtin does not know F16C */
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C) {
    thx_kernels = &thx_avx2_kernels;
  }
}
#endif
