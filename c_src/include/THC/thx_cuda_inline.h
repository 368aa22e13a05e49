/* The parts of THCGeneral.h that call NVIDIA's libraries. They are compiled into the caller, so
 * libTH links none of those, and each handle or struct is of the version that the caller uses. */
#ifndef THX_CUDA_INLINE_H
#define THX_CUDA_INLINE_H

#ifdef THX_HAS_CUDA_RUNTIME
#define THX_CUDA_ERROR_TEXT(error) cudaGetErrorString((cudaError_t)(error))
#else
#define THX_CUDA_ERROR_TEXT(error) \
  ((error) == cudaErrorMemoryAllocation ? "out of memory" : "see cudaError in CUDA's manual")
#endif

static inline void __THCudaCheck(int error, const char *file, int line) {
  if (error)
    _THError(file, line, "cuda runtime error (%d) : %s", error, THX_CUDA_ERROR_TEXT(error));
}

static inline void __THCudaCheckWarn(int error, const char *file, int line) {
  if (!error) return;
  fprintf(stderr, "THCudaCheckWarn: cuda runtime error (%d) : %s at %s:%d\n", error,
          THX_CUDA_ERROR_TEXT(error), file, line);
}

static inline void __THCublasCheck(int status, const char *file, int line) {
  if (status) _THError(file, line, "cublas runtime error : cublasStatus_t %d", status);
}

static inline void __THCusparseCheck(int status, const char *file, int line) {
  if (status) _THError(file, line, "cusparse runtime error : cusparseStatus_t %d", status);
}

#ifdef THX_HAS_CUDA_RUNTIME
enum { THX_CACHED_DEVICES = 64 };

static inline int thx_cached_device(int device) {
  if (device < 0 || device >= THX_CACHED_DEVICES) THError("invalid device ordinal %d", device);
  return device;
}

/* Borrowed, and valid for as long as the calling thread runs or until it asks for another device.
 */
static inline struct cudaDeviceProp *THCState_getDeviceProperties(THCState *state, int device) {
  static __thread struct cudaDeviceProp properties;
  static __thread int described; /* 1 + the device */
  (void)state;
  if (described != thx_cached_device(device) + 1) {
    THCudaCheck(cudaGetDeviceProperties(&properties, device));
    described = device + 1;
  }
  return &properties;
}

static inline struct cudaDeviceProp *THCState_getCurrentDeviceProperties(THCState *state) {
  return THCState_getDeviceProperties(state, THCState_getCurrentDevice(state));
}

/* A handle is borrowed, belongs to the calling thread, and is set to the current stream. */
#define THX_HANDLE_GETTER(name, library, Check)                                                \
  static inline library##Handle_t name(THCState *state) {                                      \
    static __thread library##Handle_t handles[THX_CACHED_DEVICES];                             \
    library##Handle_t *handle = &handles[thx_cached_device(THCState_getCurrentDevice(state))]; \
    if (!*handle) {                                                                            \
      library##Handle_t created;                                                               \
      Check(library##Create(&created));                                                        \
      *handle = created;                                                                       \
    }                                                                                          \
    Check(library##SetStream(*handle, THCState_getCurrentStream(state)));                      \
    return *handle;                                                                            \
  }
#ifdef THX_HAS_CUBLAS
THX_HANDLE_GETTER(THCState_getCurrentBlasHandle, cublas, THCublasCheck)
#endif
#ifdef THX_HAS_CUSPARSE
THX_HANDLE_GETTER(THCState_getCurrentSparseHandle, cusparse, THCusparseCheck)
#endif
#undef THX_HANDLE_GETTER
#endif

#endif
