/* The typed functions that touch elements, and the typed storages, on any device. Each checks that
 * its objects have the type that it is given. */
#ifndef THX_LEGACY_ELEMENTS_H
#define THX_LEGACY_ELEMENTS_H

#include "legacy/dialect.h"

/* Reads or writes the element at `index`, which has `rank` entries. */
THX_MUST_CHECK thx_status thx_legacy_element(const thx_tensor *self, thx_dtype dtype, int rank,
                                             const long *index, void *value, bool is_write);
THX_MUST_CHECK thx_status thx_legacy_fill(thx_tensor *self, thx_dtype dtype, const void *value);
THX_MUST_CHECK thx_status thx_legacy_copy(thx_tensor *self, thx_dtype dtype,
                                          const thx_tensor *source, thx_dtype source_dtype);
THX_MUST_CHECK thx_status thx_legacy_free_copy_to(thx_tensor *self, thx_tensor *target,
                                                  thx_dtype dtype);

/* Sizes count elements of `dtype`. A NULL `allocator` means the device's own. */
thx_storage *thx_legacy_storage_new(thx_dtype dtype, thx_device device, int64_t size,
                                    const THAllocator *allocator, void *context);
/* Copies `size` elements from the host. */
thx_storage *thx_legacy_storage_of(thx_dtype dtype, thx_device device, int64_t size,
                                   const void *values);
/* Takes over `data`. */
thx_storage *thx_legacy_storage_adopt(thx_dtype dtype, thx_device device, void *data, int64_t size,
                                      const THAllocator *allocator, void *context);
thx_storage *thx_legacy_storage_map(thx_dtype dtype, const char *filename, int64_t size, int flags);
THX_MUST_CHECK thx_status thx_legacy_storage_resize(thx_storage *self, thx_dtype dtype,
                                                    int64_t size);
THX_MUST_CHECK thx_status thx_legacy_storage_element(const thx_storage *self, thx_dtype dtype,
                                                     int64_t index, void *value, bool is_write);
THX_MUST_CHECK thx_status thx_legacy_storage_fill(thx_storage *self, thx_dtype dtype,
                                                  const void *value);
THX_MUST_CHECK thx_status thx_legacy_storage_copy(thx_storage *self, thx_dtype dtype,
                                                  thx_storage *source, thx_dtype source_dtype);
/* `source` is on `source_device`, and has as many elements as `self`. */
THX_MUST_CHECK thx_status thx_legacy_storage_raw_copy(thx_storage *self, thx_dtype dtype,
                                                      void *source, thx_device source_device);
/* The bytes in `size` elements. */
THX_MUST_CHECK thx_status thx_legacy_storage_bytes(thx_dtype dtype, int64_t size, int64_t *nbytes);

#endif
