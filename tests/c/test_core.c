/* The thx_ functions that Python's comparison with torch does not reach: wrapping, pins, devices.
 */
#include "check.h"

#define LIST(...) ((const int64_t[]){__VA_ARGS__})
enum { CPU = THX_DEVICE_CPU, META = THX_DEVICE_META, FLOAT = THX_DTYPE_Float };

static thx_tensor *empty(thx_device device, int rank, const int64_t *size) {
  return OWN(thx_tensor_empty(FLOAT, device, rank, size, THX_FORMAT_NONE));
}

TEST(queries_answer_for_null) {
  CHECK(thx_tensor_rank(NULL) == 1 && thx_tensor_numel(NULL) == 0 && !thx_tensor_storage(NULL));
  CHECK(thx_tensor_dtype(NULL) == FLOAT && thx_tensor_device(NULL) == CPU &&
        !thx_tensor_use_count(NULL));
  CHECK(thx_storage_dtype(NULL) == FLOAT && thx_storage_device(NULL) == CPU &&
        !thx_storage_use_count(NULL));
  CHECK(!thx_dtype_size(-1) && !thx_dtype_name(THX_DTYPE_COUNT));
}

TEST(unknown_codes_are_refused) {
  CHECK_REFUSED(thx_tensor_empty(12, CPU, 0, NULL, 0), "unknown dtype 12");
  CHECK_REFUSED(thx_tensor_empty(FLOAT, -3, 0, NULL, 0), "unknown device -3");
  CHECK_REFUSED(thx_tensor_empty(FLOAT, CPU, 0, NULL, 9), "unknown memory format 9");
  CHECK_REFUSED(thx_storage_wrap(FLOAT, CPU, NULL, 0, NULL, NULL, 4), "unknown wrap flags");
  CHECK_REFUSED(thx_storage_new(FLOAT, CPU, -1), "negative size");
}

TEST(wrapped_memory) {
  float first[4] = {1, 2, 3, 4}, second[6] = {9};
  int both = THX_WRAP_READ_ONLY | THX_WRAP_RESIZABLE;
  CHECK_REFUSED(thx_storage_wrap(FLOAT, CPU, first, 16, NULL, NULL, both), "cannot be resizable");
  CHECK_REFUSED(thx_storage_wrap(FLOAT, META, first, 16, NULL, NULL, 0), "has no data");
  thx_storage *s =
      OWN_STORAGE(thx_storage_wrap(FLOAT, CPU, first, 16, NULL, NULL, THX_WRAP_READ_ONLY));
  CHECK_REFUSED(thx_tensor_on_storage(FLOAT, s, 1, 1, LIST(4), NULL), "out of bounds");
  THFloatTensor *t = OWN(thx_tensor_on_storage(FLOAT, s, 0, 1, LIST(2), LIST(3)));
  CHECK(THFloatTensor_get1d(t, 1) == 4 && thx_storage_is_read_only(s) &&
        !thx_storage_is_resizable(s));
  CHECK_REFUSED(THFloatTensor_set1d(t, 1, 0), "read-only");
  CHECK_REFUSED(THFloatTensor_zero(t), "read-only");
  CHECK_REFUSED(THFloatStorage_set(t->storage, 1, 0), "read-only");
  CHECK_OK(thx_storage_rebind(s, second, 23));
  CHECK(THFloatTensor_get1d(t, 0) == 9 && s->size == 5 && thx_storage_nbytes(s) == 23);
}

TEST(a_pin_holds_the_memory) {
  thx_tensor *t = empty(CPU, 1, LIST(6));
  thx_storage *s = t->storage;
  CHECK_OK(thx_storage_pin(s));
  CHECK_REFUSED(thx_tensor_resize(t, 1, LIST(7), 0), "exported");
  CHECK_REFUSED(thx_storage_resize(s, 0), "exported");
  CHECK_REFUSED(thx_storage_rebind(s, NULL, 0), "exported");
  CHECK_EQUAL(thx_error_status(), THX_ERROR_PINNED);
  CHECK_OK(thx_tensor_resize(t, 2, LIST(2, 2), 0));
  CHECK_OK(thx_tensor_set(t, empty(CPU, 0, NULL)));
  CHECK_EQUAL(thx_storage_use_count(s), 1);
  thx_storage_unpin(s);
}

TEST(a_petabyte_on_meta) {
  thx_tensor *t = empty(META, 2, LIST(1L << 24, 1L << 24));
  CHECK_OK(thx_tensor_resize(t, 2, LIST(1L << 25, 1L << 24), 0));
  CHECK(thx_storage_nbytes(t->storage) == 1L << 51 && !t->storage->data);
}

TEST(memory_formats) {
  thx_tensor *last =
      OWN(thx_tensor_empty(FLOAT, CPU, 4, LIST(2, 3, 4, 5), THX_FORMAT_CHANNELS_LAST));
  thx_tensor *t = empty(CPU, 0, NULL);
  CHECK_REFUSED(thx_tensor_resize(t, 1, LIST(4), THX_FORMAT_CHANNELS_LAST_3D), "required rank 5");
  CHECK_REFUSED(thx_tensor_resize(t, 1, LIST(4), THX_FORMAT_PRESERVE), "formatPreserve");
  CHECK_OK(thx_tensor_resize_as(t, last, THX_FORMAT_PRESERVE));
  CHECK_LAYOUT(t, "[2, 3, 4, 5] [60, 1, 15, 3] +0");
  CHECK(thx_tensor_is_contiguous(t, THX_FORMAT_CHANNELS_LAST) && !thx_tensor_is_contiguous(t, 0));
  thx_tensor *sparse = OWN(thx_tensor_slice(last, 3, 0, 5, 2));
  CHECK_LAYOUT(OWN(thx_tensor_empty_like(sparse, FLOAT, META, 0)), "[2, 3, 4, 3] [36, 1, 9, 3] +0");
}

/* ---- A backend whose devices are host memory ---- */

typedef struct {
  int live;
  bool is_broken;
} pretend;

static thx_status allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  CHECK(device == 1 && nbytes > 0);
  if (!(*data = malloc((size_t)nbytes)))
    return thx_error_set(THX_ERROR_MEMORY, "not enough memory on cuda");
  ((pretend *)context)->live++;
  return THX_OK;
}

static void release(void *context, thx_device device, void *data) {
  CHECK_EQUAL(device, 1);
  ((pretend *)context)->live--;
  free(data);
}

static thx_status transfer(void *context, thx_device to_device, void *to, thx_device from_device,
                           const void *from, int64_t nbytes) {
  if (((pretend *)context)->is_broken && to_device == from_device) {
    return thx_error_set(THX_ERROR_INVALID, "the bus is down");
  }
  memcpy(to, from, (size_t)nbytes);
  return THX_OK;
}

TEST(a_registered_backend) {
  pretend state = {0};
  thx_backend backend = {.struct_size = 1,
                         .context = &state,
                         .device_count = 2,
                         .allocate = allocate,
                         .release = release};
  CHECK_REFUSED(thx_storage_new(FLOAT, 1, 4), "cuda:1 is not available: no device backend");
  CHECK_REFUSED(thx_backend_register(&backend), "struct_size");
  backend.struct_size = sizeof backend;
  CHECK_REFUSED(thx_backend_register(&backend), "transfer");
  backend.transfer = transfer;
  CHECK_SURVIVES_NO_MEMORY(thx_backend_register(&backend));
  CHECK_EQUAL(thx_backend_device_count(), 2);
  CHECK_REFUSED(thx_storage_new(FLOAT, 2, 4), "cuda:2 does not exist");

  thx_tensor *t = empty(1, 1, LIST(0)), *host = empty(CPU, 1, LIST(3));
  CHECK_SURVIVES_NO_MEMORY(thx_tensor_resize(t, 1, LIST(2), 0));
  CHECK_SURVIVES_NO_MEMORY(thx_tensor_fill(t, THX_DTYPE_Int, &(int){7}, NULL));
  state.is_broken = true;
  CHECK_REFUSED(thx_tensor_resize(t, 1, LIST(3), 0), "the bus is down");
  state.is_broken = false;
  CHECK_OK(thx_tensor_resize(t, 1, LIST(3), 0));
  CHECK_OK(thx_tensor_copy(host, t, NULL));
  CHECK_EQUAL(((float *)host->storage->data)[1], 7);
  CHECK_REFUSED(thx_tensor_set(t, host),
                "on device \"cuda:1\" to a storage on different device \"cpu\"");

  CHECK_OK(thx_backend_register(NULL));
  CHECK(thx_backend_device_count() == 0 && state.live == 1);
  check_unwatch();
  CHECK_EQUAL(state.live, 0);
}
