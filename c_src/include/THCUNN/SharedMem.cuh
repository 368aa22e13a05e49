/* A kernel's dynamic shared memory, as any element type. */
#ifndef THX_THCUNN_SHARED_MEM_CUH
#define THX_THCUNN_SHARED_MEM_CUH

template <typename T>
struct SharedMem {
  __device__ T *getPointer() {
    extern __shared__ __align__(16) unsigned char thx_shared_bytes[];
    return reinterpret_cast<T *>(thx_shared_bytes);
  }
};

#endif
