/* The typed tensor API: its layout, and where Torch7's rules differ from the modern ones. */
#include "check.h"

#define LIST(...) ((long[]){__VA_ARGS__})
#define SIZES(count, ...) OWN_STORAGE(THLongStorage_newWithSize##count(__VA_ARGS__))

#define AT(type, field, offset) _Static_assert(offsetof(type, field) == offset, #type "." #field)
#define FROZEN_LAYOUT(Name)                    \
  AT(TH##Name##Tensor, size, 0);               \
  AT(TH##Name##Tensor, stride, 8);             \
  AT(TH##Name##Tensor, nDimension, 16);        \
  AT(TH##Name##Tensor, storage, 24);           \
  AT(TH##Name##Tensor, storageOffset, 32);     \
  AT(TH##Name##Tensor, refcount, 40);          \
  AT(TH##Name##Tensor, flag, 44);              \
  AT(TH##Name##Tensor, thx_type, 45);          \
  AT(TH##Name##Storage, data, 0);              \
  AT(TH##Name##Storage, size, 8);              \
  AT(TH##Name##Storage, refcount, 16);         \
  AT(TH##Name##Storage, flag, 20);             \
  AT(TH##Name##Storage, allocator, 24);        \
  AT(TH##Name##Storage, allocatorContext, 32); \
  AT(TH##Name##Storage, view, 40);             \
  AT(TH##Name##Storage, thx_direct, 48);
THX_COPY_SOURCES(FROZEN_LAYOUT)
FROZEN_LAYOUT(Real)

static THFloatTensor *grid(long rows, long columns) {
  THFloatTensor *t = OWN(THFloatTensor_newWithSize2d(rows, columns));
  for (long i = 0; i < rows * columns; i++) THFloatTensor_data(t)[i] = (float)i;
  return t;
}

static THFloatTensor *modern(int rank, const long *size) {
  return OWN(thx_tensor_empty(THX_DTYPE_Float, THX_DEVICE_CPU, rank, size, THX_FORMAT_NONE));
}

TEST(a_new_tensor_has_no_dimensions_and_no_storage) {
  THFloatTensor *made[] = {OWN(THFloatTensor_new()), OWN(THFloatTensor_newWithSize1d(0)),
                           OWN(THFloatTensor_newWithSize(NULL, NULL))};
  for (int i = 0; i < 3; i++) {
    THFloatTensor *t = made[i];
    CHECK(!THFloatTensor_nDimension(t) && !THFloatTensor_storage(t) && !THFloatTensor_data(t));
    CHECK(THFloatTensor_nElement(t) == 0 && THFloatTensor_isContiguous(t));
    CHECK_REFUSED(THFloatTensor_size(t, 0), "dimension 0 out of range of 0D tensor");
    CHECK_REFUSED(THFloatTensor_unsqueeze1d(t, NULL, 0), "cannot unsqueeze empty tensor");
    CHECK_REFUSED(THFloatTensor_unfold(t, NULL, 0, 1, 1), "cannot unfold an empty tensor");
    THFloatTensor_zero(t);
    THFloatTensor_squeeze(t, NULL);
    CHECK_LAYOUT(t, "[0] [1] +0");
  }
}

TEST(sizes_end_early) {
  THFloatTensor *t = grid(2, 3);
  THFloatTensor_resize2d(t, 4, -1);
  CHECK_LAYOUT(t, "[4] [1] +0");
  THFloatTensor_resize2d(t, 0, 3);
  CHECK(t->nDimension == 0 && t->storage->size == 6);
  THFloatTensor_resize5d(t, 1, 2, 1, 2, 1);
  THFloatTensor_resizeNd(t, 0, NULL, NULL);
  CHECK_EQUAL(THFloatTensor_nElement(t), 0);
  CHECK_LAYOUT(OWN(THFloatTensor_newWithStorage4d(t->storage, 1, 2, 2, 0, 1, 9, 9, 9, 9)),
               "[2] [2] +1");
}

TEST(computed_strides_keep_a_transpose) {
  THFloatTensor *t = OWN(THFloatTensor_newTranspose(grid(2, 3), 0, 1));
  THFloatTensor_resizeNd(t, 2, LIST(3, 2), LIST(-1, -1));
  THFloatTensor_resizeAs(t, grid(3, 2));
  CHECK_LAYOUT(t, "[3, 2] [1, 3] +0");
  THFloatTensor_resize(t, SIZES(2, 3, 2), SIZES(2, -1, 2));
  CHECK_LAYOUT(t, "[3, 2] [4, 2] +0");
  CHECK_EQUAL(t->storage->size, 11);
  CHECK_REFUSED(THFloatTensor_resize(t, SIZES(2, 3, 2), SIZES(1, 1)),
                "invalid argument 3: invalid stride");
  CHECK_REFUSED(THFloatTensor_newWithSize(NULL, SIZES(1, 1)), "inconsistent size");
}

TEST(a_list_of_sizes_may_live_on_the_stack) {
  THLongStorage size = {.data = LIST(2, 5), .size = 2};
  THFloatTensor *t = OWN(THFloatTensor_newWithSize(&size, NULL));
  CHECK(THFloatTensor_isSize(t, &size) && !THFloatTensor_isSize(grid(5, 2), &size));
  THFloatTensor_setStorage(t, t->storage, 1, &size, &size);
  CHECK_LAYOUT(t, "[2, 5] [2, 5] +1");
}

TEST(modern_shapes_as_the_typed_api_sees_them) {
  THFloatTensor *scalar = modern(0, NULL), *hollow = modern(2, LIST(0, 5)), *out = grid(2, 2);
  THFloatTensor_set1d(scalar, 0, 4);
  THFloatTensor_resize1d(scalar, 1);
  CHECK(scalar->nDimension == 1 && THFloatTensor_size(scalar, 0) == 1);
  CHECK_LAYOUT(scalar, "[] [] +0");
  CHECK_LAYOUT(OWN(THFloatTensor_newNarrow(scalar, 0, 0, 1)), "[1] [1] +0");
  CHECK(hollow->nDimension == 0 && THFloatTensor_size(hollow, 1) == 5);
  CHECK_EQUAL(THFloatTensor_stride(hollow, 0), 5);
  THFloatTensor_resizeAs(out, hollow);
  CHECK_LAYOUT(out, "[0, 5] [5, 1] +0");
  THFloatTensor_resizeAs(out, scalar);
  CHECK_LAYOUT(out, "[] [] +0");
}

TEST(old_code_may_assign_to_the_fields) {
  THFloatTensor *t = grid(2, 3), *scalar = modern(0, NULL);
  t->nDimension = 1;
  CHECK_LAYOUT(t, "[2] [3] +0");
  t->size[0] = 7;
  CHECK_REFUSED(THFloatTensor_zero(t), "needs 76 bytes");
  t->size[0] = -1;
  CHECK_REFUSED(THFloatTensor_zero(t), "negative dimension");
  t->nDimension = 0;
  CHECK_EQUAL(THFloatTensor_nElement(t), 0);
  long size[] = {3, 2}, stride[] = {1, 3};
  t->size = size, t->stride = stride, t->nDimension = 2;
  CHECK_EQUAL(THFloatTensor_get2d(t, 2, 1), 5);
  THFloatTensor_resize1d(t, 4);
  CHECK(t->size != size && size[0] == 3);
  scalar->size[0] = 2;
  CHECK_LAYOUT(scalar, "[2] [1] +0");
}

TEST(views) {
  THFloatTensor *base = grid(4, 6), *t = OWN(THFloatTensor_new());
  THFloatTensor_narrow(t, base, 1, 2, 3);
  CHECK_LAYOUT(t, "[4, 3] [6, 1] +2");
  THFloatTensor_unfold(t, NULL, 0, 2, 2);
  CHECK_LAYOUT(t, "[2, 3, 2] [12, 1, 6] +2");
  THFloatTensor_transpose(t, NULL, 0, 1);
  THFloatTensor_select(t, t, 2, 1);
  THFloatTensor_unsqueeze1d(t, NULL, 1);
  CHECK_LAYOUT(t, "[3, 1, 2] [1, 24, 12] +8");
  THFloatTensor_expand(t, t, SIZES(4, 2, 3, 5, -1));
  CHECK_LAYOUT(t, "[2, 3, 5, 2] [0, 1, 0, 12] +8");
  CHECK_EQUAL(THFloatTensor_get4d(t, 1, 2, 4, 1), 22);
  CHECK_LAYOUT(OWN(THFloatTensor_newView(base, SIZES(3, 2, -1, 3))), "[2, 4, 3] [12, 3, 1] +0");
  CHECK_LAYOUT(OWN(THFloatTensor_newUnfold(base, 1, 3, 2)), "[4, 2, 3] [6, 2, 1] +0");
  CHECK_EQUAL(base->storage->refcount, 4);
}

TEST(views_never_give_a_scalar) {
  THFloatTensor *t = grid(1, 1);
  THFloatTensor_squeeze(t, NULL);
  THFloatTensor_squeeze1d(t, NULL, 0);
  CHECK_LAYOUT(t, "[1] [1] +0");
  CHECK_REFUSED(THFloatTensor_select(t, NULL, 0, 0), "cannot select on a vector");
}

TEST(refused_views) {
  THFloatTensor *t = grid(2, 3), *out = grid(1, 2),
                *flipped = OWN(THFloatTensor_newTranspose(t, 0, 1));
  CHECK_REFUSED(THFloatTensor_narrow(out, t, -1, 0, 1), "argument 2: out of range");
  CHECK_REFUSED(THFloatTensor_narrow(out, t, 0, 2, 1), "argument 3: out of range");
  CHECK_REFUSED(THFloatTensor_narrow(out, t, 0, 0, 0), "argument 4: out of range");
  CHECK_REFUSED(THFloatTensor_select(out, t, 1, -1), "argument 3: out of range");
  CHECK_REFUSED(THFloatTensor_transpose(out, t, 2, 0), "argument 1: out of range");
  CHECK_REFUSED(THFloatTensor_unfold(out, t, 0, 3, 1), "argument 3: out of range");
  CHECK_REFUSED(THFloatTensor_unfold(out, t, 0, 1, 0), "invalid step");
  CHECK_REFUSED(THFloatTensor_unfold(out, t, 0, 1, LONG_MAX), "overflow");
  CHECK_REFUSED(THFloatTensor_squeeze1d(out, t, 2), "dimension out of range");
  CHECK_REFUSED(THFloatTensor_unsqueeze1d(out, t, 3), "dimension out of range");
  CHECK_REFUSED(THFloatTensor_newView(flipped, SIZES(1, 6)), "not contiguous");
  CHECK_REFUSED(THFloatTensor_newView(t, SIZES(1, 5)), "invalid for input of size 6");
  CHECK_REFUSED(THFloatTensor_newExpand(t, SIZES(2, 4, 3)), "must match the existing size");
  CHECK_REFUSED(THFloatTensor_newExpand(modern(1, LIST(0)), SIZES(1, 4)), "can't expand an empty");
  CHECK_REFUSED(THFloatTensor_squeeze(OWN(THIntTensor_new()), t), "expected a Float tensor");
}

TEST(expand_several) {
  THFloatTensor *sources[] = {grid(3, 1), grid(1, 2)}, *swapped[] = {sources[1], sources[0]};
  THFloatTensor *clashing[] = {sources[0], grid(2, 2)};
  CHECK_REFUSED(THFloatTensor_expandNd(swapped, clashing, 2), "must match the size of tensor b");
  CHECK_REFUSED(THFloatTensor_expandNd(swapped, sources, 0), "at least one");
  CHECK_SURVIVES_NO_MEMORY(THFloatTensor_expandNd(swapped, sources, 2));
  CHECK_LAYOUT(swapped[0], "[3, 2] [1, 0] +0");
  CHECK_LAYOUT(swapped[1], "[3, 2] [0, 1] +0");
}

TEST(clones_and_queries) {
  THFloatTensor *t = grid(2, 3), *flipped = OWN(THFloatTensor_newTranspose(t, 0, 1));
  CHECK(OWN(THFloatTensor_newContiguous(t)) == t && t->refcount == 2);
  THFloatTensor *packed = THFloatTensor_newContiguous(flipped);
  CHECK_LAYOUT(packed, "[3, 2] [2, 1] +0");
  CHECK(THFloatTensor_isSameSizeAs(packed, flipped) && !THFloatTensor_isSetTo(packed, flipped));
  CHECK(THFloatTensor_isSetTo(t, OWN(THFloatTensor_newWithTensor(t))) &&
        !THFloatTensor_isSetTo(t, flipped));
  THFloatTensor_set2d(packed, 2, 0, 9);
  THFloatTensor_freeCopyTo(packed, flipped);
  THFloatTensor_freeCopyTo(THFloatTensor_newContiguous(t), t);
  CHECK(THFloatTensor_get2d(t, 0, 2) == 9 && t->refcount == 2);
  THLongStorage *sizes = OWN_STORAGE(THFloatTensor_newSizeOf(flipped));
  THLongStorage *strides = OWN_STORAGE(THFloatTensor_newStrideOf(flipped));
  CHECK(sizes->size == 2 && sizes->data[0] == 3 && strides->data[1] == 3);
  CHECK_TEXT(THFloatTensor_sizeDesc(t).str, "[2 x 3]");
  CHECK_TEXT(THFloatTensor_desc(t).str, "torch.FloatTensor of size 2x3");
}

TEST(an_uncounted_tensor_is_never_freed) {
  THFloatTensor *t = grid(2, 3);
  THFloatTensor_clearFlag(t, TH_TENSOR_REFCOUNTED);
  THFloatTensor_free(t);
  THFloatTensor_retain(t);
  CHECK_EQUAL(t->refcount, 1);
  THFloatTensor_setFlag(t, TH_TENSOR_REFCOUNTED);
}

TEST(only_functions_that_touch_elements_check_the_type) {
  THFloatTensor *t = OWN(THFloatTensor_newNarrow(grid(2, 3), 0, 1, 1));
  THLongTensor *mistyped = (THLongTensor *)t;
  CHECK(THLongTensor_isContiguous(mistyped) && THLongTensor_size(mistyped, 1) == 3);
  CHECK((void *)THLongTensor_data(mistyped) == THFloatTensor_data(t));
  CHECK_REFUSED(THLongTensor_get2d(mistyped, 0, 0), "expected a Long tensor, but got a Float one");
  CHECK_REFUSED(THLongTensor_zero(mistyped), "expected a Long tensor");
  CHECK_REFUSED(THFloatTensor_copyLong(t, mistyped), "expected a Long tensor");
}

TEST(element_access_is_checked) {
  THFloatTensor *t = grid(2, 3);
  CHECK_REFUSED(CHECK(THFloatTensor_get2d(t, 2, 0) == 0), "out of range: index [2, 0]");
  CHECK_REFUSED(THFloatTensor_set2d(t, 0, -1, 1), "out of range");
  CHECK_REFUSED(THFloatTensor_get3d(t, 0, 0, 0), "tensor must have three dimensions");
  CHECK_REFUSED(THFloatTensor_copy(t, grid(1, 5)), "inconsistent tensor size");
  THFloatTensor *ghost =
      OWN(thx_tensor_empty_like(THX_TENSOR(t), THX_DTYPE_Float, THX_DEVICE_META, 0));
  THFloatTensor_set2d(ghost, 0, 0, 1);
  CHECK_REFUSED(THFloatTensor_get2d(ghost, 0, 0), "meta");
  CHECK(!THFloatTensor_data(ghost));
}

TEST(copies_between_all_types) {
  THFloatTensor *source = grid(1, 2), *back = grid(2, 1);
#define ROUND_TRIP(Name)                                                            \
  {                                                                                 \
    TH##Name##Tensor *typed = OWN(TH##Name##Tensor_newWithSize1d(2));               \
    TH##Name##Tensor_copyFloat(typed, source);                                      \
    TH##Name##Tensor_set1d(typed, 0, TH##Name##Tensor_get1d(typed, 1));             \
    THFloatTensor_zero(back);                                                       \
    THFloatTensor_copy##Name(back, typed);                                          \
    CHECK(back->storage->data[0] == 1 && back->storage->data[1] == 1);              \
    CHECK_EQUAL(TH##Name##Storage_elementSize(), thx_dtype_size(THX_DTYPE_##Name)); \
  }
  THX_COPY_SOURCES(ROUND_TRIP)
}

TEST(any_byte_but_zero_reads_as_true) {
  THBoolStorage *storage = OWN_STORAGE(THBoolStorage_newWithSize(1));
  THByteStorage *bytes = OWN_STORAGE(THByteStorage_newWithSize1(190));
  THBoolTensor *own = OWN(THBoolTensor_newWithStorage1d(storage, 0, 1, 1));
  THBoolTensor *viewed = OWN(THBoolTensor_newWithStorage1d((THBoolStorage *)bytes, 0, 1, 1));
  memset(storage->data, 190, 1);
  CHECK_EQUAL(THBoolStorage_get(storage, 0), 1);
  CHECK_EQUAL(THBoolTensor_get1d(own, 0), 1);
  CHECK_EQUAL(THBoolTensor_get1d(viewed, 0), 1);
}

TEST(appending_rows_moves_the_memory_rarely) {
  THFloatTensor *t = OWN(THFloatTensor_new());
  float *memory = NULL;
  int moves = 0;
  for (long rows = 1; rows <= 20000; rows++) {
    THFloatTensor_resize2d(t, rows, 3);
    THFloatTensor_set2d(t, rows - 1, 2, (float)rows);
    CHECK_EQUAL(t->storage->size, rows * 3);
    moves += t->storage->data != memory;
    memory = t->storage->data;
  }
  CHECK(moves < 30);
  for (long row = 0; row < 20000; row++) CHECK_EQUAL(THFloatTensor_get2d(t, row, 2), row + 1);
}

TEST(the_clone_of_an_empty_tensor_has_no_storage) {
  THFloatTensor *t = OWN(THFloatTensor_newWithSize1d(3)), *clone;
  THFloatTensor_resize1d(t, 0);
  CHECK_SURVIVES_NO_MEMORY(clone = THFloatTensor_newClone(t));
  CHECK(OWN(clone) != t && clone->nDimension == 0 && !clone->storage);
  THTensor_resizeNd(THX_TENSOR(t), 2, (int64_t[]){0, 5}, NULL);
  CHECK_LAYOUT(OWN(THFloatTensor_newClone(t)), "[0, 5] [5, 1] +0");
}
