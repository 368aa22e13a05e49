/* Copy, fill, clone and reshape on whole tensors: overlap, refusals, threads and the host's lock.
 */
#include "check.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/copy.h"

#define LIST(...) ((const int64_t[]){__VA_ARGS__})

/* A vector of 0, 1, 2... */
static thx_tensor *counting(int64_t count) {
  thx_tensor *self = thx_tensor_empty(THX_DTYPE_Int, THX_DEVICE_CPU, 1, &count, THX_FORMAT_NONE);
  for (int64_t i = 0; i < count; i++) ((int *)self->storage->data)[i] = (int)i;
  return self;
}

static bool holds(const thx_tensor *base, const int64_t *expected) {
  for (int64_t i = 0; i < thx_tensor_numel(base); i++) {
    if (((int *)base->storage->data)[i] != expected[i]) return false;
  }
  return true;
}

TEST(overlap_is_refused_or_copied_from_a_snapshot) {
  thx_tensor *base = OWN(counting(6));
  thx_tensor *head = OWN(thx_tensor_narrow(base, 0, 0, 3)),
             *middle = OWN(thx_tensor_narrow(base, 0, 1, 3));
  thx_tensor *even = OWN(thx_tensor_slice(base, 0, 0, 6, 2));
  thx_tensor *repeated = OWN(thx_tensor_as_strided(base, 1, LIST(3), LIST(0), 5));
  CHECK_REFUSED(thx_tensor_copy(middle, head, NULL), "some elements of the input");
  CHECK_REFUSED(thx_tensor_copy(repeated, head, NULL), "more than one element");
  CHECK_OK(thx_tensor_copy(repeated, repeated, NULL));
  CHECK(holds(base, LIST(0, 1, 2, 3, 4, 5)));
  CHECK(thx_tensor_copy(even, middle, NULL) == THX_OK && holds(base, LIST(1, 1, 2, 3, 3, 5)));
  CHECK(thx_tensor_copy_flat(middle, head) == THX_OK && holds(base, LIST(1, 1, 1, 2, 3, 5)));
  CHECK(thx_tensor_copy_flat(repeated, middle) == THX_OK && holds(base, LIST(1, 1, 1, 2, 3, 2)));
  CHECK(thx_tensor_fill(repeated, THX_DTYPE_Double, &(double){7.9}, NULL) == THX_OK);
  CHECK(holds(base, LIST(1, 1, 1, 2, 3, 7)));
}

TEST(a_flat_copy_pairs_elements_in_row_major_order) {
  thx_tensor *to_base = OWN(counting(6)), *from_base = OWN(counting(6)),
             *shorter = OWN(counting(5));
  thx_tensor *to = OWN(thx_tensor_as_strided(to_base, 2, LIST(2, 3), LIST(1, 2), 0));
  thx_tensor *from = OWN(thx_tensor_as_strided(from_base, 2, LIST(3, 2), LIST(1, 3), 0));
  CHECK(thx_tensor_copy_flat(to, from) == THX_OK && holds(to_base, LIST(0, 4, 3, 2, 1, 5)));
  CHECK(thx_tensor_copy_flat(to_base, from) == THX_OK && holds(to_base, LIST(0, 3, 1, 4, 2, 5)));
  CHECK(thx_tensor_copy_flat(to, from_base) == THX_OK && holds(to_base, LIST(0, 3, 1, 4, 2, 5)));
  CHECK_REFUSED(thx_tensor_copy_flat(to, shorter), "inconsistent tensor size");
}

TEST(bad_arguments_change_nothing) {
  thx_tensor *to = OWN(counting(2)), *other = OWN(counting(3));
  thx_tensor *meta =
      OWN(thx_tensor_clone(to, THX_DTYPE_Float, THX_DEVICE_META, THX_FORMAT_NONE, NULL));
  CHECK_REFUSED(thx_tensor_copy(to, NULL, NULL), "NULL");
  CHECK_REFUSED(thx_tensor_copy(NULL, to, NULL), "NULL");
  CHECK_REFUSED(thx_tensor_copy(to, other, NULL), "must match the size");
  CHECK_REFUSED(thx_tensor_copy(meta, other, NULL), "must match the size");
  CHECK(thx_tensor_copy(to, meta, NULL) == THX_ERROR_UNSUPPORTED);
  CHECK(thx_tensor_copy_flat(to, meta) == THX_ERROR_UNSUPPORTED);
  CHECK_REFUSED(thx_tensor_fill(to, THX_DTYPE_COUNT, &(int){0}, NULL), "dtype");
  CHECK_REFUSED(thx_tensor_fill(to, THX_DTYPE_Int, NULL, NULL), "NULL");
  CHECK_REFUSED(thx_tensor_fill(NULL, THX_DTYPE_Int, &(int){0}, NULL), "NULL");
  CHECK(!thx_tensor_clone(meta, THX_DTYPE_Int, THX_DEVICE_CPU, THX_FORMAT_NONE, NULL));
  CHECK(!thx_tensor_clone(NULL, THX_DTYPE_Int, THX_DEVICE_CPU, THX_FORMAT_NONE, NULL));
  CHECK(!thx_tensor_reshape(NULL, 1, LIST(2), NULL) && !thx_tensor_reshape(to, 1, NULL, NULL));
  CHECK(!thx_tensor_reshape(to, 1, LIST(3), NULL));
  CHECK(holds(to, LIST(0, 1)));
  CHECK_OK(thx_storage_resize(to->storage, 1024)); /* no pin was left behind */
}

TEST(reshape_copies_only_when_it_must) {
  thx_tensor *base = OWN(counting(6)), *view = OWN(thx_tensor_reshape(base, 2, LIST(2, -1), NULL));
  thx_tensor *transposed = OWN(thx_tensor_transpose(view, 0, 1));
  thx_tensor *copy = OWN(thx_tensor_reshape(transposed, 1, LIST(-1), NULL));
  CHECK(view->storage == base->storage && copy->storage != base->storage);
  CHECK(thx_tensor_rank(copy) == 1 && holds(copy, LIST(0, 3, 1, 4, 2, 5)));
}

TEST(memory_that_is_read_only_or_gone_is_refused) {
  static int constant[2] = {7, 8};
  thx_storage *storage = OWN_STORAGE(thx_storage_wrap(
      THX_DTYPE_Int, THX_DEVICE_CPU, constant, sizeof constant, NULL, NULL, THX_WRAP_READ_ONLY));
  thx_tensor *read_only = OWN(thx_tensor_on_storage(THX_DTYPE_Int, storage, 0, 1, LIST(2), NULL));
  thx_tensor *good = OWN(counting(2)), *shrunk = OWN(counting(2));
  CHECK_OK(thx_storage_resize(shrunk->storage, 7));
  CHECK_REFUSED(thx_tensor_copy(read_only, good, NULL), "read-only");
  CHECK_REFUSED(thx_tensor_fill(read_only, THX_DTYPE_Int, &(int){0}, NULL), "read-only");
  CHECK_REFUSED(thx_tensor_copy(good, shrunk, NULL), "storage");
  CHECK_REFUSED(thx_tensor_copy(shrunk, good, NULL), "storage");
  CHECK_REFUSED(thx_tensor_fill(shrunk, THX_DTYPE_Int, &(int){0}, NULL), "storage");
  CHECK(thx_tensor_copy(good, read_only, NULL) == THX_OK && holds(good, LIST(7, 8)));
}

TEST(running_out_of_memory_changes_nothing) {
  thx_tensor *base = OWN(counting(4)), *square = OWN(thx_tensor_view(base, 2, LIST(2, 2)));
  thx_tensor *transposed = OWN(thx_tensor_transpose(square, 0, 1)), *result = NULL;
  thx_tensor *head = OWN(thx_tensor_narrow(base, 0, 0, 2)),
             *odd = OWN(thx_tensor_slice(base, 0, 1, 4, 2));
  CHECK_SURVIVES_NO_MEMORY(result = thx_tensor_reshape(transposed, 1, LIST(4), NULL));
  CHECK(holds(OWN(result), LIST(0, 2, 1, 3)));
  CHECK_SURVIVES_NO_MEMORY(thx_tensor_copy_flat(square, transposed));
  CHECK(holds(base, LIST(0, 2, 1, 3)));
  CHECK_SURVIVES_NO_MEMORY(thx_tensor_copy(odd, head, NULL));
  CHECK(holds(base, LIST(0, 0, 1, 2)));
}

static thx_status device_allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  (void)context, (void)device;
  return (*data = calloc(1, (size_t)nbytes)) ? THX_OK : THX_ERROR_MEMORY;
}

static void device_release(void *context, thx_device device, void *data) {
  (void)context, (void)device;
  free(data);
}

static thx_status device_transfer(void *transfers, thx_device to_device, void *to,
                                  thx_device from_device, const void *from, int64_t nbytes) {
  (void)to_device, (void)from_device;
  ++*(int *)transfers;
  memcpy(to, from, (size_t)nbytes);
  return THX_OK;
}

TEST(a_contiguous_device_copy_is_one_transfer) {
  static int transfers;
  CHECK_OK(thx_backend_register(&(thx_backend){.struct_size = sizeof(thx_backend),
                                               .context = &transfers,
                                               .device_count = 1,
                                               .allocate = device_allocate,
                                               .release = device_release,
                                               .transfer = device_transfer}));
  thx_tensor *host = OWN(counting(4));
  thx_tensor *first = OWN(thx_tensor_clone(host, THX_DTYPE_Int, 0, THX_FORMAT_NONE, NULL));
  thx_tensor *second = OWN(thx_tensor_clone(first, THX_DTYPE_Int, 0, THX_FORMAT_NONE, NULL));
  CHECK_EQUAL(transfers, 2);
  CHECK_OK(
      thx_tensor_fill(OWN(thx_tensor_slice(second, 0, 0, 4, 2)), THX_DTYPE_Int, &(int){9}, NULL));
  thx_tensor *wide = OWN(thx_tensor_clone(second, THX_DTYPE_Double, 0, THX_FORMAT_NONE, NULL));
  CHECK(thx_tensor_copy(host, wide, NULL) == THX_OK && holds(host, LIST(9, 1, 9, 3)));
  CHECK_OK(thx_backend_register(NULL));
}

static void check_batched_transpose(int64_t batch, int64_t rows, int64_t columns) {
  thx_tensor *base = counting(batch * rows * columns);
  thx_tensor *from =
      thx_tensor_as_strided(base, 3, LIST(batch, rows, columns), LIST(rows * columns, 1, rows), 0);
  thx_tensor *to =
      thx_tensor_clone(from, THX_DTYPE_Int, THX_DEVICE_CPU, THX_FORMAT_CONTIGUOUS, NULL);
  const int *value = to->storage->data;
  int64_t wrong = 0;
  for (int64_t start = 0; start < batch * rows * columns; start += rows * columns) {
    for (int64_t row = 0; row < rows; row++) {
      for (int64_t column = 0; column < columns; column++)
        wrong += *value++ != start + column * rows + row;
    }
  }
  CHECK(wrong == 0);
  thx_tensor_free(base), thx_tensor_free(from), thx_tensor_free(to);
}

TEST(threads_split_planes_anywhere) {
  for (int threads = 1; threads <= 3; threads += 2) {
    CHECK_OK(thx_threads_set(threads));
    check_batched_transpose(1, 1, 200003);
    check_batched_transpose(5, 301, 131);
    check_batched_transpose(5, 3, 20011);
    check_batched_transpose(20011, 3, 5);
  }
  check_batched_transpose(3, 1201, 1200); /* large enough to stream */
}

static thx_tensor *watched;
static int releases, acquisitions;

/* Does what another thread of the host might do while the lock is free. */
static void *release_and_interfere(void) {
  releases++;
  CHECK(thx_storage_resize(watched->storage, 1 << 24) == THX_ERROR_PINNED);
  thx_tensor *other = counting(1);
  CHECK_OK(thx_tensor_set(watched, other));
  thx_tensor_free(other);
  return &releases;
}

static void acquire(void *released) { acquisitions += released == &releases; }

TEST(only_long_work_drops_the_lock_and_it_holds_the_memory) {
  const thx_host_lock lock = {release_and_interfere, acquire};
  for (int is_long = 0; is_long < 2; is_long++) {
    int64_t count = is_long ? 1 << 18 : 100;
    watched = counting(count);
    thx_tensor *copy =
        thx_tensor_clone(watched, THX_DTYPE_Int, THX_DEVICE_CPU, THX_FORMAT_NONE, &lock);
    CHECK(releases == is_long && acquisitions == is_long);
    CHECK(((int *)copy->storage->data)[count - 1] == count - 1);
    thx_tensor_free(copy), thx_tensor_free(watched);
  }
}
