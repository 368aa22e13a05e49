/* Sequentially consistent operations on int, long and ptrdiff_t. */
#ifndef TH_ATOMIC_INC
#define TH_ATOMIC_INC

#include "THGeneral.h"

#define TH_ATOMIC_IPC_REFCOUNT 1

/* X(suffix, type) */
#define THX_ATOMIC_TYPES(X) X(, int) X(Long, long) X(Ptrdiff, ptrdiff_t)

/* Add returns the old value, and CompareAndSwap whether it swapped. */
#define THX_DECLARE_ATOMICS(Suffix, type)                        \
  TH_API void THAtomicSet##Suffix(type volatile *a, type value); \
  TH_API type THAtomicGet##Suffix(type volatile *a);             \
  TH_API type THAtomicAdd##Suffix(type volatile *a, type value); \
  TH_API type THAtomicCompareAndSwap##Suffix(type volatile *a, type expected, type value);
THX_ATOMIC_TYPES(THX_DECLARE_ATOMICS)
#undef THX_DECLARE_ATOMICS

TH_API void THAtomicIncrementRef(int volatile *a);
/* Returns whether the count reached 0. */
TH_API int THAtomicDecrementRef(int volatile *a);

#endif
