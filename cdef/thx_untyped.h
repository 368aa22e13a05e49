/* The five untyped functions of PyTorch's THTensor.cpp. They follow the modern shape rules, take
 * a tensor of any type (see THX_TENSOR), and report failure through THError, changing nothing.
 *
 * Include <th_compat.h>, not this file. cffi reads it too, so it holds no preprocessor lines. */

typedef struct THTensor THTensor;
typedef struct THStorage THStorage;

typedef struct {
  const int64_t *data;
  size_t length;
} THIntArrayRef;

/* Drops one reference. Accepts NULL. */
void THTensor_free(THX_FREED THTensor *self);
/* Borrows `storage`. A NULL stride.data means "no strides given", here and in THTensor_resize. */
void THTensor_setStorage(THTensor *self, THStorage *storage, ptrdiff_t offset, THIntArrayRef size,
                         THIntArrayRef stride);
void THTensor_resize(THTensor *self, THIntArrayRef size, THIntArrayRef stride);
void THTensor_resizeNd(THTensor *self, int nDimension, THX_LENGTH(nDimension) const int64_t *size,
                       THX_LENGTH(nDimension) const int64_t *stride);
/* On success only, takes over one reference to `storage`. If that is too small for the tensor,
 * data access is refused until a resize. */
void THTensor_stealAndSetStoragePtr(THTensor *tensor, THX_STOLEN THStorage *storage);
