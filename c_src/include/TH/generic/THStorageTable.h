/* The storage functions, apart from copies. THTensorTable.h explains the rows.
 *
 * Sizes and indices count elements. Each new* returns a reference, which free drops. */
// clang-format off

THX_FUNCTION(THX_S *, newWithSize, (ptrdiff_t size),
  MAKE(storage_new, NULL, size, NULL, NULL))
THX_FUNCTION(THX_S *, newWithSize1, (real a),
  MAKE(storage_of, NULL, 1, &a))
THX_FUNCTION(THX_S *, newWithSize2, (real a, real b),
  MAKE(storage_of, NULL, 2, (real[]){a, b}))
THX_FUNCTION(THX_S *, newWithSize3, (real a, real b, real c),
  MAKE(storage_of, NULL, 3, (real[]){a, b, c}))
THX_FUNCTION(THX_S *, newWithSize4, (real a, real b, real c, real d),
  MAKE(storage_of, NULL, 4, (real[]){a, b, c, d}))

/* Both accept NULL. */
THX_FUNCTION(void, retain, (THX_RETAINED THX_S *self),
  thx_storage_retain_counted(THX_STORAGE(self)))
THX_FUNCTION(void, free, (THX_FREED THX_S *self),
  thx_storage_free_counted(THX_STORAGE(self)))

THX_ACCESSOR(THX_BORROWED real *, data, (const THX_S *self), self)
THX_ACCESSOR(ptrdiff_t, size, (const THX_S *self), self)
THX_ACCESSOR(real, get, (const THX_S *self, ptrdiff_t index), self, index)
THX_ACCESSOR(void, set, (THX_S *self, ptrdiff_t index, real value), self, index, value)
THX_FUNCTION(void, fill, (THX_S *self, real value),
  THX_RAISE(thx_legacy_storage_fill(THX_STORAGE(self), THX_REAL_DTYPE, &value)))

THX_FUNCTION(void, setFlag, (THX_S *self, char flag),
  if (IS_GIVEN(self, "storage")) self->flag |= flag)
THX_FUNCTION(void, clearFlag, (THX_S *self, char flag),
  if (IS_GIVEN(self, "storage")) self->flag &= ~flag)
THX_FUNCTION(void, resize, (THX_S *self, ptrdiff_t size),
  THX_RAISE(thx_legacy_storage_resize(THX_STORAGE(self), THX_REAL_DTYPE, size)))

#ifndef THX_FOR_THC /* THC lacks these, or has forms of its own */
THX_FUNCTION(THX_S *, new, (void),
  MAKE(storage_new, NULL, 0, NULL, NULL))
/* Not resizable. A size of 0 or less means the whole file. See TH_ALLOCATOR_MAPPED_*. */
THX_FUNCTION(THX_S *, newWithMapping, (const char *filename, ptrdiff_t size, int flags),
  return THX_RAISE_NULL(thx_legacy_storage_map(THX_REAL_DTYPE, filename, size, flags)))
/* On success, owns `data`, which must come from THAlloc or malloc. To lend other memory, clear
 * TH_STORAGE_FREEMEM afterwards. */
THX_FUNCTION(THX_S *, newWithData, (THX_STOLEN real *data, ptrdiff_t size),
  MAKE(storage_adopt, NULL, data, size, NULL, NULL))
/* `allocator` must outlive the storage. */
THX_FUNCTION(THX_S *, newWithAllocator, (ptrdiff_t size, THAllocator *allocator, void *context),
  if (!IS_GIVEN(allocator, "allocator")) return NULL;
  MAKE(storage_new, NULL, size, allocator, context))
THX_FUNCTION(THX_S *, newWithDataAndAllocator, (THX_STOLEN real *data, ptrdiff_t size,
             THAllocator *allocator, void *context),
  if (!IS_GIVEN(allocator, "allocator")) return NULL;
  MAKE(storage_adopt, NULL, data, size, allocator, context))

THX_FUNCTION(size_t, elementSize, (void),
  return sizeof(real))
/* Exchanges everything but the reference counts. */
THX_FUNCTION(void, swap, (THX_S *first, THX_S *second),
  THX_RAISE(thx_storage_swap(THX_STORAGE(first), THX_STORAGE(second))))
#endif
// clang-format on
