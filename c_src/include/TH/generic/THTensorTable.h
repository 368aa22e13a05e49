/* The tensor functions, apart from copies and math. The row
 *
 *   THX_FUNCTION(void, zero, (THX_T *self), body)
 *
 * stands for `void THFloatTensor_zero(THFloatTensor *self)`, and likewise for every other type. THC
 * has the same function with a `THCState *` in front. THX_T is the tensor type, THX_S its storage
 * type and `real` its element. Only the library's own build reads the bodies. A THX_ACCESSOR has
 * its body in THInline.h, and lists its arguments instead.
 *
 * Torch7's shape rules hold here. The sizes end at the first 0 or -1, a tensor with no dimensions
 * is empty, a NULL or negative stride is computed, and dimensions are never negative. A storage
 * may be NULL, and grows to fit. Each new* returns a reference, which free drops. */
// clang-format off

/* ---- Lifetime ---- */

#ifndef THX_FOR_THC
THX_FUNCTION(THX_T *, new, (void),
  return THX_RAISE_NULL(thx_tensor_blank(THX_REAL_DTYPE, THX_DEVICE_CPU)))
#endif
THX_FUNCTION(THX_T *, newWithTensor, (THX_T *source),
  return THX_RAISE_NULL(thx_tensor_alias(THX_TENSOR(source))))
THX_FUNCTION(THX_T *, newWithSize, (THX_SHAPE THLongStorage *size, THX_SHAPE THLongStorage *stride),
  MAKE(new_lists, NULL, NULL, 0, THX_STORAGE(size), THX_STORAGE(stride)))
THX_FUNCTION(THX_T *, newWithSize1d, (long size0),
  NEW(NULL, 0, 1, &size0, NULL))
THX_FUNCTION(THX_T *, newWithSize2d, (long size0, long size1),
  NEW(NULL, 0, 2, THX_SIZES(size0, size1), NULL))
THX_FUNCTION(THX_T *, newWithSize3d, (long size0, long size1, long size2),
  NEW(NULL, 0, 3, THX_SIZES(size0, size1, size2), NULL))
THX_FUNCTION(THX_T *, newWithSize4d, (long size0, long size1, long size2, long size3),
  NEW(NULL, 0, 4, THX_SIZES(size0, size1, size2, size3), NULL))
THX_FUNCTION(THX_T *, newWithStorage, (THX_S *storage, ptrdiff_t offset,
             THX_SHAPE THLongStorage *size, THX_SHAPE THLongStorage *stride),
  MAKE(new_lists, storage, THX_STORAGE(storage), offset, THX_STORAGE(size), THX_STORAGE(stride)))
THX_FUNCTION(THX_T *, newWithStorage1d, (THX_S *storage, ptrdiff_t offset, long size0,
             long stride0),
  NEW(storage, offset, 1, &size0, &stride0))
THX_FUNCTION(THX_T *, newWithStorage2d, (THX_S *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1),
  NEW(storage, offset, 2, THX_SIZES(size0, size1), THX_SIZES(stride0, stride1)))
THX_FUNCTION(THX_T *, newWithStorage3d, (THX_S *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1, long size2, long stride2),
  NEW(storage, offset, 3, THX_SIZES(size0, size1, size2), THX_SIZES(stride0, stride1, stride2)))
THX_FUNCTION(THX_T *, newWithStorage4d, (THX_S *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1, long size2, long stride2, long size3,
             long stride3),
  NEW(storage, offset, 4, THX_SIZES(size0, size1, size2, size3),
      THX_SIZES(stride0, stride1, stride2, stride3)))
/* Always contiguous. newContiguous gives `self`, retained, if that already is. */
THX_FUNCTION(THX_T *, newClone, (THX_T *self),
  return THX_RAISE_NULL(thx_legacy_new_clone(SELF)))
THX_FUNCTION(THX_T *, newContiguous, (THX_T *self),
  return THX_RAISE_NULL(thx_legacy_new_contiguous(SELF)))

/* Both accept NULL. */
THX_FUNCTION(void, retain, (THX_RETAINED THX_T *self),
  thx_tensor_retain(SELF))
THX_FUNCTION(void, free, (THX_FREED THX_T *self),
  thx_tensor_free(SELF))
/* Copies `self` to `target`, unless it is `target`, then frees it. */
THX_FUNCTION(void, freeCopyTo, (THX_FREED THX_T *self, THX_T *target),
  THX_RAISE(thx_legacy_free_copy_to(SELF, THX_TENSOR(target), THX_REAL_DTYPE)))

/* ---- Queries. They accept a tensor of any element type, as old code expects. ---- */

/* May be NULL. */
THX_ACCESSOR(THX_BORROWED THX_S *, storage, (const THX_T *self), self)
THX_ACCESSOR(ptrdiff_t, storageOffset, (const THX_T *self), self)
THX_ACCESSOR(int, nDimension, (const THX_T *self), self)
THX_ACCESSOR(long, size, (const THX_T *self, int dim), self, dim)
THX_ACCESSOR(long, stride, (const THX_T *self, int dim), self, dim)
/* Valid until the storage is resized. Refused if the tensor does not fit its storage. */
THX_ACCESSOR(THX_BORROWED real *, data, (const THX_T *self), self)

THX_FUNCTION(ptrdiff_t, nElement, (const THX_T *self),
  return IS_GIVEN(self, "tensor") ? thx_legacy_numel(SELF) : 0)
THX_FUNCTION(ptrdiff_t, numel, (const THX_T *self),
  return IS_GIVEN(self, "tensor") ? thx_legacy_numel(SELF) : 0)
THX_FUNCTION(THLongStorage *, newSizeOf, (THX_T *self),
  return THX_RAISE_NULL(thx_legacy_new_list_of(SELF, false)))
THX_FUNCTION(THLongStorage *, newStrideOf, (THX_T *self),
  return THX_RAISE_NULL(thx_legacy_new_list_of(SELF, true)))
THX_FUNCTION(int, isContiguous, (const THX_T *self),
  return IS_GIVEN(self, "tensor") && thx_legacy_is_contiguous(SELF))
THX_FUNCTION(int, isSameSizeAs, (const THX_T *self, const THX_T *other),
  return IS_GIVEN(self ? other : NULL, "tensor") &&
         thx_legacy_is_same_size(SELF, THX_TENSOR(other)))
THX_FUNCTION(int, isSetTo, (const THX_T *self, const THX_T *other),
  return IS_GIVEN(self ? other : NULL, "tensor") && thx_legacy_is_set_to(SELF, THX_TENSOR(other)))
THX_FUNCTION(int, isSize, (const THX_T *self, THX_SHAPE const THLongStorage *size),
  return IS_GIVEN(self, "tensor") && IS_GIVEN(size, "list of sizes") &&
         thx_legacy_is_size(SELF, THX_STORAGE(size)))
THX_FUNCTION(THDescBuff, sizeDesc, (const THX_T *self),
  return IS_GIVEN(self, "tensor") ? _THSizeDesc(self->size, self->nDimension) : (THDescBuff){""})
#ifndef THX_FOR_THC
THX_FUNCTION(THDescBuff, desc, (const THX_T *self),
  return IS_GIVEN(self, "tensor") ? thx_legacy_describe(SELF, thx_dtype_name(self->thx_type))
                                  : (THDescBuff){""})
#endif

THX_FUNCTION(void, setFlag, (THX_T *self, char flag),
  if (IS_GIVEN(self, "tensor")) self->flag |= flag)
THX_FUNCTION(void, clearFlag, (THX_T *self, char flag),
  if (IS_GIVEN(self, "tensor")) self->flag &= ~flag)

/* ---- Resizing. The same shape keeps its strides unless others are given. ---- */

THX_FUNCTION(void, resize, (THX_T *self, THX_SHAPE THLongStorage *size,
             THX_SHAPE THLongStorage *stride),
  THX_RAISE(thx_legacy_resize_lists(SELF, THX_STORAGE(size), THX_STORAGE(stride))))
THX_FUNCTION(void, resizeAs, (THX_T *self, THX_T *other),
  THX_RAISE(thx_legacy_resize_as(SELF, THX_TENSOR(other))))
THX_FUNCTION(void, resizeNd, (THX_T *self, int nDimension, THX_LENGTH(nDimension) long *size,
             THX_LENGTH(nDimension) long *stride),
  RESIZE(nDimension, size, stride))
THX_FUNCTION(void, resize1d, (THX_T *self, long size0),
  RESIZE(1, &size0, NULL))
THX_FUNCTION(void, resize2d, (THX_T *self, long size0, long size1),
  RESIZE(2, THX_SIZES(size0, size1), NULL))
THX_FUNCTION(void, resize3d, (THX_T *self, long size0, long size1, long size2),
  RESIZE(3, THX_SIZES(size0, size1, size2), NULL))
THX_FUNCTION(void, resize4d, (THX_T *self, long size0, long size1, long size2, long size3),
  RESIZE(4, THX_SIZES(size0, size1, size2, size3), NULL))
THX_FUNCTION(void, resize5d, (THX_T *self, long size0, long size1, long size2, long size3,
             long size4),
  RESIZE(5, THX_SIZES(size0, size1, size2, size3, size4), NULL))

THX_FUNCTION(void, set, (THX_T *self, THX_T *source),
  THX_RAISE(thx_tensor_set(SELF, THX_TENSOR(source))))
THX_FUNCTION(void, setStorage, (THX_T *self, THX_S *storage, ptrdiff_t offset,
             THX_SHAPE THLongStorage *size, THX_SHAPE THLongStorage *stride),
  THX_RAISE(thx_legacy_set_storage_lists(SELF, THX_STORAGE(storage), offset, THX_STORAGE(size),
                                         THX_STORAGE(stride))))
THX_FUNCTION(void, setStorageNd, (THX_T *self, THX_S *storage, ptrdiff_t offset, int nDimension,
             THX_LENGTH(nDimension) long *size, THX_LENGTH(nDimension) long *stride),
  SET_STORAGE(nDimension, size, stride))
THX_FUNCTION(void, setStorage1d, (THX_T *self, THX_S *storage, ptrdiff_t offset, long size0,
             long stride0),
  SET_STORAGE(1, &size0, &stride0))
THX_FUNCTION(void, setStorage2d, (THX_T *self, THX_S *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1),
  SET_STORAGE(2, THX_SIZES(size0, size1), THX_SIZES(stride0, stride1)))
THX_FUNCTION(void, setStorage3d, (THX_T *self, THX_S *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1, long size2, long stride2),
  SET_STORAGE(3, THX_SIZES(size0, size1, size2), THX_SIZES(stride0, stride1, stride2)))
THX_FUNCTION(void, setStorage4d, (THX_T *self, THX_S *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1, long size2, long stride2, long size3,
             long stride3),
  SET_STORAGE(4, THX_SIZES(size0, size1, size2, size3),
              THX_SIZES(stride0, stride1, stride2, stride3)))

/* ---- Views. These make `self` a view of `source`; a NULL `source` means `self`. ---- */

THX_FUNCTION(void, narrow, (THX_T *self, THX_T *source, int dim, long first, long size),
  THX_SET_VIEW(narrow, dim, first, size))
THX_FUNCTION(void, select, (THX_T *self, THX_T *source, int dim, long index),
  THX_SET_VIEW(select, dim, index))
THX_FUNCTION(void, transpose, (THX_T *self, THX_T *source, int dim1, int dim2),
  THX_SET_VIEW(transpose, dim1, dim2))
THX_FUNCTION(void, unfold, (THX_T *self, THX_T *source, int dim, long size, long step),
  THX_SET_VIEW(unfold, dim, size, step))
THX_FUNCTION(void, squeeze, (THX_T *self, THX_T *source),
  THX_SET_VIEW(squeeze))
THX_FUNCTION(void, squeeze1d, (THX_T *self, THX_T *source, int dim),
  THX_SET_VIEW(squeeze1d, dim))
THX_FUNCTION(void, unsqueeze1d, (THX_T *self, THX_T *source, int dim),
  THX_SET_VIEW(unsqueeze1d, dim))
THX_FUNCTION(void, expand, (THX_T *self, THX_T *source, THX_SHAPE THLongStorage *size),
  THX_SET_VIEW(expand, THX_STORAGE(size)))
/* Makes each of `results` a view of its source, all with the shape that they broadcast to. */
THX_FUNCTION(void, expandNd, (THX_LENGTH(count) THX_T **results, THX_LENGTH(count) THX_T **sources,
             int count),
  THX_RAISE(thx_legacy_expand_all((thx_tensor **)results, (thx_tensor **)sources, count)))

THX_FUNCTION(THX_T *, newNarrow, (THX_T *source, int dim, long first, long size),
  THX_NEW_VIEW(narrow, dim, first, size))
THX_FUNCTION(THX_T *, newSelect, (THX_T *source, int dim, long index),
  THX_NEW_VIEW(select, dim, index))
THX_FUNCTION(THX_T *, newTranspose, (THX_T *source, int dim1, int dim2),
  THX_NEW_VIEW(transpose, dim1, dim2))
THX_FUNCTION(THX_T *, newUnfold, (THX_T *source, int dim, long size, long step),
  THX_NEW_VIEW(unfold, dim, size, step))
THX_FUNCTION(THX_T *, newView, (THX_T *source, THX_SHAPE THLongStorage *size),
  THX_NEW_VIEW(view, THX_STORAGE(size)))
THX_FUNCTION(THX_T *, newExpand, (THX_T *source, THX_SHAPE THLongStorage *size),
  THX_NEW_VIEW(expand, THX_STORAGE(size)))

/* ---- Elements, with the type, the rank and the bounds checked ----
 *
 * In THC, each get or set is a transfer of its own. */

THX_ACCESSOR(real, get1d, (const THX_T *self, long x0), self, x0)
THX_ACCESSOR(real, get2d, (const THX_T *self, long x0, long x1), self, x0, x1)
THX_ACCESSOR(real, get3d, (const THX_T *self, long x0, long x1, long x2), self, x0, x1, x2)
THX_ACCESSOR(real, get4d, (const THX_T *self, long x0, long x1, long x2, long x3),
  self, x0, x1, x2, x3)
THX_ACCESSOR(void, set1d, (THX_T *self, long x0, real value), self, x0, value)
THX_ACCESSOR(void, set2d, (THX_T *self, long x0, long x1, real value), self, x0, x1, value)
THX_ACCESSOR(void, set3d, (THX_T *self, long x0, long x1, long x2, real value),
  self, x0, x1, x2, value)
THX_ACCESSOR(void, set4d, (THX_T *self, long x0, long x1, long x2, long x3, real value),
  self, x0, x1, x2, x3, value)
THX_FUNCTION(void, fill, (THX_T *self, real value),
  THX_RAISE(thx_legacy_fill(SELF, THX_REAL_DTYPE, &value)))
THX_FUNCTION(void, zero, (THX_T *self),
  THX_RAISE(thx_legacy_fill(SELF, THX_REAL_DTYPE, &(real){0})))
// clang-format on
