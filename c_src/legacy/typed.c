/* Stamps out the typed tensor and storage functions. */
#include "legacy/typed.h"

#include "TH/THTensor.h"

#define MAKE(maker, storage, ...) \
  return THX_RAISE_NULL(thx_legacy_##maker(THX_REAL_DTYPE, THX_DEVICE_CPU, __VA_ARGS__))

#include "legacy/generic/storage.h"
#include "TH/THGenerateTwelveTypes.h"

#include "legacy/generic/tensor.h"
#include "TH/THGenerateTwelveTypes.h"
