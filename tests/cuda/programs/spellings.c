/* PyTorch 0.4.1's spellings beside 0.3's, as C and as C++. */
#include <THC/THC.h>

#include <THC/THCTensor.hpp>
#include <THC/generic/THCTensor.h>

#include "host_device.h"

static void take_too_much(void *unused) { THCudaMalloc(NULL, (size_t)-1); }

static void check_memory(void) {
  void *of_0_3 = NULL, *of_0_4 = THCudaMalloc(NULL, 16);
  THCudaCheck(THCudaMalloc(NULL, &of_0_3, 16));
  CHECK(of_0_3 && of_0_4 && of_0_3 != of_0_4);
  THCudaFree(NULL, of_0_4);
  THCudaCheck(THCudaFree(NULL, of_0_3));
  CHECK(raises(take_too_much, NULL, "negative size"));
}

static void check_allocators(void) {
  THFloatStorage *host[] = {THFloatStorage_newWithAllocator(3, getTHDefaultAllocator()),
                            THFloatStorage_newWithAllocator(3, &THDefaultAllocator, NULL)};
  THCudaStorage *device[] = {
      THCudaStorage_newWithAllocator(NULL, 4, THCCachingAllocator_get()),
      THCudaStorage_newWithAllocator(NULL, 4, THCState_getDeviceAllocator(NULL), NULL)};
  for (int i = 0; i < 2; i++) {
    CHECK(host[i]->size == 3 && device[i]->size == 4);
    THFloatStorage_free(host[i]);
    THCudaStorage_free(NULL, device[i]);
  }
}

#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types"
#endif
static void check_one_tensor_struct(void) {
  THCudaTensor *floats = THCudaTensor_newWithSize2d(NULL, 2, 3);
  THCudaLongTensor *longs = THCudaLongTensor_newWithSize1d(NULL, 5);
  CHECK(THFloatTensor_size(floats, 1) == 3 && THFloatTensor_stride(floats, 0) == 3);
  CHECK(THFloatTensor_nElement(longs) == 5 && THFloatTensor_isContiguous(floats));
  CHECK(THFloatTensor_data(floats) == floats->storage->data);
  CHECK(THCudaTensor_size(NULL, longs, 0) == 5 && THCudaTensor__nDimension(NULL, floats) == 2);
  THCudaTensor_free(NULL, floats);
  THCudaLongTensor_free(NULL, longs);
}

int main(void) {
  THCharTensor *small = THCharTensor_newWithSize1d(1);
  THCharTensor_fill(small, -1);
  CHECK(THCharTensor_data(small)[0] < 0 && THCharTensor_get1d(small, 0) < 0);
  THCharTensor_free(small);
  register_backend();
  check_memory();
  check_allocators();
  check_one_tensor_struct();
  return 0;
}
