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
#include <pthread.h>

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

/* One thread's handles of one library. When it ends, the next new thread takes them over, because
 * DataParallel starts new threads for every batch and a handle holds memory on its GPU. */
typedef struct thx_handles {
  struct thx_handles *next;
  int is_taken;
  void *by_device[THX_CACHED_DEVICES];
} thx_handles;

typedef struct {
  pthread_mutex_t lock;
  pthread_key_t key; /* made with the first handles */
  thx_handles *first;
} thx_handle_pool;

static inline void thx_leave_handles(void *handles) {
  __atomic_store_n(&((thx_handles *)handles)->is_taken, 0, __ATOMIC_RELEASE);
}

static inline thx_handles *thx_take_handles(thx_handle_pool *pool) {
  thx_handles *handles;
  pthread_mutex_lock(&pool->lock);
  handles = pool->first;
  while (handles && __atomic_load_n(&handles->is_taken, __ATOMIC_ACQUIRE)) handles = handles->next;
  if (!handles && (pool->first || !pthread_key_create(&pool->key, thx_leave_handles)) &&
      (handles = (thx_handles *)calloc(1, sizeof *handles))) {
    handles->next = pool->first;
    pool->first = handles;
  }
  if (handles) {
    handles->is_taken = 1;
    pthread_setspecific(pool->key, handles);
  }
  pthread_mutex_unlock(&pool->lock);
  if (!handles) THError("out of memory for a thread's CUDA handles");
  return handles;
}

/* A handle is borrowed, belongs to the calling thread, and is set to the current stream. */
#define THX_HANDLE_GETTER(name, library, Check)                                       \
  static inline library##Handle_t name(THCState *state) {                             \
    static thx_handle_pool pool = {PTHREAD_MUTEX_INITIALIZER, 0, NULL};               \
    static __thread thx_handles *handles;                                             \
    int device = thx_cached_device(THCState_getCurrentDevice(state));                 \
    library##Handle_t handle;                                                         \
    if (!handles) handles = thx_take_handles(&pool);                                  \
    if (!(handle = (library##Handle_t)handles->by_device[device])) {                  \
      Check(library##Create(&handle));                                                \
      handles->by_device[device] = handle;                                            \
    }                                                                                 \
    Check(library##SetStream(handle, THCState_getCurrentStream(state)));              \
    return handle;                                                                    \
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
