/* Stamps out the typed tensor and storage functions. */
#include "legacy/elements.h"
#include "legacy/raise.h"
#include "legacy/sizes.h"
#include "legacy/views.h"

#include "TH/THTensor.h"

#define SELF THX_TENSOR(self)
#define IS_GIVEN(pointer, what) THX_RAISE(thx_require(pointer, what))

#include "legacy/generic/storage.h"
#include "TH/THGenerateTwelveTypes.h"

#include "legacy/generic/tensor.h"
#include "TH/THGenerateTwelveTypes.h"
