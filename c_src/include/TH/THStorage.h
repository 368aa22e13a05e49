/* Typed storages: THFloatStorage and its eleven siblings. */
#ifndef TH_STORAGE_INC
#define TH_STORAGE_INC

#include "THAllocator.h"
#include "THHalf.h"

/* Inside a generic file THStorage names the typed struct. Outside, it spells THRealStorage, and so
 * still names the untyped one. */
typedef thx_storage THRealStorage;
#define THStorage TH_CONCAT_3(TH, Real, Storage)
#define THStorage_(NAME) TH_CONCAT_4(TH, Real, Storage_, NAME)
/* The thx_dtype of the generic file being included. */
#define THX_REAL_DTYPE TH_CONCAT_2(THX_DTYPE_, Real)

/* Unchecked. */
#define TH_STORAGE_GET(storage, index) ((storage)->data[index])
#define TH_STORAGE_SET(storage, index, value) ((storage)->data[index] = (value))

#include "thx_generate_save.h"
#include "generic/THStorage.h"
#include "THGenerateTwelveTypes.h"

/* X(Name, ...) for each type that the copyName functions read. */
#define THX_COPY_SOURCES(X) \
  X(Byte)                   \
  X(Char)                   \
  X(Short)                  \
  X(Int) X(Long) X(Float) X(Double) X(Half) X(Bool) X(BFloat16) X(ComplexFloat) X(ComplexDouble)

#include "generic/THStorageCopy.h"
#include "THGenerateTwelveTypes.h"
#include "thx_generate_restore.h"

/* ---- A THLongStorage as a list of sizes ---- */

TH_API THDescBuff THLongStorage_sizeDesc(THX_SHAPE const THLongStorage *size);
/* A copy of `size`, with its -1 replaced so that it has `nElement` elements. */
TH_API THLongStorage *THLongStorage_newInferSize(THX_SHAPE THLongStorage *size, ptrdiff_t nElement);

/* These return 0, or -1 with the cause in `error_buffer`. The first two write the shape that the
 * sizes broadcast to. The third gives two arrays, which the caller frees with THFree. */
TH_API int THLongStorage_inferSize2(THLongStorage *output, THX_LENGTH(dimsA) long *sizesA,
                                    long dimsA, THX_LENGTH(dimsB) long *sizesB, long dimsB,
                                    THX_LENGTH(buffer_len) char *error_buffer, int buffer_len);
TH_API int THLongStorage_inferSizeN(THLongStorage *output, int n, THX_LENGTH(n) long **sizes,
                                    THX_LENGTH(n) long *dims,
                                    THX_LENGTH(buffer_len) char *error_buffer, int buffer_len);
TH_API int THLongStorage_inferExpandGeometry(THX_LENGTH(tensorDim) long *tensorSizes,
                                             THX_LENGTH(tensorDim) long *tensorStrides,
                                             long tensorDim, THX_SHAPE THLongStorage *sizes,
                                             long **expandedSizes, long **expandedStrides,
                                             THX_LENGTH(buffer_len) char *error_buffer,
                                             int buffer_len);

#endif
