/* THCRandom: the seeds of the backend's generators. */
#include "thc/current.h"

#include "THC/THCTensorRandom.h"
#include "kernels/math/generator.h"

static thx_status set_seed(bool on_all_devices, uint64_t seed) {
  thx_device current;
  THX_TRY(thx_cuda_current_device(&current));
  for (thx_device device = 0; device < thx_backend_device_count(); device++) {
    if (!on_all_devices && device != current) continue;
    THX_TRY(thx_backend_control(THX_COMMAND_SET_SEED, device, &(int64_t){(int64_t)seed}));
  }
  return THX_OK;
}

static thx_status set_system_seed(bool on_all_devices, unsigned long *seed) {
  THX_TRY(thx_system_seed(seed));
  return set_seed(on_all_devices, *seed);
}

void THCRandom_manualSeed(THCState *state, uint64_t seed) { THX_RAISE(set_seed(false, seed)); }
void THCRandom_manualSeedAll(THCState *state, uint64_t seed) { THX_RAISE(set_seed(true, seed)); }

uint64_t THCRandom_seed(THCState *state) {
  unsigned long seed;
  return THX_RAISE(set_system_seed(false, &seed)) ? seed : 0;
}

uint64_t THCRandom_seedAll(THCState *state) {
  unsigned long seed;
  return THX_RAISE(set_system_seed(true, &seed)) ? seed : 0;
}

uint64_t THCRandom_initialSeed(THCState *state) {
  thx_device device;
  int64_t seed = 0;
  if (!THX_RAISE(thx_cuda_current_device(&device))) return 0;
  return THX_RAISE(thx_backend_control(THX_COMMAND_GET_SEED, device, &seed)) ? (uint64_t)seed : 0;
}
