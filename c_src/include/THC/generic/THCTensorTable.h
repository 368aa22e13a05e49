/* The tensor functions that are TH's own. See THX_FORWARD and THX_COPY in ../THCStorage.h.
 * THX_NEW(name, (parameters), maker, storage, arguments...) calls one of the library's makers. */
// clang-format off

/* ---- Lifetime ---- */

THX_NEW(newWithSize, (THLongStorage *size, THLongStorage *stride), new_lists, NULL, 0, size, stride)
THX_NEW(newWithSize1d, (long size0), new, NULL, 0, 1, THX_SIZES(size0), NULL)
THX_NEW(newWithSize2d, (long size0, long size1), new, NULL, 0, 2, THX_SIZES(size0, size1), NULL)
THX_NEW(newWithSize3d, (long size0, long size1, long size2),
        new, NULL, 0, 3, THX_SIZES(size0, size1, size2), NULL)
THX_NEW(newWithSize4d, (long size0, long size1, long size2, long size3),
        new, NULL, 0, 4, THX_SIZES(size0, size1, size2, size3), NULL)
THX_NEW(newWithStorage, (THCStorage *storage, ptrdiff_t offset, THLongStorage *size,
         THLongStorage *stride),
        new_lists, storage, offset, size, stride)
THX_NEW(newWithStorage1d, (THCStorage *storage, ptrdiff_t offset, long size0, long stride0),
        new, storage, offset, 1, THX_SIZES(size0), THX_SIZES(stride0))
THX_NEW(newWithStorage2d, (THCStorage *storage, ptrdiff_t offset, long size0, long stride0,
         long size1, long stride1),
        new, storage, offset, 2, THX_SIZES(size0, size1), THX_SIZES(stride0, stride1))
THX_NEW(newWithStorage3d, (THCStorage *storage, ptrdiff_t offset, long size0, long stride0,
         long size1, long stride1, long size2, long stride2),
        new, storage, offset, 3, THX_SIZES(size0, size1, size2), THX_SIZES(stride0, stride1,
        stride2))
THX_NEW(newWithStorage4d, (THCStorage *storage, ptrdiff_t offset, long size0, long stride0,
         long size1, long stride1, long size2, long stride2, long size3, long stride3),
        new, storage, offset, 4, THX_SIZES(size0, size1, size2, size3), THX_SIZES(stride0, stride1,
        stride2, stride3))
THX_FORWARD(THCTensor *, newWithTensor, (THCTensor *source), source)
THX_FORWARD(THCTensor *, newClone, (THCTensor *self), self)
THX_FORWARD(THCTensor *, newContiguous, (THCTensor *self), self)
THX_FORWARD(void, retain, (THCTensor *self), self)
THX_FORWARD(void, free, (THCTensor *self), self)
THX_FORWARD(void, freeCopyTo, (THCTensor *self, THCTensor *target), self, target)

/* ---- Queries ---- */

THX_FORWARD(THCStorage *, storage, (const THCTensor *self), self)
THX_FORWARD(ptrdiff_t, storageOffset, (const THCTensor *self), self)
THX_FORWARD(int, nDimension, (const THCTensor *self), self)
THX_FORWARD(ptrdiff_t, nElement, (const THCTensor *self), self)
THX_FORWARD(ptrdiff_t, numel, (THCTensor *self), self)
THX_FORWARD(long, size, (const THCTensor *self, int dim), self, dim)
THX_FORWARD(long, stride, (const THCTensor *self, int dim), self, dim)
THX_FORWARD(THLongStorage *, newSizeOf, (THCTensor *self), self)
THX_FORWARD(THLongStorage *, newStrideOf, (THCTensor *self), self)
THX_FORWARD(real *, data, (const THCTensor *self), self)
THX_FORWARD(int, isContiguous, (const THCTensor *self), self)
THX_FORWARD(int, isSameSizeAs, (const THCTensor *self, const THCTensor *other), self, other)
THX_FORWARD(int, isSetTo, (const THCTensor *self, const THCTensor *other), self, other)
THX_FORWARD(int, isSize, (const THCTensor *self, const THLongStorage *size), self, size)
THX_FORWARD(THCDescBuff, sizeDesc, (const THCTensor *self), self)
THX_FORWARD(void, setFlag, (THCTensor *self, char flag), self, flag)
THX_FORWARD(void, clearFlag, (THCTensor *self, char flag), self, flag)

/* ---- Resizing ---- */

THX_FORWARD(void, resize, (THCTensor *self, THLongStorage *size, THLongStorage *stride),
            self, size, stride)
THX_FORWARD(void, resizeAs, (THCTensor *self, THCTensor *other), self, other)
THX_FORWARD(void, resizeNd, (THCTensor *self, int nDimension, long *size, long *stride),
            self, nDimension, size, stride)
THX_FORWARD(void, resize1d, (THCTensor *self, long size0), self, size0)
THX_FORWARD(void, resize2d, (THCTensor *self, long size0, long size1), self, size0, size1)
THX_FORWARD(void, resize3d, (THCTensor *self, long size0, long size1, long size2),
            self, size0, size1, size2)
THX_FORWARD(void, resize4d, (THCTensor *self, long size0, long size1, long size2, long size3),
            self, size0, size1, size2, size3)
THX_FORWARD(void, resize5d, (THCTensor *self, long size0, long size1, long size2, long size3,
             long size4),
            self, size0, size1, size2, size3, size4)
THX_FORWARD(void, set, (THCTensor *self, THCTensor *source), self, source)
THX_FORWARD(void, setStorage, (THCTensor *self, THCStorage *storage, ptrdiff_t offset,
             THLongStorage *size, THLongStorage *stride),
            self, storage, offset, size, stride)
THX_FORWARD(void, setStorageNd, (THCTensor *self, THCStorage *storage, ptrdiff_t offset,
             int nDimension, long *size, long *stride),
            self, storage, offset, nDimension, size, stride)
THX_FORWARD(void, setStorage1d, (THCTensor *self, THCStorage *storage, ptrdiff_t offset, long size0,
             long stride0),
            self, storage, offset, size0, stride0)
THX_FORWARD(void, setStorage2d, (THCTensor *self, THCStorage *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1),
            self, storage, offset, size0, stride0, size1, stride1)
THX_FORWARD(void, setStorage3d, (THCTensor *self, THCStorage *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1, long size2, long stride2),
            self, storage, offset, size0, stride0, size1, stride1, size2, stride2)
THX_FORWARD(void, setStorage4d, (THCTensor *self, THCStorage *storage, ptrdiff_t offset, long size0,
             long stride0, long size1, long stride1, long size2, long stride2, long size3,
             long stride3),
            self, storage, offset, size0, stride0, size1, stride1, size2, stride2, size3, stride3)

/* ---- Views ---- */

THX_FORWARD(void, narrow, (THCTensor *self, THCTensor *source, int dim, long first, long size),
            self, source, dim, first, size)
THX_FORWARD(void, select, (THCTensor *self, THCTensor *source, int dim, long index),
            self, source, dim, index)
THX_FORWARD(void, transpose, (THCTensor *self, THCTensor *source, int dim1, int dim2),
            self, source, dim1, dim2)
THX_FORWARD(void, unfold, (THCTensor *self, THCTensor *source, int dim, long size, long step),
            self, source, dim, size, step)
THX_FORWARD(void, expand, (THCTensor *self, THCTensor *source, THLongStorage *size),
            self, source, size)
THX_FORWARD(void, squeeze, (THCTensor *self, THCTensor *source), self, source)
THX_FORWARD(void, squeeze1d, (THCTensor *self, THCTensor *source, int dim), self, source, dim)
THX_FORWARD(void, unsqueeze1d, (THCTensor *self, THCTensor *source, int dim), self, source, dim)
THX_FORWARD(void, expandNd, (THCTensor **results, THCTensor **sources, int count),
            results, sources, count)
THX_FORWARD(THCTensor *, newNarrow, (THCTensor *source, int dim, long first, long size),
            source, dim, first, size)
THX_FORWARD(THCTensor *, newSelect, (THCTensor *source, int dim, long index), source, dim, index)
THX_FORWARD(THCTensor *, newTranspose, (THCTensor *source, int dim1, int dim2), source, dim1, dim2)
THX_FORWARD(THCTensor *, newUnfold, (THCTensor *source, int dim, long size, long step),
            source, dim, size, step)
THX_FORWARD(THCTensor *, newExpand, (THCTensor *source, THLongStorage *size), source, size)
THX_FORWARD(THCTensor *, newView, (THCTensor *source, THLongStorage *size), source, size)

/* ---- Elements. Each get or set is a transfer of its own. ---- */

THX_FORWARD(real, get1d, (const THCTensor *self, long x0), self, x0)
THX_FORWARD(real, get2d, (const THCTensor *self, long x0, long x1), self, x0, x1)
THX_FORWARD(real, get3d, (const THCTensor *self, long x0, long x1, long x2), self, x0, x1, x2)
THX_FORWARD(real, get4d, (const THCTensor *self, long x0, long x1, long x2, long x3),
            self, x0, x1, x2, x3)
THX_FORWARD(void, set1d, (THCTensor *self, long x0, real value), self, x0, value)
THX_FORWARD(void, set2d, (THCTensor *self, long x0, long x1, real value), self, x0, x1, value)
THX_FORWARD(void, set3d, (THCTensor *self, long x0, long x1, long x2, real value),
            self, x0, x1, x2, value)
THX_FORWARD(void, set4d, (THCTensor *self, long x0, long x1, long x2, long x3, real value),
            self, x0, x1, x2, x3, value)
THX_FORWARD(void, fill, (THCTensor *self, real value), self, value)
THX_FORWARD(void, zero, (THCTensor *self), self)

/* ---- Copies. Those that involve the host have finished when they return, Async or not. ---- */

THX_CUDA_COPIES(Tensor)
THX_COPY(THCTensor_(copyAsyncCPU), THCTensor, THTensor, Real, Real)
THX_COPY(THTensor_(copyAsyncCuda), THTensor, THCTensor, Real, Real)
// clang-format on
