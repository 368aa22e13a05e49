/* Torch7's shape rules hold here. The sizes end at the first 0 or -1, a tensor with no dimensions
 * is empty, a NULL or negative stride is computed, and dimensions are never negative. A storage
 * may be NULL, and grows to fit. Each new* returns a reference, which free drops. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THTensor.h"
#else

typedef struct THX_ATTRIBUTE(may_alias) THTensor {
  THX_TENSOR_FIELDS(THStorage)
} THTensor;

/* ---- Lifetime ---- */

TH_API THTensor *THTensor_(new)(void);
TH_API THTensor *THTensor_(newWithTensor)(THTensor *source);
TH_API THTensor *THTensor_(newWithSize)(THLongStorage *size, THLongStorage *stride);
TH_API THTensor *THTensor_(newWithSize1d)(long size0);
TH_API THTensor *THTensor_(newWithSize2d)(long size0, long size1);
TH_API THTensor *THTensor_(newWithSize3d)(long size0, long size1, long size2);
TH_API THTensor *THTensor_(newWithSize4d)(long size0, long size1, long size2, long size3);
TH_API THTensor *THTensor_(newWithStorage)(THStorage *storage, ptrdiff_t offset,
                                           THLongStorage *size, THLongStorage *stride);
TH_API THTensor *THTensor_(newWithStorage1d)(THStorage *storage, ptrdiff_t offset, long size0,
                                             long stride0);
TH_API THTensor *THTensor_(newWithStorage2d)(THStorage *storage, ptrdiff_t offset, long size0,
                                             long stride0, long size1, long stride1);
TH_API THTensor *THTensor_(newWithStorage3d)(THStorage *storage, ptrdiff_t offset, long size0,
                                             long stride0, long size1, long stride1, long size2,
                                             long stride2);
TH_API THTensor *THTensor_(newWithStorage4d)(THStorage *storage, ptrdiff_t offset, long size0,
                                             long stride0, long size1, long stride1, long size2,
                                             long stride2, long size3, long stride3);
/* Always contiguous. newContiguous gives `self`, retained, if that already is. */
TH_API THTensor *THTensor_(newClone)(THTensor *self);
TH_API THTensor *THTensor_(newContiguous)(THTensor *self);

/* Both accept NULL. */
TH_API void THTensor_(retain)(THTensor *self);
TH_API void THTensor_(free)(THTensor *self);
/* Copies `self` to `target`, unless it is `target`, then frees it. */
TH_API void THTensor_(freeCopyTo)(THTensor *self, THTensor *target);

/* ---- Queries. They accept a tensor of any element type, as old code expects. ---- */

/* Borrowed; may be NULL. */
TH_API THStorage *THTensor_(storage)(const THTensor *self);
TH_API ptrdiff_t THTensor_(storageOffset)(const THTensor *self);
TH_API int THTensor_(nDimension)(const THTensor *self);
TH_API ptrdiff_t THTensor_(nElement)(const THTensor *self);
TH_API ptrdiff_t THTensor_(numel)(const THTensor *self);
TH_API long THTensor_(size)(const THTensor *self, int dim);
TH_API long THTensor_(stride)(const THTensor *self, int dim);
TH_API THLongStorage *THTensor_(newSizeOf)(THTensor *self);
TH_API THLongStorage *THTensor_(newStrideOf)(THTensor *self);
/* Valid until the storage is resized. Refused if the tensor does not fit its storage. */
TH_API real *THTensor_(data)(const THTensor *self);
TH_API int THTensor_(isContiguous)(const THTensor *self);
TH_API int THTensor_(isSameSizeAs)(const THTensor *self, const THTensor *other);
TH_API int THTensor_(isSetTo)(const THTensor *self, const THTensor *other);
TH_API int THTensor_(isSize)(const THTensor *self, const THLongStorage *size);
TH_API THDescBuff THTensor_(desc)(const THTensor *self);
TH_API THDescBuff THTensor_(sizeDesc)(const THTensor *self);

TH_API void THTensor_(setFlag)(THTensor *self, char flag);
TH_API void THTensor_(clearFlag)(THTensor *self, char flag);

/* ---- Resizing. The same shape keeps its strides unless others are given. ---- */

TH_API void THTensor_(resize)(THTensor *self, THLongStorage *size, THLongStorage *stride);
TH_API void THTensor_(resizeAs)(THTensor *self, THTensor *other);
TH_API void THTensor_(resizeNd)(THTensor *self, int nDimension, long *size, long *stride);
TH_API void THTensor_(resize1d)(THTensor *self, long size0);
TH_API void THTensor_(resize2d)(THTensor *self, long size0, long size1);
TH_API void THTensor_(resize3d)(THTensor *self, long size0, long size1, long size2);
TH_API void THTensor_(resize4d)(THTensor *self, long size0, long size1, long size2, long size3);
TH_API void THTensor_(resize5d)(THTensor *self, long size0, long size1, long size2, long size3,
                                long size4);

TH_API void THTensor_(set)(THTensor *self, THTensor *source);
TH_API void THTensor_(setStorage)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                                  THLongStorage *size, THLongStorage *stride);
TH_API void THTensor_(setStorageNd)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                                    int nDimension, long *size, long *stride);
TH_API void THTensor_(setStorage1d)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                                    long size0, long stride0);
TH_API void THTensor_(setStorage2d)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                                    long size0, long stride0, long size1, long stride1);
TH_API void THTensor_(setStorage3d)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                                    long size0, long stride0, long size1, long stride1, long size2,
                                    long stride2);
TH_API void THTensor_(setStorage4d)(THTensor *self, THStorage *storage, ptrdiff_t offset,
                                    long size0, long stride0, long size1, long stride1, long size2,
                                    long stride2, long size3, long stride3);

/* ---- Views. These make `self` a view of `source`; a NULL `source` means `self`. ---- */

TH_API void THTensor_(narrow)(THTensor *self, THTensor *source, int dim, long first, long size);
TH_API void THTensor_(select)(THTensor *self, THTensor *source, int dim, long index);
TH_API void THTensor_(transpose)(THTensor *self, THTensor *source, int dim1, int dim2);
TH_API void THTensor_(unfold)(THTensor *self, THTensor *source, int dim, long size, long step);
TH_API void THTensor_(squeeze)(THTensor *self, THTensor *source);
TH_API void THTensor_(squeeze1d)(THTensor *self, THTensor *source, int dim);
TH_API void THTensor_(unsqueeze1d)(THTensor *self, THTensor *source, int dim);
TH_API void THTensor_(expand)(THTensor *self, THTensor *source, THLongStorage *size);
/* Makes each of `results` a view of its source, all with the shape that they broadcast to. */
TH_API void THTensor_(expandNd)(THTensor **results, THTensor **sources, int count);

TH_API THTensor *THTensor_(newNarrow)(THTensor *source, int dim, long first, long size);
TH_API THTensor *THTensor_(newSelect)(THTensor *source, int dim, long index);
TH_API THTensor *THTensor_(newTranspose)(THTensor *source, int dim1, int dim2);
TH_API THTensor *THTensor_(newUnfold)(THTensor *source, int dim, long size, long step);
TH_API THTensor *THTensor_(newView)(THTensor *source, THLongStorage *size);
TH_API THTensor *THTensor_(newExpand)(THTensor *source, THLongStorage *size);

/* ---- Elements, with the type, the rank and the bounds checked ---- */

TH_API real THTensor_(get1d)(const THTensor *self, long x0);
TH_API real THTensor_(get2d)(const THTensor *self, long x0, long x1);
TH_API real THTensor_(get3d)(const THTensor *self, long x0, long x1, long x2);
TH_API real THTensor_(get4d)(const THTensor *self, long x0, long x1, long x2, long x3);
TH_API void THTensor_(set1d)(THTensor *self, long x0, real value);
TH_API void THTensor_(set2d)(THTensor *self, long x0, long x1, real value);
TH_API void THTensor_(set3d)(THTensor *self, long x0, long x1, long x2, real value);
TH_API void THTensor_(set4d)(THTensor *self, long x0, long x1, long x2, long x3, real value);
TH_API void THTensor_(fill)(THTensor *self, real value);
TH_API void THTensor_(zero)(THTensor *self);

#endif
