/* What PyTorch 0.4.1 spelled differently from 0.3. Both spellings work. THC's share is in
 * THC/thx_torch_0_4_cuda.h. */
#ifndef THX_TORCH_0_4_H
#define THX_TORCH_0_4_H

#include "THTensor.h"

#if !defined(THX_PROTOTYPES_ONLY) && !defined(THX_CORE_OBJECT_H) /* not for the library itself */
#define THX_HAS_0_4_SPELLINGS

static inline THAllocator *getTHDefaultAllocator(void) { return &THDefaultAllocator; }
static inline double THLog2(double x) { return log2(x); }

/* 0.4.1 had one tensor struct under all the names, so its code asks THFloatTensor_size about any
 * tensor, a CUDA one too. C only warns about that. C++ needs overloads, whose template parameter
 * THX_ANY_TENSOR matches the tensor structs alone. */
#define THX_ANY_TENSOR(Name) typename Name, size_t = sizeof(((Name *)0)->thx_type)
/* X(result type, name) for the queries that take a tensor, and Y for those that add a dimension. */
// clang-format off
#define THX_TENSOR_QUERIES(X, Y)                                                            \
  X(int, nDimension) X(ptrdiff_t, nElement) X(ptrdiff_t, numel) X(ptrdiff_t, storageOffset) \
  X(int, isContiguous) X(real *, data) Y(long, size) Y(long, stride)
// clang-format on

#include "thx_generate_save.h"
#include "generic/thx_torch_0_4.h"
#include "THGenerateAllTypes.h"
#include "generic/thx_torch_0_4.h"
#include "THGenerateHalfType.h"
#include "thx_generate_restore.h"

/* newWithAllocator lost its last argument, the allocator's context. */
#ifndef __cplusplus
#define THX_CALL_WITH_3(function, a, b, c, ...) function(a, b, c)
#define THX_WITH_ALLOCATOR(Name, ...) \
  THX_CALL_WITH_3((TH##Name##Storage_newWithAllocator), __VA_ARGS__, NULL, )
#define THByteStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Byte, __VA_ARGS__)
#define THCharStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Char, __VA_ARGS__)
#define THShortStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Short, __VA_ARGS__)
#define THIntStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Int, __VA_ARGS__)
#define THLongStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Long, __VA_ARGS__)
#define THHalfStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Half, __VA_ARGS__)
#define THFloatStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Float, __VA_ARGS__)
#define THDoubleStorage_newWithAllocator(...) THX_WITH_ALLOCATOR(Double, __VA_ARGS__)
#endif

#endif
#endif
