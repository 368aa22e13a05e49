/* The functions that call NVIDIA's libraries from the header, against doubles of those. */
#include <THC/THC.h>

#include "host_device.h"

static struct handle {
  cudaStream_t stream;
} handles[8];
static int created, described, failure;

#define DOUBLE_OF(library)                                                              \
  library##Status_t library##Create(library##Handle_t *handle) {                        \
    *handle = (library##Handle_t) & handles[created];                                   \
    created += !failure;                                                                \
    return failure;                                                                     \
  }                                                                                     \
  library##Status_t library##SetStream(library##Handle_t handle, cudaStream_t stream) { \
    ((struct handle *)handle)->stream = stream;                                         \
    return 0;                                                                           \
  }
DOUBLE_OF(cublas)
DOUBLE_OF(cusparse)

const char *cudaGetErrorString(cudaError_t error) { return "double"; }

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  described++;
  properties->major = 7 + device;
  return cudaSuccess;
}

static void get_blas_handle(void *unused) { THCState_getCurrentBlasHandle(NULL); }

/* Gets a handle, and while it has that, lets `depth` more threads get theirs. */
static void *on_threads(void *depth) {
  void *own = THCState_getCurrentBlasHandle(NULL), *other = NULL;
  pthread_t thread;
  if ((long)depth == 0) return own;
  CHECK(!pthread_create(&thread, NULL, on_threads, (char *)depth - 1));
  CHECK(!pthread_join(thread, &other) && other != own);
  return own;
}

int main(void) {
  register_backend();
  failure = 1;
  CHECK(raises(get_blas_handle, NULL, "cublasStatus_t 1"));
  failure = 0;
  for (int round = 0; round < 4; round++) {
    current_device = round % 2;
    current_stream = 100 + round;
    struct handle *blas = (struct handle *)THCState_getCurrentBlasHandle(NULL);
    struct handle *sparse = (struct handle *)THCState_getCurrentSparseHandle(NULL);
    CHECK(blas == &handles[2 * current_device] && sparse == blas + 1);
    CHECK((long)blas->stream == current_stream && (long)sparse->stream == current_stream);
    CHECK(THCState_getCurrentDeviceProperties(NULL)->major == 7 + current_device);
  }
  int before = described;
  THCState_getCurrentDeviceProperties(NULL);
  CHECK(created == 4 && described == before);
  for (int batch = 0; batch < 50; batch++) on_threads((void *)2);
  CHECK(created == 6);
  return 0;
}
