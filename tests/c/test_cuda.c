/* THC under the sanitizers: refusals, failed allocations, and a backend that fails or declines.
 * tests/cuda checks the values of every function. */
#include "check.h"

#define THX_WITHOUT_CUDA
#include "THC/THC.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static struct {
  thx_device current;
  thx_status verdict; /* of `run` */
  int runs, blocks;
} fake;

static thx_status allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  *data = calloc(1, (size_t)nbytes);
  fake.blocks += *data != NULL;
  return *data ? THX_OK : thx_fail_allocation(nbytes);
}

static void release(void *context, thx_device device, void *data) {
  fake.blocks--;
  free(data);
}

static thx_status transfer(void *context, thx_device to_device, void *to, thx_device from_device,
                           const void *from, int64_t nbytes) {
  memcpy(to, from, (size_t)nbytes);
  return THX_OK;
}

static thx_status query(void *context, thx_query what, thx_device device, int64_t *answer) {
  *answer = fake.current;
  return what == THX_QUERY_DEVICE ? THX_OK : THX_ERROR_UNSUPPORTED;
}

/* Sets the last byte of each operand to what it is, so that ASan checks their extents. */
static thx_status run(void *context, const char *name, int count,
                      const thx_backend_operand *operands) {
  for (int i = 0; i < count; i++) {
    volatile char *last = (char *)operands[i].data + operands[i].nbytes - 1;
    *last = *last;
  }
  fake.runs++;
  return fake.verdict == THX_ERROR_INVALID ? thx_refuse("the kernel failed") : fake.verdict;
}

/* Gives sort two results, and cat one. */
static thx_status compute(void *context, const thx_backend_task *task, thx_tensor **results) {
  THX_TRY(run(context, task->name, task->operand_count, task->operands));
  bool sorts = strcmp(task->name, "sort") == 0;
  if (!sorts && strcmp(task->name, "catArray") != 0) return THX_ERROR_UNSUPPORTED;
  for (int o = 0; o <= sorts; o++) {
    results[o] = thx_tensor_empty(o ? THX_DTYPE_Long : task->dtype, 0, 2, (int64_t[]){2, 2}, 0);
    if (!results[o]) return thx_error_status();
  }
  return THX_OK;
}

static void use_backend(thx_status verdict) {
  fake.current = fake.runs = 0;
  fake.verdict = verdict;
  CHECK_OK(thx_backend_register(&(thx_backend){sizeof(thx_backend), NULL, 2, allocate, release,
                                               transfer, query, run, .compute = compute}));
}

static THCudaTensor *square(float value) {
  THCudaTensor *self = THCudaTensor_newWithSize2d(NULL, 2, 2);
  for (int i = 0; i < 4; i++) THCudaTensor_set2d(NULL, self, i / 2, i % 2, value);
  return OWN(self);
}

TEST(without_a_backend) {
  CHECK_OK(thx_backend_register(NULL));
  void *data = NULL;
  CHECK_REFUSED(THCudaInit(NULL), "THC needs a device backend");
  CHECK_REFUSED(THCudaTensor_new(NULL), "THC needs a device backend");
  CHECK_REFUSED(THCudaStorage_newWithData(NULL, NULL, 0), "THC needs a device backend");
  CHECK_REFUSED(THCudaTensor_checkGPU(NULL, 0), "THC needs a device backend");
  CHECK_REFUSED(THCState_getCurrentStream(NULL), "THC needs a device backend");
  CHECK_EQUAL(THCudaMalloc(NULL, &data, 4), cudaErrorInitializationError);
  CHECK_EQUAL(THCState_getNumDevices(NULL), 0);
}

TEST(a_backend_with_only_the_first_three_entries) {
  thx_backend backend = {offsetof(thx_backend, query), NULL, 1, allocate, release,
                         .transfer = transfer};
  CHECK_OK(thx_backend_register(&backend));
  THCudaTensor *a = square(3), *b = square(0), *c = square(0);
  CHECK(THCState_getCurrentStream(NULL) == NULL);
  THCudaTensor_addmm(NULL, b, 0, b, 1, a, a);
  CHECK_EQUAL(THCudaTensor_sumall(NULL, b), 72);
  THCudaTensor_fill(NULL, a, 1);
  CHECK_EQUAL(THCudaTensor_sumall(NULL, a), 4);
  THCudaTensor_uniform(NULL, b, 0, 1);
  THCudaTensor_uniform(NULL, c, 0, 1);
  CHECK(!THCudaTensor_equal(NULL, b, c));
}

TEST(bad_arguments) {
  use_backend(THX_ERROR_UNSUPPORTED);
  THCudaTensor *a = square(1);
  float *data = THCudaTensor_data(NULL, a), **missing = (float *[]){NULL};
  void *block = data;
  CHECK_REFUSED(THCState_getCurrentStreamOnDevice(NULL, 2), "cuda:2 does not exist");
  CHECK_REFUSED(THCState_getCurrentStreamOnDevice(NULL, -1), "invalid device ordinal");
  CHECK_REFUSED(THCudaTensor_getDevice(NULL, NULL), "NULL");
  CHECK_REFUSED(THCudaStorage_getDevice(NULL, NULL), "NULL");
  CHECK_REFUSED(THCudaStorage_newWithAllocator(NULL, 1, NULL, NULL), "allocator is NULL");
  CHECK_REFUSED(THCudaStorage_newWithData(NULL, data, -1), "negative");
  CHECK_REFUSED(THCudaTensor_add(NULL, NULL, a, 1), "NULL");
  CHECK_REFUSED(THCudaTensor_indexFill_long(NULL, a, 0, NULL, 1), "NULL");
  CHECK_REFUSED(THCudaBlas_Sgemm(NULL, 'x', 'n', 1, 1, 1, 1, data, 1, data, 1, 0, data, 1), "flag");
  CHECK_REFUSED(THCudaBlas_Sgemm(NULL, 'n', 'n', 2, 2, 2, 1, data, 2, data, 2, 0, data, 1), "lead");
  CHECK_REFUSED(THCudaBlas_Sgemv(NULL, 'n', 2, 2, 1, data, 2, NULL, 1, 0, data, 1), "NULL");
  CHECK_REFUSED(THCudaBlas_Sdot(NULL, -1, data, 1, data, 1), "negative");
  CHECK_REFUSED(
      THCudaBlas_SgemmBatched(NULL, 'n', 'n', 1, 1, 1, 1, NULL, 1, NULL, 1, 0, NULL, 1, 1), "NULL");
  CHECK_REFUSED(THCudaBlas_SgemmBatched(NULL, 'n', 'n', 1, 1, 1, 1, (const float **)missing, 1,
                                        (const float **)missing, 1, 0, missing, 1, 1),
                "NULL");
  CHECK_REFUSED(THCudaBlas_SgemmStridedBatched(NULL, 'n', 'n', 1, 1, 1, 1, data, 1, 1, data, 1, 1,
                                               0, data, 1, 1, -1),
                "negative");
  CHECK_EQUAL(THCudaMalloc(NULL, NULL, 4), cudaErrorInvalidValue);
  CHECK_EQUAL(THCudaMalloc(NULL, &block, SIZE_MAX), cudaErrorMemoryAllocation);
  CHECK_EQUAL(THCudaFree(NULL, data), cudaErrorInvalidValue);
  CHECK(THCudaMalloc(NULL, &block, 0) == cudaSuccess && !block && !THCudaFree(NULL, block));
}

TEST(gemm_with_nothing_to_multiply) {
  use_backend(THX_ERROR_UNSUPPORTED);
  THCudaTensor *c = square(2);
  float *data = THCudaTensor_data(NULL, c);
  THCudaBlas_Sgemm(NULL, 'n', 'n', 0, 2, 2, 1, NULL, 1, data, 2, 5, NULL, 1);
  THCudaBlas_Sgemm(NULL, 'n', 'n', 2, 2, 0, 1, NULL, 2, NULL, 1, 3, data, 2);
  CHECK_EQUAL(THCudaTensor_sumall(NULL, c), 24);
  data[0] = NAN;
  THCudaBlas_Sgemm(NULL, 'n', 'n', 2, 2, 0, 1, NULL, 2, NULL, 1, 0, data, 2);
  CHECK_EQUAL(THCudaTensor_sumall(NULL, c), 0);
  CHECK_EQUAL(THCudaBlas_Sdot(NULL, 0, NULL, 1, NULL, 1), 0);
}

TEST(a_failed_kernel_changes_nothing) {
  use_backend(THX_ERROR_INVALID);
  THCudaTensor *a = square(1), *blank = OWN(THCudaTensor_new(NULL));
  THCudaTensor *turned = OWN(THCudaTensor_newTranspose(NULL, square(2), 0, 1));
  CHECK_REFUSED(THCudaTensor_zero(NULL, a), "the kernel failed");
  CHECK_REFUSED(THCudaTensor_copy(NULL, a, turned), "the kernel failed");
  CHECK_REFUSED(THCudaTensor_cadd(NULL, blank, a, 2, turned), "the kernel failed");
  CHECK_REFUSED(THCudaTensor_sum(NULL, turned, a, 1, 0), "the kernel failed");
  CHECK_REFUSED(THCudaTensor_dot(NULL, a, turned), "the kernel failed");
  CHECK_REFUSED(THCudaTensor_normal(NULL, a, 0, 1), "the kernel failed");
  CHECK_EQUAL(fake.runs, 6);
}

TEST(no_memory) {
  for (int declines = 0; declines < 2; declines++) {
    use_backend(declines ? THX_ERROR_UNSUPPORTED : THX_OK);
    THCudaTensor *a = square(1), *c = square(0), *blank = OWN(THCudaTensor_new(NULL));
    THCudaTensor *small = OWN(THCudaTensor_newWithSize1d(NULL, 1));
    THLongTensor *index = OWN(THLongTensor_newWithSize1d(1));
    THLongTensor_zero(index);
    const float *factor = THCudaTensor_data(NULL, a);
    float *product = THCudaTensor_data(NULL, c);
    THCudaStorage *storage;
    THCState *state;
    CHECK_SURVIVES_NO_MEMORY(state = THCState_alloc());
    THCState_free(state);
    CHECK_SURVIVES_NO_MEMORY(storage = THCudaStorage_newWithSize2(NULL, 1, 2));
    THCudaStorage_free(NULL, storage);
    CHECK_SURVIVES_NO_MEMORY(THCudaTensor_mul(NULL, blank, a, 2));
    /* When staged, a failure can leave this storage grown: shrinking it would need memory too. */
    if (declines) THCudaStorage_resize(NULL, small->storage, 4);
    CHECK_SURVIVES_NO_MEMORY(THCudaTensor_mul(NULL, small, a, 2));
    CHECK_LAYOUT(small, "[2, 2] [2, 1] +0");
    CHECK_SURVIVES_NO_MEMORY(THCudaTensor_indexSelect_long(NULL, small, a, 0, index));
    CHECK_SURVIVES_NO_MEMORY(THCudaBlas_Sdot(NULL, 4, product, 1, product, 1));
    CHECK_SURVIVES_NO_MEMORY(THCudaBlas_SgemmBatched(NULL, 'n', 'n', 2, 2, 2, 1, &factor, 2,
                                                     &factor, 2, 0, &product, 2, 1));
    CHECK_EQUAL(product[3], declines ? 2 : 0);
  }
}

TEST(computed_results_survive_no_memory) {
  use_backend(THX_OK);
  THCudaTensor *a = square(1), *values = OWN(THCudaTensor_new(NULL));
  THCudaTensor *joined = OWN(THCudaTensor_new(NULL)), *many[] = {a, a, a, a, a, a};
  THCudaLongTensor *indices = OWN(THCudaLongTensor_new(NULL));
  CHECK_SURVIVES_NO_MEMORY(THCudaTensor_sort(NULL, values, indices, a, 0, 0));
  CHECK_LAYOUT(values, "[2, 2] [2, 1] +0");
  CHECK_LAYOUT(indices, "[2, 2] [2, 1] +0");
  CHECK_SURVIVES_NO_MEMORY(THCudaTensor_catArray(NULL, joined, many, 6, 0));
  THCudaTensor *turned = OWN(THCudaTensor_newTranspose(NULL, a, 0, 1));
  CHECK_SURVIVES_NO_MEMORY(THCudaTensor_cmul(NULL, a, turned, turned));
}

TEST(a_backend_without_commands) {
  use_backend(THX_OK);
  CHECK_REFUSED(THCStream_new(0), "has no command");
  CHECK_REFUSED(THCStream_new(2), "unknown stream flags");
  CHECK_REFUSED(THCStream_device(NULL), "NULL");
  CHECK_REFUSED(THCStream_defaultStream(2), "does not exist");
  CHECK_REFUSED(THCState_setStream(NULL, NULL), "NULL");
  CHECK_REFUSED(THCRandom_manualSeed(NULL, 1), "has no command");
  CHECK_REFUSED(THCudaHostAlloc(NULL, 8), "has no command");
  CHECK(THCStream_stream(THCState_getStream(NULL)) == NULL && !THCudaHostAlloc(NULL, 0));
}

static cudaError_t counted_malloc(void *live, void **data, size_t nbytes, cudaStream_t stream) {
  if (nbytes > 100) return cudaErrorMemoryAllocation;
  ++*(int *)live;
  return THCudaMalloc(NULL, data, nbytes);
}

static cudaError_t counted_free(void *live, void *data) {
  --*(int *)live;
  return THCudaFree(NULL, data);
}

TEST(a_callers_device_allocator) {
  use_backend(THX_ERROR_UNSUPPORTED);
  THCDeviceAllocator allocator = {.malloc = counted_malloc, .free = counted_free};
  int live = 0, blocks = fake.blocks;
  THCudaStorage *storage = THCudaStorage_newWithAllocator(NULL, 2, &allocator, &live);
  THCudaStorage_set(NULL, storage, 1, 5);
  THCudaStorage_resize(NULL, storage, 20);
  CHECK(THCudaStorage_get(NULL, storage, 1) == 5 && live == 1);
  CHECK_REFUSED(THCudaStorage_resize(NULL, storage, 200), "cuda runtime error (2)");
  fake.current = 1;
  CHECK_REFUSED(THCudaStorage_resize(NULL, storage, 21), "while cuda:1 is current");
  THCudaStorage_free(NULL, storage);
  CHECK(live == 0 && fake.blocks == blocks);

  float lent[2] = {1, 2};
  allocator.malloc = NULL;
  storage = THCudaStorage_newWithDataAndAllocator(NULL, lent, 2, &allocator, &live);
  CHECK_REFUSED(THCudaStorage_resize(NULL, storage, 3), "no malloc");
  THCudaStorage_clearFlag(NULL, storage, TH_STORAGE_FREEMEM);
  THCudaStorage_free(NULL, storage);
  THCudaStorage_free(NULL, THCudaStorage_newWithData(NULL, lent, 2));
  CHECK(live == 0 && lent[1] == 2);
}
