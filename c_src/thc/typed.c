/* Stamps out THC's typed tensor and storage functions. */
#include "thc/current.h"

#include "legacy/typed.h"

/* THC's structs, TH's and the untyped ones share a layout, and are all may_alias. */
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types"
#pragma GCC diagnostic ignored "-Wpointer-sign" /* Char is int8_t here, and char in TH */

_Static_assert(offsetof(THCudaStorage, device) == offsetof(thx_storage, device),
               "THC's public `device` field is the core's private one");

/* Where an object that is made on `storage`, which may be NULL, belongs. */
static thx_status device_for(const thx_storage *storage, thx_device *device) {
  if (!storage || !thx_device_is_cuda(storage->device)) return thx_cuda_current_device(device);
  *device = storage->device;
  return THX_OK;
}

/* See legacy/typed.h. */
#define MAKE(maker, storage, ...)                    \
  thx_device device;                                 \
  return THX_RAISE_NULL(device_for(storage, &device) \
                            ? NULL                   \
                            : thx_legacy_##maker(THX_REAL_DTYPE, device, __VA_ARGS__))

static bool are_on_current_device(unsigned count, va_list tensors) {
  thx_device device;
  if (!THX_RAISE(thx_cuda_current_device(&device))) return false;
  for (unsigned i = 0; i < count; i++) {
    const thx_tensor *tensor = va_arg(tensors, const thx_tensor *);
    if (tensor && tensor->nDimension > 0 && thx_tensor_home(tensor) != device) return false;
  }
  return true;
}

#define THC_GENERIC_FILE "thc/generic/storage.h"
#include "THC/THCGenerateAllTypes.h"

#define THC_GENERIC_FILE "thc/generic/tensor.h"
#include "THC/THCGenerateAllTypes.h"
