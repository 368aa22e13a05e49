/* Typed tensors: THFloatTensor and its eleven siblings. */
#ifndef TH_TENSOR_INC
#define TH_TENSOR_INC

#include "THStorage.h"

/* See THStorage. */
typedef thx_tensor THRealTensor;
#define THTensor TH_CONCAT_3(TH, Real, Tensor)
#define THTensor_(NAME) TH_CONCAT_4(TH, Real, Tensor_, NAME)

#include "thx_generate_save.h"
#include "generic/THTensor.h"
#include "THGenerateTwelveTypes.h"

#include "generic/THTensorCopy.h"
#include "THGenerateTwelveTypes.h"
#include "thx_generate_restore.h"

#include "THInline.h"
#include "THTensorMacros.h"
#include "THTensorApply.h"
#include "THTensorMath.h"
#include "THTensorConv.h"
#include "thx_torch_0_4.h"

#endif
