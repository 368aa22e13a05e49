/* The five untyped functions, at each edge where PyTorch 1.9 was observed. Where that left a
 * tensor corrupt, the storage grows or the call is refused. */
#include "check.h"

#define LIST(...) ((const int64_t[]){__VA_ARGS__})
#define REF(...) ((THIntArrayRef){LIST(__VA_ARGS__), sizeof LIST(__VA_ARGS__) / sizeof(int64_t)})
#define NONE ((THIntArrayRef){NULL, 0})
#define BYTES(tensor) thx_storage_nbytes(thx_tensor_storage(tensor))
#define MISMATCH(tensor, storage)                                \
  "Attempted to set the storage of a tensor on device \"" tensor \
  "\" to a storage on different "                                \
  "device \"" storage "\".  This is no longer allowed; the devices must match."

static THTensor *on(thx_device device) {
  return OWN(thx_tensor_empty(THX_DTYPE_Float, device, 2, LIST(2, 3), THX_FORMAT_NONE));
}
static THTensor *subject(void) { return on(THX_DEVICE_CPU); }
static THStorage *bytes(int64_t count) {
  return OWN_STORAGE(thx_storage_new(THX_DTYPE_Float, THX_DEVICE_CPU, count));
}
static THStorage *fixed(int64_t count) {
  THStorage *storage = bytes(count);
  storage->flag &= ~TH_STORAGE_RESIZABLE;
  return storage;
}

TEST(free_counts_references) {
  THTensor_free(NULL);
  THTensor *t = THX_TENSOR(THFloatTensor_newWithSize2d(2, 3));
  THStorage *storage = WATCH_STORAGE(t->storage);
  thx_tensor_retain(t);
  THTensor_free(t);
  CHECK_EQUAL(t->refcount, 1);
  CHECK_EQUAL(storage->refcount, 2);
  THTensor_free(t);
  CHECK_EQUAL(storage->refcount, 1);
}

TEST(null_tensor) {
  CHECK_REFUSED(THTensor_resizeNd(NULL, 1, LIST(2), NULL), "tensor is NULL");
  CHECK_REFUSED(THTensor_resize(NULL, REF(2), NONE), "tensor is NULL");
  CHECK_REFUSED(THTensor_setStorage(NULL, bytes(8), 0, REF(2), NONE), "tensor is NULL");
  CHECK_REFUSED(THTensor_stealAndSetStoragePtr(NULL, bytes(8)), "tensor is NULL");
}

TEST(resize_to_scalar) {
  THTensor *t = OWN(thx_tensor_empty(THX_DTYPE_Float, THX_DEVICE_CPU, 1, LIST(0), THX_FORMAT_NONE));
  THTensor_resizeNd(t, 0, NULL, NULL);
  CHECK_LAYOUT(t, "[] [] +0");
  CHECK_EQUAL(thx_tensor_numel(t), 1);
  CHECK_EQUAL(BYTES(t), 4);
  CHECK(t->nDimension == 1 && t->size[0] == 1);
  CHECK_REFUSED(THTensor_resizeNd(t, -1, NULL, NULL), "");
  CHECK_TEXT(thx_error_message(), "resizeNd nDimension must be non-negative");
}

TEST(resize_grows_and_never_shrinks) {
  for (thx_device device = THX_DEVICE_META; device <= THX_DEVICE_CPU; device++) {
    THTensor *t = on(device);
    THTensor_resizeNd(t, 1, LIST(2), NULL);
    CHECK_EQUAL(BYTES(t), 24);
    THTensor_resizeNd(t, 2, LIST(4, 5), NULL);
    CHECK_LAYOUT(t, "[4, 5] [5, 1] +0");
    CHECK_EQUAL(BYTES(t), 80);
    CHECK_EQUAL(t->storage->data == NULL, device == THX_DEVICE_META);
  }
}

TEST(same_shape_keeps_strides) {
  THTensor *t = OWN(thx_tensor_transpose(subject(), 0, 1));
  THTensor_resizeNd(t, 2, LIST(3, 2), NULL);
  CHECK_LAYOUT(t, "[3, 2] [1, 3] +0");
  THTensor_resizeNd(t, 2, LIST(3, 2), LIST(-1, -1));
  CHECK_LAYOUT(t, "[3, 2] [2, 1] +0");
}

TEST(resize_with_strides) {
  THTensor *t = subject();
  THTensor_resizeNd(t, 2, LIST(4, 5), LIST(0, 0));
  CHECK_EQUAL(BYTES(t), 24);
  THTensor_resizeNd(t, 2, LIST(2, 3), LIST(1, 4));
  CHECK_LAYOUT(t, "[2, 3] [1, 4] +0");
  CHECK_EQUAL(BYTES(t), 40);
  for (int64_t last = -1; last <= 1; last += 2) {
    t = subject();
    THTensor_resizeNd(t, 2, LIST(4, 5), LIST(-1, last));
    CHECK_LAYOUT(t, "[4, 5] [5, 1] +0");
    CHECK_EQUAL(BYTES(t), 80);
  }
}

TEST(resize_to_empty) {
  THTensor *t = subject();
  THTensor_resizeNd(t, 3, LIST(3, 0, 2), NULL);
  CHECK_LAYOUT(t, "[3, 0, 2] [2, 2, 1] +0");
  THTensor_resizeNd(t, 2, LIST(3, 0), LIST(100, 1));
  CHECK_LAYOUT(t, "[3, 0] [100, 1] +0");
  CHECK_EQUAL(BYTES(t), 24);
  CHECK_EQUAL(t->nDimension, 0);
}

TEST(resize_keeps_the_offset) {
  THTensor *t = subject();
  THTensor_setStorage(t, bytes(40), 4, REF(2), NONE);
  THTensor_resizeNd(t, 1, LIST(6), NULL);
  CHECK_EQUAL(BYTES(t), 40);
  THTensor_resizeNd(t, 1, LIST(8), NULL);
  CHECK_EQUAL(BYTES(t), 48);
  CHECK_LAYOUT(t, "[8] [1] +4");
}

TEST(impossible_sizes) {
  THTensor *t = subject();
  int64_t ones[THX_MAX_RANK + 1];
  for (int d = 0; d <= THX_MAX_RANK; d++) ones[d] = 1;
  CHECK_REFUSED(THTensor_resizeNd(t, 1, LIST(-1), NULL), "negative dimension -1");
  CHECK_REFUSED(THTensor_resizeNd(t, 2, LIST(4, -1), NULL), "negative dimension -1");
  CHECK_REFUSED(THTensor_resizeNd(t, 2, LIST(-2, -4), NULL), "negative dimension -2");
  CHECK_REFUSED(THTensor_resizeNd(t, 2, LIST(1L << 62, 4), NULL), "overflow");
  CHECK_REFUSED(THTensor_resizeNd(t, 2, LIST(1L << 62, 4), LIST(0, 0)), "overflow");
  CHECK_REFUSED(THTensor_resizeNd(t, 3, LIST(2, 1L << 62, 4), NULL), "overflow");
  CHECK_REFUSED(THTensor_resizeNd(t, 2, NULL, NULL), "size array is NULL");
  CHECK_REFUSED(THTensor_resizeNd(t, THX_MAX_RANK + 1, ones, NULL), "0 to 64 dimensions");
  CHECK_REFUSED(THTensor_resize(t, ((THIntArrayRef){ones, SIZE_MAX}), NONE), "0 to 64 dimensions");
  CHECK_REFUSED(THTensor_resize(t, ((THIntArrayRef){ones, (1L << 32) + 1}), NONE), "0 to 64");
  THTensor_resizeNd(t, THX_MAX_RANK, ones, NULL);
  CHECK_EQUAL(t->nDimension, THX_MAX_RANK);
}

TEST(resize_on_a_fixed_storage) {
  THTensor *t = subject();
  THTensor_setStorage(t, fixed(24), 0, REF(2, 3), NONE);
  THTensor_resizeNd(t, 2, LIST(2, 2), NULL);
  CHECK_LAYOUT(t, "[2, 2] [2, 1] +0");
  CHECK_REFUSED(THTensor_resizeNd(t, 1, LIST(7), NULL),
                "Trying to resize storage that is not resizable");
}

TEST(resize_by_reference) {
  THTensor *t = subject();
  CHECK_REFUSED(THTensor_resize(t, REF(4, 5), REF(1)), "invalid argument 3: invalid stride at ");
  CHECK_REFUSED(THTensor_resize(t, REF(4, 5), ((THIntArrayRef){LIST(1), 0})), "invalid stride");
  THTensor_resize(t, REF(4, 5), NONE);
  CHECK_LAYOUT(t, "[4, 5] [5, 1] +0");
  CHECK_EQUAL(BYTES(t), 80);
}

TEST(set_storage_borrows) {
  THTensor *t = subject();
  THStorage *old = WATCH_STORAGE(t->storage), *other = bytes(40);
  for (int twice = 0; twice < 2; twice++) {
    THTensor_setStorage(t, other, 1, REF(2, 2), REF(4, 1));
    CHECK_LAYOUT(t, "[2, 2] [4, 1] +1");
    CHECK(t->storage == other && other->refcount == 2 && old->refcount == 1);
  }
}

TEST(set_storage_geometry) {
  THTensor *t = subject();
  THStorage *other = bytes(40);
  THTensor_setStorage(t, other, 0, REF(3, 2), NONE);
  CHECK_LAYOUT(t, "[3, 2] [2, 1] +0");
  THTensor_setStorage(t, other, 2, NONE, NONE);
  CHECK_LAYOUT(t, "[] [] +2");
  THTensor_setStorage(t, other, 0, REF(2, 2), REF(-1, -1));
  CHECK_LAYOUT(t, "[2, 2] [2, 1] +0");
  THTensor_setStorage(t, other, 50, REF(0), REF(1));
  CHECK_EQUAL(BYTES(t), 40);
  THTensor_setStorage(t, other, 3, REF(4, 5), REF(5, 1));
  CHECK_EQUAL(BYTES(t), 92);
}

TEST(set_storage_refusals) {
  THTensor *t = subject();
  THStorage *other = bytes(40), *small = fixed(16);
  THStorage *meta = OWN_STORAGE(thx_storage_new(THX_DTYPE_Float, THX_DEVICE_META, 40));
  CHECK_REFUSED(THTensor_setStorage(t, other, 8, REF(2, 3), REF(3, 1)),
                "requiring a storage size of 56 are out of bounds for storage of size 40");
  CHECK_REFUSED(THTensor_setStorage(t, other, -1, REF(2), NONE),
                "Tensor: invalid storage offset -1");
  CHECK_REFUSED(THTensor_setStorage(t, other, 0, REF(2, 2), REF(1)),
                "unequal size length (2) and stride length (1)");
  CHECK_REFUSED(THTensor_setStorage(t, other, PTRDIFF_MAX, REF(2), NONE), "overflow");
  CHECK_REFUSED(THTensor_setStorage(t, NULL, 0, REF(2), NONE), "storage is NULL");
  CHECK_REFUSED(THTensor_setStorage(t, meta, 0, REF(2), NONE), MISMATCH("cpu", "meta"));
  CHECK_REFUSED(THTensor_setStorage(t, small, 0, REF(5), NONE), "not resizable");
  THTensor_setStorage(t, small, 0, REF(4), NONE);
  CHECK(t->storage == small);
}

TEST(steal_takes_the_reference) {
  THTensor *t = subject();
  THStorage *old = WATCH_STORAGE(t->storage), *other = bytes(40);
  for (int twice = 0; twice < 2; twice++) {
    thx_storage_retain(other);
    THTensor_stealAndSetStoragePtr(t, other);
    CHECK(t->storage == other && other->refcount == 2 && old->refcount == 1);
    CHECK_LAYOUT(t, "[2, 3] [3, 1] +0");
  }
}

TEST(steal_keeps_the_dtype) {
  THTensor *t = subject();
  THTensor_stealAndSetStoragePtr(t, THX_STORAGE(THDoubleStorage_newWithSize(3)));
  CHECK_EQUAL(thx_tensor_dtype(t), THX_DTYPE_Float);
  THFloatTensor_set2d((THFloatTensor *)t, 1, 2, 7);
  CHECK_EQUAL(THFloatTensor_data((THFloatTensor *)t)[5], 7);
  THTensor_resizeNd(t, 1, LIST(7), NULL);
  CHECK(BYTES(t) == 28 && t->storage->size == 3);
}

TEST(failed_steal_leaves_the_reference) {
  THStorage *meta = OWN_STORAGE(thx_storage_new(THX_DTYPE_Float, THX_DEVICE_META, 40));
  THStorage *cpu = bytes(40);
  THTensor *t = subject(), *ghost = on(THX_DEVICE_META);
  CHECK_REFUSED(THTensor_stealAndSetStoragePtr(t, NULL), "storage is NULL");
  CHECK_REFUSED(THTensor_stealAndSetStoragePtr(t, meta), MISMATCH("cpu", "meta"));
  CHECK_REFUSED(THTensor_stealAndSetStoragePtr(ghost, cpu), MISMATCH("meta", "cpu"));
}

TEST(steal_of_a_small_storage_blocks_data_until_a_resize) {
  THFloatTensor *t = (THFloatTensor *)subject();
  THTensor_stealAndSetStoragePtr(THX_TENSOR(t), THX_STORAGE(THFloatStorage_newWithSize(1)));
  CHECK_REFUSED(CHECK(!THFloatTensor_data(t)), "needs 24 bytes of storage, but its storage has 4");
  CHECK_REFUSED(THFloatTensor_get2d(t, 0, 0), "needs 24 bytes");
  CHECK_REFUSED(THFloatTensor_fill(t, 1), "needs 24 bytes");
  CHECK_REFUSED(THFloatTensor_newClone(t), "needs 24 bytes");
  THTensor_resizeNd(THX_TENSOR(t), 2, LIST(2, 3), NULL);
  CHECK_EQUAL(BYTES(THX_TENSOR(t)), 24);
  THFloatTensor_fill(t, 1);
  CHECK_EQUAL(THFloatTensor_get2d(t, 1, 2), 1);
}
