/* The functions of TH/generic/THTensor.h and THTensorCopy.h, but for the inline accessors. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "legacy/generic/tensor.h"
#else

/* ---- Lifetime ---- */

#define NEW(storage, offset, rank, size, stride)                                              \
  THX_RAISE_NULL(thx_legacy_new(THX_REAL_DTYPE, THX_DEVICE_CPU, THX_STORAGE(storage), offset, \
                                rank, size, stride))

THTensor *THTensor_(new)(void) {
  return THX_RAISE_NULL(thx_tensor_blank(THX_REAL_DTYPE, THX_DEVICE_CPU));
}

THTensor *THTensor_(newWithTensor)(THTensor *source) {
  return THX_RAISE_NULL(thx_tensor_alias(THX_TENSOR(source)));
}

THTensor *THTensor_(newWithSize)(THLongStorage *size, THLongStorage *stride) {
  return THTensor_(newWithStorage)(NULL, 0, size, stride);
}

THTensor *THTensor_(newWithSize1d)(long size0) { return NEW(NULL, 0, 1, &size0, NULL); }

THTensor *THTensor_(newWithSize2d)(long size0, long size1) {
  return NEW(NULL, 0, 2, THX_SIZES(size0, size1), NULL);
}

THTensor *THTensor_(newWithSize3d)(long size0, long size1, long size2) {
  return NEW(NULL, 0, 3, THX_SIZES(size0, size1, size2), NULL);
}

THTensor *THTensor_(newWithSize4d)(long size0, long size1, long size2, long size3) {
  return NEW(NULL, 0, 4, THX_SIZES(size0, size1, size2, size3), NULL);
}

THTensor *THTensor_(newWithStorage)(THStorage *storage, ptrdiff_t offset, THLongStorage *size,
                                    THLongStorage *stride) {
  return THX_RAISE_NULL(thx_legacy_new_lists(THX_REAL_DTYPE, THX_DEVICE_CPU, THX_STORAGE(storage),
                                             offset, THX_STORAGE(size), THX_STORAGE(stride)));
}

THTensor *THTensor_(newWithStorage1d)(THStorage *storage, ptrdiff_t offset, long size0,
                                      long stride0) {
  return NEW(storage, offset, 1, &size0, &stride0);
}

THTensor *THTensor_(newWithStorage2d)(THStorage *storage, ptrdiff_t offset, long size0,
                                      long stride0, long size1, long stride1) {
  return NEW(storage, offset, 2, THX_SIZES(size0, size1), THX_SIZES(stride0, stride1));
}

THTensor *THTensor_(newWithStorage3d)(THStorage *storage, ptrdiff_t offset, long size0,
                                      long stride0, long size1, long stride1, long size2,
                                      long stride2) {
  return NEW(storage, offset, 3, THX_SIZES(size0, size1, size2),
             THX_SIZES(stride0, stride1, stride2));
}

THTensor *THTensor_(newWithStorage4d)(THStorage *storage, ptrdiff_t offset, long size0,
                                      long stride0, long size1, long stride1, long size2,
                                      long stride2, long size3, long stride3) {
  return NEW(storage, offset, 4, THX_SIZES(size0, size1, size2, size3),
             THX_SIZES(stride0, stride1, stride2, stride3));
}

THTensor *THTensor_(newClone)(THTensor *self) { return THX_RAISE_NULL(thx_legacy_new_clone(SELF)); }

THTensor *THTensor_(newContiguous)(THTensor *self) {
  return THX_RAISE_NULL(thx_legacy_new_contiguous(SELF));
}

void THTensor_(retain)(THTensor *self) { thx_tensor_retain(SELF); }
void THTensor_(free)(THTensor *self) { thx_tensor_free(SELF); }

void THTensor_(freeCopyTo)(THTensor *self, THTensor *target) {
  THX_RAISE(thx_legacy_free_copy_to(SELF, THX_TENSOR(target), THX_REAL_DTYPE));
}

/* ---- Queries ---- */

ptrdiff_t THTensor_(nElement)(const THTensor *self) {
  return IS_GIVEN(self, "tensor") ? thx_legacy_numel(SELF) : 0;
}

ptrdiff_t THTensor_(numel)(const THTensor *self) { return THTensor_(nElement)(self); }

THLongStorage *THTensor_(newSizeOf)(THTensor *self) {
  return THX_RAISE_NULL(thx_legacy_new_list_of(SELF, false));
}

THLongStorage *THTensor_(newStrideOf)(THTensor *self) {
  return THX_RAISE_NULL(thx_legacy_new_list_of(SELF, true));
}

int THTensor_(isContiguous)(const THTensor *self) {
  return IS_GIVEN(self, "tensor") && thx_legacy_is_contiguous(SELF);
}

int THTensor_(isSameSizeAs)(const THTensor *self, const THTensor *other) {
  return IS_GIVEN(self ? other : NULL, "tensor") &&
         thx_legacy_is_same_size(SELF, THX_TENSOR(other));
}

int THTensor_(isSetTo)(const THTensor *self, const THTensor *other) {
  return IS_GIVEN(self ? other : NULL, "tensor") && thx_legacy_is_set_to(SELF, THX_TENSOR(other));
}

int THTensor_(isSize)(const THTensor *self, const THLongStorage *size) {
  return IS_GIVEN(self, "tensor") && IS_GIVEN(size, "list of sizes") &&
         thx_legacy_is_size(SELF, THX_STORAGE(size));
}

THDescBuff THTensor_(desc)(const THTensor *self) {
  if (!IS_GIVEN(self, "tensor")) return (THDescBuff){""};
  return thx_legacy_describe(SELF, thx_dtype_name(self->thx_type));
}

THDescBuff THTensor_(sizeDesc)(const THTensor *self) {
  return IS_GIVEN(self, "tensor") ? _THSizeDesc(self->size, self->nDimension) : (THDescBuff){""};
}

void THTensor_(setFlag)(THTensor *self, char flag) {
  if (IS_GIVEN(self, "tensor")) self->flag |= flag;
}

void THTensor_(clearFlag)(THTensor *self, char flag) {
  if (IS_GIVEN(self, "tensor")) self->flag &= ~flag;
}

/* ---- Resizing ---- */

#define RESIZE(rank, size, stride) THX_RAISE(thx_legacy_resize(SELF, rank, size, stride))
#define SET_STORAGE(rank, size, stride) \
  THX_RAISE(thx_legacy_set_storage(SELF, THX_STORAGE(storage), offset, rank, size, stride))

void THTensor_(resize)(THTensor *self, THLongStorage *size, THLongStorage *stride) {
  THX_RAISE(thx_legacy_resize_lists(SELF, THX_STORAGE(size), THX_STORAGE(stride)));
}

void THTensor_(resizeAs)(THTensor *self, THTensor *other) {
  THX_RAISE(thx_legacy_resize_as(SELF, THX_TENSOR(other)));
}

void THTensor_(resizeNd)(THTensor *self, int nDimension, long *size, long *stride) {
  RESIZE(nDimension, size, stride);
}

void THTensor_(resize1d)(THTensor *self, long size0) { RESIZE(1, &size0, NULL); }

void THTensor_(resize2d)(THTensor *self, long size0, long size1) {
  RESIZE(2, THX_SIZES(size0, size1), NULL);
}

void THTensor_(resize3d)(THTensor *self, long size0, long size1, long size2) {
  RESIZE(3, THX_SIZES(size0, size1, size2), NULL);
}

void THTensor_(resize4d)(THTensor *self, long size0, long size1, long size2, long size3) {
  RESIZE(4, THX_SIZES(size0, size1, size2, size3), NULL);
}

void THTensor_(resize5d)(THTensor *self, long size0, long size1, long size2, long size3,
                         long size4) {
  RESIZE(5, THX_SIZES(size0, size1, size2, size3, size4), NULL);
}

void THTensor_(set)(THTensor *self, THTensor *source) {
  THX_RAISE(thx_tensor_set(SELF, THX_TENSOR(source)));
}

void THTensor_(setStorage)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                           THLongStorage *size, THLongStorage *stride) {
  THX_RAISE(thx_legacy_set_storage_lists(SELF, THX_STORAGE(storage), offset, THX_STORAGE(size),
                                         THX_STORAGE(stride)));
}

void THTensor_(setStorageNd)(THTensor *self, THStorage *storage, ptrdiff_t offset, int nDimension,
                             long *size, long *stride) {
  SET_STORAGE(nDimension, size, stride);
}

void THTensor_(setStorage1d)(THTensor *self, THStorage *storage, ptrdiff_t offset, long size0,
                             long stride0) {
  SET_STORAGE(1, &size0, &stride0);
}

void THTensor_(setStorage2d)(THTensor *self, THStorage *storage, ptrdiff_t offset, long size0,
                             long stride0, long size1, long stride1) {
  SET_STORAGE(2, THX_SIZES(size0, size1), THX_SIZES(stride0, stride1));
}

void THTensor_(setStorage3d)(THTensor *self, THStorage *storage, ptrdiff_t offset, long size0,
                             long stride0, long size1, long stride1, long size2, long stride2) {
  SET_STORAGE(3, THX_SIZES(size0, size1, size2), THX_SIZES(stride0, stride1, stride2));
}

void THTensor_(setStorage4d)(THTensor *self, THStorage *storage, ptrdiff_t offset, long size0,
                             long stride0, long size1, long stride1, long size2, long stride2,
                             long size3, long stride3) {
  SET_STORAGE(4, THX_SIZES(size0, size1, size2, size3),
              THX_SIZES(stride0, stride1, stride2, stride3));
}

/* ---- Views ---- */

void THTensor_(narrow)(THTensor *self, THTensor *source, int dim, long first, long size) {
  THX_SET_VIEW(narrow, dim, first, size);
}

void THTensor_(select)(THTensor *self, THTensor *source, int dim, long index) {
  THX_SET_VIEW(select, dim, index);
}

void THTensor_(transpose)(THTensor *self, THTensor *source, int dim1, int dim2) {
  THX_SET_VIEW(transpose, dim1, dim2);
}

void THTensor_(unfold)(THTensor *self, THTensor *source, int dim, long size, long step) {
  THX_SET_VIEW(unfold, dim, size, step);
}

void THTensor_(squeeze)(THTensor *self, THTensor *source) { THX_SET_VIEW(squeeze); }

void THTensor_(squeeze1d)(THTensor *self, THTensor *source, int dim) {
  THX_SET_VIEW(squeeze1d, dim);
}

void THTensor_(unsqueeze1d)(THTensor *self, THTensor *source, int dim) {
  THX_SET_VIEW(unsqueeze1d, dim);
}

void THTensor_(expand)(THTensor *self, THTensor *source, THLongStorage *size) {
  THX_SET_VIEW(expand, THX_STORAGE(size));
}

void THTensor_(expandNd)(THTensor **results, THTensor **sources, int count) {
  THX_RAISE(thx_legacy_expand_all((thx_tensor **)results, (thx_tensor **)sources, count));
}

THTensor *THTensor_(newNarrow)(THTensor *source, int dim, long first, long size) {
  THX_NEW_VIEW(narrow, dim, first, size);
}

THTensor *THTensor_(newSelect)(THTensor *source, int dim, long index) {
  THX_NEW_VIEW(select, dim, index);
}

THTensor *THTensor_(newTranspose)(THTensor *source, int dim1, int dim2) {
  THX_NEW_VIEW(transpose, dim1, dim2);
}

THTensor *THTensor_(newUnfold)(THTensor *source, int dim, long size, long step) {
  THX_NEW_VIEW(unfold, dim, size, step);
}

THTensor *THTensor_(newView)(THTensor *source, THLongStorage *size) {
  THX_NEW_VIEW(view, THX_STORAGE(size));
}

THTensor *THTensor_(newExpand)(THTensor *source, THLongStorage *size) {
  THX_NEW_VIEW(expand, THX_STORAGE(size));
}

/* ---- Elements ---- */

void THTensor_(fill)(THTensor *self, real value) {
  THX_RAISE(thx_legacy_fill(SELF, THX_REAL_DTYPE, &value));
}

void THTensor_(zero)(THTensor *self) {
  THX_RAISE(thx_legacy_fill(SELF, THX_REAL_DTYPE, &(real){0}));
}

#define DEFINE_TENSOR_COPY(Name)                                                            \
  void THTensor_(copy##Name)(THTensor * self, TH##Name##Tensor * source) {                  \
    THX_RAISE(thx_legacy_copy(SELF, THX_REAL_DTYPE, THX_TENSOR(source), THX_DTYPE_##Name)); \
  }
THX_COPY_SOURCES(DEFINE_TENSOR_COPY)

void THTensor_(copy)(THTensor *self, THTensor *source) {
  THX_RAISE(thx_legacy_copy(SELF, THX_REAL_DTYPE, THX_TENSOR(source), THX_REAL_DTYPE));
}

#endif
