/* Seeding the devices' generators. The functions that draw from them are in THCTensorMath.h. */
#ifndef THX_THC_TENSOR_RANDOM_H
#define THX_THC_TENSOR_RANDOM_H

#include "THCTensorMath.h"

/* Without All, these are about the current device. */
THC_API void THCRandom_manualSeed(THCState *state, uint64_t seed);
THC_API void THCRandom_manualSeedAll(THCState *state, uint64_t seed);
/* These take a seed from the system, and return it. */
THC_API uint64_t THCRandom_seed(THCState *state);
THC_API uint64_t THCRandom_seedAll(THCState *state);
THC_API uint64_t THCRandom_initialSeed(THCState *state);

#endif
