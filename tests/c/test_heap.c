/* The collector, and the fields that Torch7's callers assign by hand. */
#include "check.h"

#include "core/heap.h"

enum { MEGABYTE = 1000000, MOST_GARBAGE = 200 };

typedef struct {
  THByteTensor *tensors[MOST_GARBAGE];
  int count, peak, collections;
} garbage;

static void collect(void *data) {
  garbage *self = data;
  self->collections++;
  while (self->count > 0) THByteTensor_free(self->tensors[--self->count]);
}

static void discard(garbage *self, THByteTensor *tensor) {
  self->tensors[self->count++] = tensor;
  if (self->count > self->peak) self->peak = self->count;
}

TEST(the_collector_bounds_the_garbage) {
  for (int by_resizing = 0; by_resizing < 2; by_resizing++) {
    garbage heap = {0};
    THSetGCHandler(collect, &heap);
    for (int i = 0; i < 100; i++) {
      THByteTensor *tensor = THByteTensor_newWithSize1d(by_resizing ? 1 : 10 * MEGABYTE);
      THByteTensor_resize1d(tensor, 10 * MEGABYTE);
      discard(&heap, tensor);
    }
    THSetGCHandler(NULL, NULL);
    CHECK(heap.collections == 3 && heap.peak <= 30);
    collect(&heap);
  }
}

static void count(void *calls) { ++*(int *)calls; }

TEST(the_limit_grows_with_what_stays_alive) {
  int calls = 0;
  THSetGCHandler(count, &calls);
  for (int i = 0; i < 1000; i++) THHeapUpdate(MEGABYTE);
  CHECK_EQUAL(calls, 4); /* at 300, 420, 588 and 823 MB */
  THHeapUpdate(-1000 * MEGABYTE);
  for (int i = 0; i < 200; i++) THFree(THAlloc(10 * MEGABYTE));
  THSetGCHandler(NULL, NULL);
  CHECK_EQUAL(calls, 4);
}

TEST(a_large_block_does_not_make_the_next_small_one_collect) {
  int calls = 0;
  THSetGCHandler(count, &calls);
  THHeapUpdate(400 * MEGABYTE);
  THFree(THAlloc(8));
  THHeapUpdate(-400 * MEGABYTE);
  THSetGCHandler(NULL, NULL);
  CHECK_EQUAL(calls, 1);
}

static void relieve(void *calls) {
  count(calls);
  check_memory_limit((size_t)1 << 32);
}

TEST(a_storage_collects_before_it_gives_up) {
  int calls = 0;
  THSetGCHandler(relieve, &calls);
  check_memory_limit(1000);
  THByteStorage *storage = OWN_STORAGE(THByteStorage_newWithSize(2000));
  check_memory_limit(1000);
  THByteStorage_resize(storage, 9000);
  THSetGCHandler(NULL, NULL);
  CHECK(calls == 2 && storage->size == 9000);
}

/* As Torch7's reader of saved tensors fills one in. */
static THFloatTensor *assigned_vector(long length) {
  THFloatTensor *t = THFloatTensor_new();
  t->size = THAlloc(sizeof(long));
  t->stride = THAlloc(sizeof(long));
  t->nDimension = t->stride[0] = 1;
  t->size[0] = length;
  t->storage = THFloatStorage_newWithSize(length);
  return t;
}

TEST(assigned_arrays_are_freed_with_the_tensor_or_its_rank) {
  for (int changes = 0; changes < 3; changes++) {
    THFloatTensor *t = assigned_vector(4);
    long *size = t->size, *stride = t->stride;
    if (changes > 0) THFloatTensor_resize1d(t, 6);
    CHECK(t->size == size && thx_array_is_remembered(size));
    if (changes > 1) THFloatTensor_resize2d(t, 2, 3);
    CHECK_EQUAL(THFloatTensor_nElement(t), changes ? 6 : 4);
    THFloatTensor_free(t);
    CHECK(!thx_array_is_remembered(size) && !thx_array_is_remembered(stride));
  }
}

TEST(a_negative_stride_is_named) {
  THFloatTensor *t = THFloatTensor_newWithSize1d(4), *other = OWN(THFloatTensor_newWithSize1d(4));
  THFloatTensor_zero(t), THFloatTensor_zero(other);
  t->storageOffset = 3, t->stride[0] = -1;
  const char *text = "negative strides are not supported";
  CHECK_REFUSED(THFloatTensor_sumall(t), text);
  CHECK_REFUSED(THFloatTensor_cadd(t, t, 1, other), text);
  CHECK_REFUSED(THFloatTensor_add(t, other, 1), text);
  CHECK_REFUSED(THFloatTensor_copy(other, t), text);
  CHECK_REFUSED(THFloatTensor_fill(t, 1), text);
  CHECK_REFUSED(THFloatTensor_newContiguous(t), text);
  CHECK_REFUSED(THFloatTensor_newNarrow(t, 0, 1, 2), text);
  THFloatTensor_setStorage1d(t, t->storage, 0, 4, 1);
  CHECK_EQUAL(THFloatTensor_sumall(t), 0);
  THFloatTensor_free(t);
}
