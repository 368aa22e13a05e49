/* Lets Thrust take its temporary memory from the backend's allocator. */
#ifndef THX_THC_THRUST_ALLOCATOR_CUH
#define THX_THC_THRUST_ALLOCATOR_CUH

#include <cstddef>

#include "THCGeneral.h"

class THCThrustAllocator {
 public:
  typedef char value_type;

  THCThrustAllocator(THCState *state) : state_(state) {}

  char *allocate(std::ptrdiff_t nbytes) {
    void *block = NULL;
    THCudaCheck(THCudaMalloc(state_, &block, static_cast<size_t>(nbytes)));
    return static_cast<char *>(block);
  }

  /* Thrust calls this from destructors, which must not raise. */
  void deallocate(char *block, size_t) { THCudaCheckWarn(THCudaFree(state_, block)); }

 private:
  THCState *state_;
};

#endif
