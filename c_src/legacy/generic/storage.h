/* The functions of TH/generic/THStorage.h and THStorageCopy.h, but for the inline accessors. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "legacy/generic/storage.h"
#else

THStorage *THStorage_(new)(void) { return THStorage_(newWithSize)(0); }

THStorage *THStorage_(newWithSize)(ptrdiff_t size) {
  return THX_RAISE_NULL(thx_legacy_storage_new(THX_REAL_DTYPE, THX_DEVICE_CPU, size, NULL, NULL));
}

#define NEW_OF(size, ...) \
  THX_RAISE_NULL(thx_legacy_storage_of(THX_REAL_DTYPE, THX_DEVICE_CPU, size, (real[]){__VA_ARGS__}))
THStorage *THStorage_(newWithSize1)(real a) { return NEW_OF(1, a); }
THStorage *THStorage_(newWithSize2)(real a, real b) { return NEW_OF(2, a, b); }
THStorage *THStorage_(newWithSize3)(real a, real b, real c) { return NEW_OF(3, a, b, c); }
THStorage *THStorage_(newWithSize4)(real a, real b, real c, real d) {
  return NEW_OF(4, a, b, c, d);
}

THStorage *THStorage_(newWithMapping)(const char *filename, ptrdiff_t size, int flags) {
  return THX_RAISE_NULL(thx_legacy_storage_map(THX_REAL_DTYPE, filename, size, flags));
}

THStorage *THStorage_(newWithData)(real *data, ptrdiff_t size) {
  return THX_RAISE_NULL(
      thx_legacy_storage_adopt(THX_REAL_DTYPE, THX_DEVICE_CPU, data, size, NULL, NULL));
}

THStorage *THStorage_(newWithAllocator)(ptrdiff_t size, THAllocator *allocator, void *context) {
  if (!IS_GIVEN(allocator, "allocator")) return NULL;
  return THX_RAISE_NULL(
      thx_legacy_storage_new(THX_REAL_DTYPE, THX_DEVICE_CPU, size, allocator, context));
}

THStorage *THStorage_(newWithDataAndAllocator)(real *data, ptrdiff_t size, THAllocator *allocator,
                                               void *context) {
  if (!IS_GIVEN(allocator, "allocator")) return NULL;
  return THX_RAISE_NULL(
      thx_legacy_storage_adopt(THX_REAL_DTYPE, THX_DEVICE_CPU, data, size, allocator, context));
}

void THStorage_(retain)(THStorage *self) { thx_storage_retain(THX_STORAGE(self)); }
void THStorage_(free)(THStorage *self) { thx_storage_free(THX_STORAGE(self)); }
size_t THStorage_(elementSize)(void) { return sizeof(real); }

void THStorage_(setFlag)(THStorage *self, char flag) {
  if (IS_GIVEN(self, "storage")) self->flag |= flag;
}

void THStorage_(clearFlag)(THStorage *self, char flag) {
  if (IS_GIVEN(self, "storage")) self->flag &= ~flag;
}

void THStorage_(resize)(THStorage *self, ptrdiff_t size) {
  THX_RAISE(thx_legacy_storage_resize(THX_STORAGE(self), THX_REAL_DTYPE, size));
}

void THStorage_(swap)(THStorage *first, THStorage *second) {
  THX_RAISE(thx_storage_swap(THX_STORAGE(first), THX_STORAGE(second)));
}

void THStorage_(fill)(THStorage *self, real value) {
  THX_RAISE(thx_legacy_storage_fill(THX_STORAGE(self), THX_REAL_DTYPE, &value));
}

void THStorage_(rawCopy)(THStorage *self, real *source) {
  THX_RAISE(thx_legacy_storage_raw_copy(THX_STORAGE(self), THX_REAL_DTYPE, source, THX_DEVICE_CPU));
}

#define DEFINE_STORAGE_COPY(Name)                                                             \
  void THStorage_(copy##Name)(THStorage * self, TH##Name##Storage * source) {                 \
    THX_RAISE(thx_legacy_storage_copy(THX_STORAGE(self), THX_REAL_DTYPE, THX_STORAGE(source), \
                                      THX_DTYPE_##Name));                                     \
  }
THX_COPY_SOURCES(DEFINE_STORAGE_COPY)

void THStorage_(copy)(THStorage *self, THStorage *source) {
  THX_RAISE(thx_legacy_storage_copy(THX_STORAGE(self), THX_REAL_DTYPE, THX_STORAGE(source),
                                    THX_REAL_DTYPE));
}

#endif
