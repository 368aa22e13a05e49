/* The five untyped functions. */
#include "legacy/raise.h"

/* As in PyTorch, only the argument errors of these five name a place. */
static void raise_if(thx_status status) {
  if (status == THX_OK) return;
  thx_raise(NULL, thx_error_argument() ? __FILE__ : NULL, __LINE__);
}

static thx_status check_length(THIntArrayRef size) {
  return thx_rank_check(size.length > INT64_MAX ? INT64_MAX : (int64_t)size.length, size.data);
}

static thx_status set_storage(THTensor *self, THStorage *storage, ptrdiff_t offset,
                              THIntArrayRef size, THIntArrayRef stride) {
  if (stride.data && stride.length != size.length) {
    return thx_refuse("unequal size length (%zu) and stride length (%zu)", size.length,
                      stride.length);
  }
  THX_TRY(check_length(size));
  return thx_tensor_set_storage(self, storage, offset, (int)size.length, size.data, stride.data);
}

static thx_status resize(THTensor *self, THIntArrayRef size, THIntArrayRef stride) {
  if (stride.data && stride.length != size.length) return thx_refuse_argument(3, "invalid stride");
  THX_TRY(check_length(size));
  return thx_tensor_resize_strided(self, (int)size.length, size.data, stride.data);
}

void THTensor_free(THTensor *self) { thx_tensor_free(self); }

void THTensor_setStorage(THTensor *self, THStorage *storage, ptrdiff_t offset, THIntArrayRef size,
                         THIntArrayRef stride) {
  raise_if(set_storage(self, storage, offset, size, stride));
}

void THTensor_resize(THTensor *self, THIntArrayRef size, THIntArrayRef stride) {
  raise_if(resize(self, size, stride));
}

void THTensor_resizeNd(THTensor *self, int nDimension, const int64_t *size, const int64_t *stride) {
  raise_if(nDimension < 0 ? thx_refuse("resizeNd nDimension must be non-negative")
                          : thx_tensor_resize_strided(self, nDimension, size, stride));
}

void THTensor_stealAndSetStoragePtr(THTensor *tensor, THStorage *storage) {
  raise_if(thx_tensor_steal_storage(tensor, storage));
}
