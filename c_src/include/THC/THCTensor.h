/* Typed tensors in device memory: THCudaTensor, which holds floats, and its seven siblings. */
#ifndef THX_THC_TENSOR_H
#define THX_THC_TENSOR_H

#include "../TH/THTensor.h"
#include "THCStorage.h"

/* As with THTensor, outside a generic file this names the untyped struct. */
typedef thx_tensor THCRealTensor;
#define THCTensor TH_CONCAT_3(TH, CReal, Tensor)
#define THCTensor_(NAME) TH_CONCAT_4(TH, CReal, Tensor_, NAME)

#define THC_DESC_BUFF_LEN TH_DESC_BUFF_LEN
typedef THDescBuff THCDescBuff;

/* Copies that involve the host have finished when they return, Async or not. */
#define THX_CUDA_TENSOR_COPIES                                        \
  THX_CUDA_COPIES(Tensor)                                             \
  THX_COPY(THCTensor_(copyAsyncCPU), THCTensor, THTensor, Real, Real) \
  THX_COPY(THTensor_(copyAsyncCuda), THTensor, THCTensor, Real, Real)

THX_CUDA_TYPES(THX_DECLARE_STRUCT, Tensor)

#define THC_GENERIC_FILE "generic/THCTensor.h"
#include "THCGenerateAllTypes.h"

#include "thx_torch_0_4_cuda.h"

#endif
