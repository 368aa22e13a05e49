/* THCState, the current device, and half conversions. */
#include "thc/current.h"

thx_status thx_cuda_current_device(thx_device *device) {
  int64_t answer = 0;
  THX_TRY(thx_backend_query(THX_QUERY_DEVICE, 0, &answer));
  *device = (thx_device)answer;
  return THX_OK;
}

THCState *THCState_alloc(void) {
  THCState *state = calloc(1, sizeof *state);
  if (!state) THX_RAISE(thx_fail_allocation(sizeof *state));
  return state;
}

void THCState_free(THCState *state) { free(state); }
void THCudaInit(THCState *state) { THX_RAISE(thx_cuda_current_device(&(thx_device){0})); }
void THCudaShutdown(THCState *state) { THCSetGCHandler(state, NULL, NULL); }
int THCState_getNumDevices(THCState *state) { return thx_backend_device_count(); }

int THCState_getCurrentDevice(THCState *state) {
  thx_device device = 0;
  THX_RAISE(thx_cuda_current_device(&device));
  return device;
}

half THC_float2half(float value) { return TH_float2half(value); }
float THC_half2float(half value) { return TH_half2float(value); }
