/* Describing a tensor, for the typed desc and sizeDesc. */
#ifndef THX_LEGACY_SIZES_H
#define THX_LEGACY_SIZES_H

#include "core/tensor.h"

#include "TH/THGeneral.h"

/* "torch.FloatTensor of size 2x3", with `type` in the place of "Float". */
THDescBuff thx_legacy_describe(const thx_tensor *self, const char *type);

#endif
