/* The small functions of THGeneral.h, THAtomic.h and THHalf.h. */
#include "core/heap.h"
#include "kernels/half.h"
#include "kernels/threads.h"
#include "legacy/raise.h"

#include "TH/THAtomic.h"
#include "TH/THHalf.h"

/* ---- Memory ---- */

void THSetGCHandler(void (*collect)(void *), void *data) { thx_heap_set_collector(collect, data); }

static thx_status reallocate(void *data, ptrdiff_t size, void **result) {
  if (size < 0) return thx_refuse("invalid memory size %td: maybe an overflow?", size);
  thx_heap_expect(size - (ptrdiff_t)malloc_usable_size(data));
  bool was_remembered = thx_array_forget(data);
  *result = thx_heap_reallocate(data, size);
  if (!*result && size > 0 && thx_heap_collect()) *result = thx_heap_reallocate(data, size);
  if (!*result && size > 0) {
    if (was_remembered) thx_array_remember(data, sizeof(long));
    return thx_fail_allocation(size);
  }
  thx_array_remember(*result, size);
  return THX_OK;
}

void *THAlloc(ptrdiff_t size) {
  void *result;
  return THX_RAISE(reallocate(NULL, size, &result)) ? result : NULL;
}

void *THRealloc(void *data, ptrdiff_t size) {
  void *result;
  return THX_RAISE(reallocate(data, size, &result)) ? result : NULL;
}

void THFree(void *data) {
  thx_array_forget(data);
  thx_heap_free(data);
}

void THHeapUpdate(ptrdiff_t size) {
  if (!thx_heap_is_counted()) return;
  thx_heap_expect(size);
  thx_heap_count(size);
}

/* ---- Threads ---- */

void THSetNumThreads(int count) { THX_RAISE(thx_threads_set(count)); }
int THGetNumThreads(void) { return thx_threads_get(); }
int THGetNumCores(void) { return thx_processor_count(); }
void THInferNumThreads(void) {}

#define DEFINE_ATOMICS(Suffix, type)                                                 \
  void THAtomicSet##Suffix(type volatile *a, type value) {                           \
    if (THX_RAISE(thx_require((const void *)a, "address")))                          \
      __atomic_store_n(a, value, __ATOMIC_SEQ_CST);                                  \
  }                                                                                  \
  type THAtomicGet##Suffix(type volatile *a) {                                       \
    return THX_RAISE(thx_require((const void *)a, "address"))                        \
               ? __atomic_load_n(a, __ATOMIC_SEQ_CST)                                \
               : 0;                                                                  \
  }                                                                                  \
  type THAtomicAdd##Suffix(type volatile *a, type value) {                           \
    return THX_RAISE(thx_require((const void *)a, "address"))                        \
               ? __atomic_fetch_add(a, value, __ATOMIC_SEQ_CST)                      \
               : 0;                                                                  \
  }                                                                                  \
  type THAtomicCompareAndSwap##Suffix(type volatile *a, type expected, type value) { \
    return THX_RAISE(thx_require((const void *)a, "address")) &&                     \
           __atomic_compare_exchange_n(a, &expected, value, false, __ATOMIC_SEQ_CST, \
                                       __ATOMIC_SEQ_CST);                            \
  }
THX_ATOMIC_TYPES(DEFINE_ATOMICS)

void THAtomicIncrementRef(int volatile *a) { THAtomicAdd(a, 1); }
int THAtomicDecrementRef(int volatile *a) { return THAtomicAdd(a, -1) == 1; }

/* ---- Numbers ---- */

double THLog1p(double x) { return log1p(x); }
double THExpm1(double x) { return expm1(x); }

THHalf TH_float2half(float value) { return (THHalf){thx_half_from_float(value)}; }
float TH_half2float(THHalf value) { return thx_half_to_float(value.x); }
THBFloat16 TH_float2bfloat16(float value) { return (THBFloat16){thx_bfloat16_from_float(value)}; }
float TH_bfloat162float(THBFloat16 value) { return thx_bfloat16_to_float(value.x); }

void TH_float2halfbits(float *value, unsigned short *bits) {
  if (THX_RAISE(thx_require(value ? bits : NULL, "address"))) *bits = thx_half_from_float(*value);
}

void TH_halfbits2float(unsigned short *bits, float *value) {
  if (THX_RAISE(thx_require(bits ? value : NULL, "address"))) *value = thx_half_to_float(*bits);
}
