/* A CUDA runtime with two devices. Their memory is the host's, and their kernels do nothing. */
#define _GNU_SOURCE
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

enum { DEVICES = 2, PINNED = -1, PAGEABLE = -2, MOST_BLOCKS = 1 << 16 };
static const size_t MEMORY = (size_t)1 << 32;

long null_gpu_launches, null_gpu_waits;

/* ---- Errors ---- */

static __thread cudaError_t last_error;

static cudaError_t fail(cudaError_t error) { return last_error = error; }
cudaError_t cudaPeekAtLastError(void) { return last_error; }

cudaError_t cudaGetLastError(void) {
  cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "refused by the null GPU";
}

const char *cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }

/* ---- Devices ---- */

/* The body of a function that has only this to do. */
#define GIVES(pointer, ...)                         \
  {                                                 \
    return *(pointer) = (__VA_ARGS__), cudaSuccess; \
  }

static __thread int current_device;
static const struct cudaDeviceProp PROPERTIES = {
    .name = "Null GPU",
    .major = 9,
    .totalGlobalMem = MEMORY,
    .warpSize = 32,
    .multiProcessorCount = 132,
    .maxThreadsPerBlock = 1024,
    .maxThreadsPerMultiProcessor = 2048,
    .maxBlocksPerMultiProcessor = 32,
    .maxThreadsDim = {1024, 1024, 64},
    .maxGridSize = {2147483647, 65535, 65535},
    .sharedMemPerBlock = 48 << 10,
    .sharedMemPerBlockOptin = 227 << 10,
    .sharedMemPerMultiprocessor = 228 << 10,
    .regsPerBlock = 64 << 10,
    .regsPerMultiprocessor = 64 << 10,
    .l2CacheSize = 32 << 20,
    .unifiedAddressing = 1,
};

// clang-format off
cudaError_t cudaGetDeviceCount(int *count) GIVES(count, DEVICES)
cudaError_t cudaGetDevice(int *device) GIVES(device, current_device)
cudaError_t cudaDriverGetVersion(int *version) GIVES(version, CUDART_VERSION)
cudaError_t cudaRuntimeGetVersion(int *version) GIVES(version, CUDART_VERSION)
cudaError_t cudaMemGetInfo(size_t *unused, size_t *total) GIVES(unused, *total = MEMORY)
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *to, int device) GIVES(to, PROPERTIES)
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) GIVES(can, false)
    // clang-format on

    cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= DEVICES) return fail(cudaErrorInvalidDevice);
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor    ? PROPERTIES.major
           : attribute == cudaDevAttrMultiProcessorCount     ? PROPERTIES.multiProcessorCount
           : attribute == cudaDevAttrMaxGridDimX             ? PROPERTIES.maxGridSize[0]
           : attribute == cudaDevAttrMaxSharedMemoryPerBlock ? (int)PROPERTIES.sharedMemPerBlock
           : attribute == cudaDevAttrMaxThreadsPerBlock      ? PROPERTIES.maxThreadsPerBlock
           : attribute == cudaDevAttrWarpSize                ? PROPERTIES.warpSize
                                                             : 0;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *result) {
  *function = dlsym(RTLD_DEFAULT, name);
  if (result)
    *result = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}

/* ---- Streams. All work is done when its call returns, so a wait is only counted. ---- */

static void *new_handle(void) {
  static char *last = (char *)0x1000;
  return __atomic_add_fetch(&last, 64, __ATOMIC_RELAXED);
}

// clang-format off
cudaError_t cudaStreamCreate(cudaStream_t *stream) GIVES(stream, new_handle())
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) GIVES(stream, new_handle())
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
    GIVES(stream, new_handle())
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) GIVES(event, new_handle())
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
    GIVES(status, cudaStreamCaptureStatusNone)
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                     size_t *count) GIVES(status, cudaStreamCaptureStatusNone)
    // clang-format on

    cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  *least = 0, *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
  __atomic_add_fetch(&null_gpu_waits, 1, __ATOMIC_RELAXED);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return cudaDeviceSynchronize(); }

/* ---- Memory ---- */

static struct block {
  char *start;
  size_t nbytes; /* 0 once it is freed */
  int place;     /* a device, or PINNED */
} blocks[MOST_BLOCKS];
static int block_count;

static cudaError_t allocate(void **start, size_t nbytes, int place) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (nbytes > MEMORY || block_count == MOST_BLOCKS) return fail(cudaErrorMemoryAllocation);
  nbytes += !nbytes;
  *start =
      mmap(0, nbytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (*start == MAP_FAILED) return fail(cudaErrorMemoryAllocation);
  pthread_mutex_lock(&lock);
  blocks[block_count] = (struct block){*start, nbytes, place};
  __atomic_add_fetch(&block_count, 1, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&lock);
  return cudaSuccess;
}

static struct block *block_at(const char *address) {
  for (struct block *each = blocks + __atomic_load_n(&block_count, __ATOMIC_ACQUIRE);
       each-- > blocks;) {
    if (address >= each->start && address < each->start + each->nbytes) return each;
  }
  return NULL;
}

static int place_of(const void *address) {
  const struct block *block = block_at(address);
  return block ? block->place : PAGEABLE;
}

cudaError_t cudaMalloc(void **start, size_t nbytes) {
  return allocate(start, nbytes, current_device);
}
cudaError_t cudaMallocHost(void **start, size_t nbytes) { return allocate(start, nbytes, PINNED); }
cudaError_t cudaHostAlloc(void **start, size_t nbytes, unsigned flags) {
  return allocate(start, nbytes, PINNED);
}

cudaError_t cudaFree(void *start) {
  struct block *block = block_at(start);
  if (!block) return start ? fail(cudaErrorInvalidValue) : cudaSuccess;
  size_t nbytes = block->nbytes;
  block->nbytes = 0;
  munmap(start, nbytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void *start) { return cudaFree(start); }

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes,
                                     const void *address) {
  int place = place_of(address);
  *attributes =
      (struct cudaPointerAttributes){.type = place >= 0        ? cudaMemoryTypeDevice
                                             : place == PINNED ? cudaMemoryTypeHost
                                                               : cudaMemoryTypeUnregistered,
                                     .device = place == PINNED ? 0 : place,
                                     .devicePointer = place == PAGEABLE ? NULL : (void *)address};
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t nbytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  static const enum cudaMemcpyKind kinds[2][2] = {
      {cudaMemcpyHostToHost, cudaMemcpyHostToDevice},
      {cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice}};
  if (nbytes && kind != cudaMemcpyDefault && kind != kinds[place_of(from) >= 0][place_of(to) >= 0])
    return fail(cudaErrorInvalidValue);
  memmove(to, from, nbytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t nbytes, enum cudaMemcpyKind kind) {
  cudaDeviceSynchronize();
  return cudaMemcpyAsync(to, from, nbytes, kind, NULL);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t nbytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, nbytes, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t nbytes, cudaStream_t stream) {
  if (nbytes && place_of(to) < 0) return fail(cudaErrorInvalidValue);
  memset(to, byte, nbytes);
  return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int byte, size_t nbytes) {
  return cudaMemsetAsync(to, byte, nbytes, NULL);
}

/* ---- Kernels ---- */

// clang-format off
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *to, const void *kernel)
    GIVES(to, (struct cudaFuncAttributes){.maxThreadsPerBlock = 1024, .numRegs = 32, .ptxVersion = 90,
                                          .binaryVersion = 90})
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *count, const void *kernel, int threads,
                                                          size_t shared) GIVES(count, 2)
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *count, const void *kernel, int threads, size_t shared, unsigned flags) GIVES(count, 2)
    // clang-format on

    cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                 size_t shared, cudaStream_t stream) {
  unsigned threads = block.x * block.y * block.z;
  __atomic_add_fetch(&null_gpu_launches, 1, __ATOMIC_RELAXED);
  bool fits =
      grid.x && grid.y && grid.z && threads && threads <= (unsigned)PROPERTIES.maxThreadsPerBlock;
  return fits ? cudaSuccess : fail(cudaErrorInvalidConfiguration);
}

/* What nvcc's code for <<<...>>> calls. */

static __thread struct {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
} launch;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  launch.grid = grid, launch.block = block, launch.shared = shared, launch.stream = stream;
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream) {
  *grid = launch.grid, *block = launch.block, *shared = launch.shared, *stream = launch.stream;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

void *__cudaRegisterFatBinary(void *binary) { return binary; }

cudaError_t __cudaGetKernel(const void **kernel, const void *function) GIVES(kernel, function)
