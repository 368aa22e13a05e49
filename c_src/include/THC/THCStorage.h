/* Typed storages in device memory: THCudaStorage, which holds floats, and its seven siblings. */
#ifndef THX_THC_STORAGE_H
#define THX_THC_STORAGE_H

#include "../TH/THStorage.h"
#include "THCHalf.h"

/* As with THStorage, outside a generic file this names the untyped struct. */
typedef thx_storage THCRealStorage;
#define THCStorage TH_CONCAT_3(TH, CReal, Storage)
#define THCStorage_(NAME) TH_CONCAT_4(TH, CReal, Storage_, NAME)

/* X(TH's name, THC's name, ...) for each type. */
#define THX_CUDA_TYPES(X, Kind) \
  X(Byte, CudaByte, Kind)       \
  X(Char, CudaChar, Kind)       \
  X(Short, CudaShort, Kind)     \
  X(Int, CudaInt, Kind)         \
  X(Long, CudaLong, Kind) X(Half, CudaHalf, Kind) X(Float, Cuda, Kind) X(Double, CudaDouble, Kind)

/* Most THC functions are the TH function of the same name, with `state` in front. */
#define THX_UNPACK(...) __VA_ARGS__
#define THX_CUDA_PROTOTYPE(type, function, parameters) \
  type function(THCState *state, THX_UNPACK parameters)

/* The copies between one type's tensors or storages and those of every type, on either side. Each
 * row is THX_COPY(function, destination, source, TH's names of their types). */
#define THX_CUDA_COPIES(Kind)                                        \
  THX_CUDA_TYPES(THX_CUDA_COPIES_WITH, Kind)                         \
  THX_COPY(THC##Kind##_(copy), THC##Kind, THC##Kind, Real, Real)     \
  THX_COPY(THC##Kind##_(copyCuda), THC##Kind, THC##Kind, Real, Real) \
  THX_COPY(THC##Kind##_(copyCPU), THC##Kind, TH##Kind, Real, Real)   \
  THX_COPY(TH##Kind##_(copyCuda), TH##Kind, THC##Kind, Real, Real)
#define THX_CUDA_COPIES_WITH(Name, CName, Kind)                                  \
  THX_COPY(THC##Kind##_(copy##Name), THC##Kind, TH##Name##Kind, Real, Name)      \
  THX_COPY(THC##Kind##_(copyCuda##Name), THC##Kind, TH##CName##Kind, Real, Name) \
  THX_COPY(TH_CONCAT_2(TH##Name##Kind##_copyCuda, Real), TH##Name##Kind, THC##Kind, Name, Real)
#define THX_DECLARE_CUDA_COPY(function, To, From, ...) \
  THC_API void function(THCState *state, To *self, From *source);

#define THX_DECLARE_STRUCT(Name, CName, Kind) typedef struct TH##CName##Kind TH##CName##Kind;
THX_CUDA_TYPES(THX_DECLARE_STRUCT, Storage)

#define THC_GENERIC_FILE "generic/THCStorage.h"
#include "THCGenerateAllTypes.h"

#endif
