/* THCState, the current device and stream, and half conversions. */
#include "thc/current.h"

#define NO_BACKEND                                                                             \
  "THC needs a device backend, and none is registered. In Python, pass a CUDA tensor or call " \
  "torch.cuda.init(); in C, call thx_backend_register"

thx_status thx_cuda_query(thx_query query, thx_device device, int64_t *answer) {
  const thx_backend *backend = thx_backend_current();
  if (!backend) return thx_fail(THX_ERROR_UNSUPPORTED, NO_BACKEND);
  if (!thx_device_is_cuda(device)) return thx_refuse("invalid device ordinal %d", device);
  THX_TRY(thx_device_check(device));
  int64_t given = *answer;
  thx_status status = backend->query ? backend->query(backend->context, query, device, &given) : 0;
  if (status == THX_OK) *answer = given;
  return status == THX_ERROR_UNSUPPORTED ? THX_OK : status;
}

thx_status thx_cuda_current_device(thx_device *device) {
  int64_t answer = 0;
  THX_TRY(thx_cuda_query(THX_QUERY_DEVICE, 0, &answer));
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

cudaStream_t THCState_getCurrentStreamOnDevice(THCState *state, int device) {
  int64_t stream = 0;
  THX_RAISE(thx_cuda_query(THX_QUERY_STREAM, device, &stream));
  return (cudaStream_t)(intptr_t)stream;
}

cudaStream_t THCState_getCurrentStream(THCState *state) {
  thx_device device;
  if (!THX_RAISE(thx_cuda_current_device(&device))) return NULL;
  return THCState_getCurrentStreamOnDevice(state, device);
}

half THC_float2half(float value) { return TH_float2half(value); }
float THC_half2float(half value) { return TH_half2float(value); }
