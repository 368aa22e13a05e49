/* Torch7's shape rules, on top of the core. The typed TH and THC functions forward to these.
 *
 * In this dialect the sizes end at the first one that is not positive, a tensor with no
 * dimensions is empty, there are no scalars, dimensions do not wrap, and a storage may be NULL.
 * Lists come from THLongStorage's `data` and `size` alone, since old code puts those on the stack. */
#ifndef THX_LEGACY_DIALECT_H
#define THX_LEGACY_DIALECT_H

#include "core/tensor.h"

/* Refuses NULL, and a tensor of another type. Only functions that touch elements ask, because old
 * code calls the shape functions of one type on tensors of another. */
THX_MUST_CHECK thx_status thx_legacy_check_type(const thx_tensor *self, thx_dtype dtype);
/* The geometry as Torch7 saw it: rank 0 when empty, and [1] for a scalar. */
THX_MUST_CHECK thx_status thx_legacy_load(const thx_tensor *self, thx_geometry *geometry);

THX_MUST_CHECK thx_status thx_legacy_resize(thx_tensor *self, int64_t rank, const int64_t *size,
                                            const int64_t *stride);
THX_MUST_CHECK thx_status thx_legacy_resize_as(thx_tensor *self, const thx_tensor *other);
THX_MUST_CHECK thx_status thx_legacy_set_storage(thx_tensor *self, thx_storage *storage,
                                                 int64_t offset, int64_t rank, const int64_t *size,
                                                 const int64_t *stride);
thx_tensor *thx_legacy_new(thx_dtype dtype, thx_device device, thx_storage *storage, int64_t offset,
                           int64_t rank, const int64_t *size, const int64_t *stride);

#endif
