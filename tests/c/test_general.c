/* Allocation, atomics, half floats, and bare lists of sizes. */
#include "check.h"

#define LIST(...) ((long[]){__VA_ARGS__})

static void relieve(void *calls) {
  ++*(int *)calls;
  check_memory_fail_from(0);
}

TEST(allocation) {
  CHECK(!THAlloc(0));
  CHECK_REFUSED(THAlloc(-1), "invalid memory size");
  char *data;
  CHECK_SURVIVES_NO_MEMORY(data = THAlloc(2));
  strcpy(data, "x");
  CHECK_REFUSED(THRealloc(data, 1L << 40), "not enough memory");
  int calls = 0;
  THSetGCHandler(relieve, &calls);
  check_memory_fail_from(1);
  data = THRealloc(data, 8 << 20);
  THSetGCHandler(NULL, NULL);
  CHECK(calls == 1 && !strcmp(data, "x"));
  CHECK(!THRealloc(data, 0));
  data = THDefaultAllocator.malloc(NULL, 1 << 20);
  CHECK_EQUAL((uintptr_t)data % 64, 0);
  THDefaultAllocator.free(NULL, THDefaultAllocator.realloc(NULL, data, 3));
}

TEST(atomics) {
#define TRY_ATOMICS(Suffix, type)                         \
  {                                                       \
    type value = 0;                                       \
    THAtomicSet##Suffix(&value, 5);                       \
    CHECK_EQUAL(THAtomicAdd##Suffix(&value, 2), 5);       \
    CHECK(!THAtomicCompareAndSwap##Suffix(&value, 5, 1)); \
    CHECK(THAtomicCompareAndSwap##Suffix(&value, 7, 1));  \
    CHECK_EQUAL(THAtomicGet##Suffix(&value), 1);          \
  }
  THX_ATOMIC_TYPES(TRY_ATOMICS)
  int count = 1;
  THAtomicIncrementRef(&count);
  CHECK(!THAtomicDecrementRef(&count) && THAtomicDecrementRef(&count));
}

TEST(numbers) {
  float value = 0.1f;
  unsigned short bits;
  TH_float2halfbits(&value, &bits);
  TH_halfbits2float(&bits, &value);
  CHECK(bits == 0x2E66 && value == 0.0999755859375f);
  CHECK(TH_float2half(1e6f).x == TH_HALF_INF && TH_half2float((THHalf){0xC000}) == -2);
  CHECK_EQUAL(TH_bfloat162float(TH_float2bfloat16(257)), 256);
  CHECK(THLog1p(1e-20) == 1e-20 && THExpm1(1e-20) == 1e-20);
}

TEST(threads) {
  int before = THGetNumThreads();
  THSetNumThreads(3);
  THInferNumThreads();
  THHeapUpdate(1);
  CHECK(THGetNumThreads() == 3 && THGetNumCores() >= 1);
  THSetNumThreads(before);
}

TEST(descriptions_are_cut_to_fit) {
  long sizes[20];
  for (int d = 0; d < 20; d++) sizes[d] = 1000;
  CHECK_TEXT(_THSizeDesc(sizes, 0).str, "[]");
  CHECK_TEXT(_THSizeDesc(sizes, 20).str,
             "[1000 x 1000 x 1000 x 1000 x 1000 x 1000 x 1000 x 1000 x 10...]");
  CHECK_TEXT(THLongStorage_sizeDesc(OWN_STORAGE(THLongStorage_newWithSize2(4, 5))).str, "[4 x 5]");
}

TEST(lists_of_sizes) {
  CHECK(THSize_isSameSizeAs(LIST(2, 3), 2, LIST(2, 3), 2) &&
        !THSize_isSameSizeAs(LIST(2), 1, LIST(2, 3), 2));
  CHECK(THSize_nElement(2, LIST(2, 3)) == 6 && THSize_nElement(0, NULL) == 0);
  CHECK_REFUSED(THSize_nElement(2, LIST(1L << 40, 1L << 40)), "overflow");
  THLongStorage *size = OWN_STORAGE(THLongStorage_newWithSize2(-1, 4));
  CHECK_EQUAL(((THLongStorage *)OWN_STORAGE(THLongStorage_newInferSize(size, 12)))->data[0], 3);
  CHECK_REFUSED(THLongStorage_newInferSize(size, 13), "invalid for input of size 13");
  CHECK_REFUSED(THLongStorage_newInferSize(size, -4), "negative");
}

TEST(broadcasting) {
  char why[200];
  THLongStorage *shape = OWN_STORAGE(THLongStorage_new());
  CHECK(!THLongStorage_inferSize2(shape, LIST(3, 1), 2, LIST(2, 1, 4), 3, why, sizeof why));
  CHECK_TEXT(THLongStorage_sizeDesc(shape).str, "[2 x 3 x 4]");
  CHECK_REFUSED(CHECK(THLongStorage_inferSize2(shape, LIST(3), 1, LIST(4), 1, why, 12) == -1),
                "must match");
  CHECK_TEXT(why, "The size of");
  CHECK_REFUSED(THLongStorage_inferSize2(shape, LIST(3), 1, NULL, 0, NULL, 0), "empty tensor");
  long *sizes, *strides;
  CHECK_SURVIVES_NO_MEMORY(THLongStorage_inferExpandGeometry(LIST(3, 1), LIST(5, 1), 2, shape,
                                                             &sizes, &strides, why, sizeof why));
  CHECK(sizes[2] == 4 && strides[0] == 0 && strides[1] == 5 && strides[2] == 0);
  THFree(sizes);
  THFree(strides);
}
