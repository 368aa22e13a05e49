/* Calls that crashed Torch7, corrupted its tensors, or gave wrong values. */
#include "check.h"

#include <pthread.h>

#define LIST(...) ((long[]){__VA_ARGS__})

static THFloatTensor *grid(long rows, long columns) {
  THFloatTensor *t = OWN(THFloatTensor_newWithSize2d(rows, columns));
  for (long i = 0; i < rows * columns; i++) THFloatTensor_data(t)[i] = (float)i;
  return t;
}

static void run_threads(int count, void *(*body)(void *), void *argument) {
  pthread_t threads[4];
  for (int i = 0; i < count; i++) CHECK(!pthread_create(&threads[i], NULL, body, argument));
  for (int i = 0; i < count; i++) CHECK(!pthread_join(threads[i], NULL));
}

TEST(null_arguments) {
  THFloatTensor *t = grid(2, 2);
  THFloatTensor_free(NULL);
  THFloatStorage_free(NULL);
  CHECK_REFUSED(THFloatTensor_resize(t, NULL, NULL), "invalid argument 2: invalid size");
  CHECK_REFUSED(THFloatTensor_resize1d(NULL, 3), "tensor is NULL");
  CHECK_REFUSED(THFloatTensor_resizeNd(t, 2, NULL, NULL), "size array is NULL");
}

TEST(null_storage_with_the_same_shape_is_replaced) {
  THFloatTensor *t = grid(2, 2);
  THFloatTensor_setStorageNd(t, NULL, 0, 2, LIST(2, 2), NULL);
  THFloatTensor_fill(t, 5);
  CHECK_EQUAL(THFloatTensor_get2d(t, 1, 1), 5);
}

TEST(set_to_self) {
  THFloatTensor *t = grid(2, 2);
  THFloatTensor_set(t, t);
  CHECK(t->refcount == 1 && t->storage->refcount == 1 && THFloatTensor_get2d(t, 1, 1) == 3);
}

static void *churn_references(void *argument) {
  THFloatTensor *t = argument;
  for (int i = 0; i < 1000000; i++) {
    THFloatTensor_retain(t);
    THFloatTensor_free(t);
    if (i % 100 == 0) THFloatTensor_free(THFloatTensor_newNarrow(t, 0, 0, 1));
  }
  return NULL;
}

TEST(counts_are_atomic) {
  THFloatTensor *t = grid(2, 2);
  run_threads(4, churn_references, t);
  CHECK(t->refcount == 1 && t->storage->refcount == 1);
}

TEST(set_storage_past_the_end) {
  THFloatTensor *t = grid(2, 2);
  THFloatStorage *storage = OWN_STORAGE(THFloatStorage_newWithSize(8));
  THFloatTensor_setStorage2d(t, storage, 6, 2, 2, 2, 1); /* the same shape as before */
  CHECK_EQUAL(storage->size, 10);
  THFloatTensor_setStorage1d(t, storage, 0, 20, 1);
  CHECK_EQUAL(storage->size, 20);
  THFloatStorage_clearFlag(storage, TH_STORAGE_RESIZABLE);
  CHECK_REFUSED(THFloatTensor_setStorage1d(t, storage, 0, 100, 1), "not resizable");
  CHECK_REFUSED(THFloatTensor_setStorage1d(t, storage, 1, 20, 1), "not resizable");
}

TEST(negative_offset) {
  THFloatTensor *t = grid(2, 2);
  THFloatStorage *storage = OWN_STORAGE(THFloatStorage_newWithSize(8));
  CHECK_REFUSED(THFloatTensor_setStorage1d(t, storage, -2, 2, 1), "invalid storage offset -2");
  CHECK_REFUSED(CHECK(!THFloatTensor_newWithStorage1d(storage, -1, 0, 1)),
                "invalid storage offset");
}

TEST(too_many_dimensions) {
  THFloatTensor *t = grid(2, 2);
  THLongStorage *ones = OWN_STORAGE(THLongStorage_newWithSize(100000));
  THLongStorage_fill(ones, 1);
  CHECK_REFUSED(THFloatTensor_resize(t, ones, NULL), "0 to 64 dimensions, not 100000");
  CHECK_REFUSED(THFloatTensor_resizeNd(t, -1, ones->data, NULL), "0 to 64 dimensions, not -1");
  THFloatTensor_resizeNd(t, 64, ones->data, NULL);
  CHECK_REFUSED(THFloatTensor_unsqueeze1d(t, NULL, 0), "not 65");
  CHECK_REFUSED(THFloatTensor_unfold(t, NULL, 0, 1, 1), "not 65");
  CHECK_EQUAL(((THFloatTensor *)OWN(THFloatTensor_newClone(t)))->nDimension, 64);
}

TEST(sizes_that_cannot_be_allocated) {
  THFloatTensor *t = grid(2, 2);
  CHECK_REFUSED(THFloatTensor_resize1d(t, 1L << 36), "not enough memory");
  CHECK_REFUSED(THFloatTensor_resize2d(t, 1L << 32, 1L << 32), "overflow");
  CHECK_REFUSED(THFloatTensor_resize1d(t, (1L << 62) + 1), "overflow");
  CHECK_REFUSED(THFloatStorage_resize(t->storage, (1L << 62) + 1), "too large");
  CHECK_REFUSED(THFloatStorage_newWithSize(-1), "negative");
}

TEST(sizes_end_at_zero_or_minus_one_only) {
  THFloatTensor *t = grid(2, 2);
  CHECK_REFUSED(THFloatTensor_resize2d(t, 3, -2), "negative dimension -2");
  THFloatTensor_resize2d(t, 3, 0);
  CHECK_LAYOUT(t, "[3] [1] +0");
  THFloatTensor_resizeNd(t, 1, LIST(2), LIST(-1));
  CHECK_LAYOUT(t, "[2] [1] +0");
}

TEST(failed_view_leaks_nothing) {
  THFloatTensor *t = grid(2, 2);
  CHECK_REFUSED(CHECK(!THFloatTensor_newNarrow(t, 0, 1, 2)), "invalid argument 4: out of range");
  CHECK_REFUSED(THFloatTensor_newNarrow(t, 0, 1, LONG_MAX), "out of range");
}

TEST(copy_from_own_transpose) {
  THFloatTensor *t = grid(2, 2);
  THFloatTensor_copy(t, OWN(THFloatTensor_newTranspose(t, 0, 1)));
  CHECK(!memcmp(THFloatTensor_data(t), (float[]){0, 2, 1, 3}, 16));
}

TEST(storage_shortened_under_a_tensor) {
  THFloatTensor *t = grid(4, 4);
  THFloatStorage_resize(t->storage, 2);
  CHECK_REFUSED(THFloatTensor_fill(t, 1), "needs 64 bytes of storage, but its storage has 8");
  CHECK_REFUSED(THFloatTensor_set2d(t, 3, 3, 1), "needs 64 bytes");
  CHECK_REFUSED(THFloatTensor_data(t), "needs 64 bytes");
  THFloatTensor_resize2d(t, 4, 4);
  CHECK(t->storage->size == 16 && THFloatTensor_get2d(t, 0, 1) == 1);
}

TEST(resize_given_the_tensors_own_arrays) {
  THFloatTensor *t = grid(2, 2);
  THFloatTensor_resizeNd(t, 7, LIST(2, 3, 1, 2, 1, 2, 3), NULL);
  THFloatTensor_resizeNd(t, 6, t->size + 1, t->stride + 1);
  CHECK_LAYOUT(t, "[3, 1, 2, 1, 2, 3] [12, 12, 6, 6, 3, 1] +0");
  THFloatTensor_resizeNd(t, 3, t->size, NULL);
  THFloatTensor_resizeNd(t, 3, t->stride, t->size);
  CHECK_LAYOUT(t, "[2, 2, 1] [3, 1, 2] +0");
}

TEST(resize_given_the_tensors_own_elements) {
  THLongTensor *t = OWN(THLongTensor_newWithSize1d(2));
  THLongTensor_fill(t, 30);
  THLongTensor_resize(t, t->storage, NULL);
  CHECK_LAYOUT(t, "[30, 30] [30, 1] +0");
}

static void count_error(const char *message, void *count) {
  CHECK(strstr(message, "cannot resize a storage") || strstr(message, "being resized"));
  ++*(int *)count;
}

typedef struct {
  THFloatTensor *source;
  int roles;
} race;

static void *copy_or_grow(void *argument) {
  race *shared = argument;
  bool grows = THAtomicAdd(&shared->roles, 1);
  THFloatTensor *target = THFloatTensor_newWithSize2d(256, 256);
  int errors = 0;
  THSetErrorHandler(count_error, &errors);
  for (int done = 0, before = 0; done < 100; done += errors == before, before = errors) {
    if (grows) {
      THFloatStorage_resize(shared->source->storage, 256 * 256 * (1 + done % 2 * 3));
    } else {
      THFloatTensor_copy(target, shared->source);
      if (errors == before) CHECK_EQUAL(THFloatTensor_get2d(target, 255, 254), 254 * 256 + 255);
    }
  }
  THFloatTensor_free(target);
  return NULL;
}

TEST(storage_resized_during_another_threads_copy) {
  race shared = {OWN(THFloatTensor_newTranspose(grid(256, 256), 0, 1)), 0};
  run_threads(2, copy_or_grow, &shared);
  CHECK_EQUAL(THFloatTensor_get2d(shared.source, 1, 0), 1);
}

static void *install_handler(void *count) {
  THSetErrorHandler(count_error, count);
  return NULL;
}

TEST(without_a_handler_the_process_aborts) {
  THFloatTensor *t = grid(2, 2);
  int count = 0;
  CHECK_ABORTS(THFloatTensor_size(t, 2),
               "invalid argument 2: dimension 2 out of range of 2D tensor");
  run_threads(1, install_handler, &count);
  CHECK_ABORTS(THFloatTensor_resize1d(t, -5), "negative dimension -5");
}
