/* Typed storages, callers' allocators, and mapped files. */
#include "check.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

TEST(elements) {
  THIntStorage *s = OWN_STORAGE(THIntStorage_newWithSize4(1, 2, 3, 4));
  THDoubleStorage *other = OWN_STORAGE(THDoubleStorage_newWithSize3(0, 0, 0));
  THIntStorage_set(s, 0, 9);
  CHECK_REFUSED(THIntStorage_get(s, 4), "out of bounds");
  CHECK_REFUSED(THIntStorage_set(s, -1, 0), "out of bounds");
  CHECK_REFUSED(THDoubleStorage_copyInt(other, s), "size mismatch");
  CHECK_REFUSED(THIntStorage_fill((THIntStorage *)other, 1), "expected a Int storage");
  THIntStorage_resize(s, 3);
  THDoubleStorage_copyInt(other, s);
  CHECK(THDoubleStorage_get(other, 0) == 9 && THDoubleStorage_data(other)[2] == 3);
  THIntStorage_rawCopy(s, (int[]){5, 6, 7});
  CHECK(TH_STORAGE_GET(s, 2) == 7 && THIntStorage_size(s) == 3);
  THIntStorage_resize(s, 0);
  THIntStorage_fill(s, 1);
  CHECK(!s->data);
}

TEST(swap_leaves_the_counts) {
  THIntStorage *a = OWN_STORAGE(THIntStorage_newWithSize1(1));
  THIntStorage *b = WATCH_STORAGE(OWN_STORAGE(THIntStorage_newWithSize2(2, 3)));
  THIntStorage_swap(a, a);
  CHECK_OK(thx_storage_pin(THX_STORAGE(b)));
  CHECK_REFUSED(THIntStorage_swap(a, b), "exported");
  thx_storage_unpin(THX_STORAGE(b));
  THIntStorage_swap(a, b);
  THIntStorage_resize(b, 2);
  CHECK(a->size == 2 && a->data[1] == 3 && a->refcount == 1 && b->data[0] == 1 && b->refcount == 2);
}

TEST(adopted_and_lent_memory) {
  int *heap = THAlloc(2 * sizeof(int)), stack[] = {4, 5};
  heap[1] = 8;
  THIntStorage *owner = OWN_STORAGE(THIntStorage_newWithData(heap, 2));
  THIntStorage_resize(owner, 100);
  CHECK_EQUAL(owner->data[1], 8);
  THIntStorage *borrower = THIntStorage_newWithData(stack, 2);
  THIntStorage_clearFlag(borrower, TH_STORAGE_FREEMEM);
  THIntStorage_resize(borrower, 50); /* must not hand the stack to realloc */
  int *kept = borrower->data;
  THIntStorage_free(borrower);
  CHECK_EQUAL(kept[1], 5);
  THFree(kept);
  CHECK_REFUSED(THIntStorage_newWithData(NULL, 2), "data pointer is NULL");
}

TEST(old_code_may_replace_the_data) {
  THIntStorage *s = OWN_STORAGE(THIntStorage_newWithSize(100));
  THIntStorage_resize(s, 101);
  int *other = THAlloc(sizeof(int));
  THFree(s->data);
  s->data = other, s->size = 1;
  THIntStorage_resize(s, 120); /* within the capacity of the block that is gone */
  THIntStorage_fill(s, 3);
  CHECK_EQUAL(s->data[119], 3);
}

TEST(old_code_may_shrink_the_block_in_place) {
  THIntTensor *t = OWN(THIntTensor_newWithSize1d(1000));
  THIntStorage *s = t->storage;
  THIntTensor_resize1d(t, 2);
  /* What realloc does when it keeps the address. The harness's never does. */
  s->data = THX_STORAGE(s)->block = THRealloc(s->data, 2 * sizeof(int));
  s->size = 2;
  THIntTensor_resize1d(t, 900);
  CHECK(malloc_usable_size(s->data) >= 900 * sizeof(int));
}

TEST(a_resize_counts_in_the_type_of_its_function) {
  thx_storage *bytes = OWN_STORAGE(thx_storage_new(THX_DTYPE_Byte, THX_DEVICE_CPU, 8));
  THDoubleStorage_resize((THDoubleStorage *)bytes, 3);
  CHECK_EQUAL(thx_storage_nbytes(bytes), 24);
  CHECK_REFUSED(
      THLongStorage_inferSize2((THLongStorage *)bytes, (long[]){3}, 1, (long[]){3}, 1, NULL, 0),
      "a Long storage on the cpu");
}

TEST(a_view_storage_holds_its_parent) {
  THIntStorage *parent = THIntStorage_newWithSize2(1, 2);
  THIntStorage *view = THIntStorage_newWithData(parent->data + 1, 1);
  view->flag = TH_STORAGE_REFCOUNTED | TH_STORAGE_VIEW;
  view->view = WATCH_STORAGE(parent);
  THIntStorage_free(view);
  CHECK_EQUAL(parent->refcount, 1);
}

/* ---- A caller's allocator ---- */

typedef struct {
  long live, asked;
  enum { WORKS, GIVES_NULL, RAISES, EXPLAINS } mood;
} ledger;

static void *counted_malloc(void *context, ptrdiff_t nbytes) {
  ledger *books = context;
  books->asked = nbytes;
  if (books->mood == RAISES) THError("the pool is closed");
  if (books->mood == EXPLAINS) (void)thx_error_set(THX_ERROR_MEMORY, "over quota");
  if (books->mood != WORKS) return NULL;
  books->live++;
  return malloc((size_t)nbytes + 1);
}

static void *counted_realloc(void *context, void *data, ptrdiff_t nbytes) {
  ledger *books = context;
  if (books->mood != WORKS) return counted_malloc(context, nbytes);
  books->asked = nbytes;
  return realloc(data, (size_t)nbytes + 1);
}

static void counted_free(void *context, void *data) {
  ((ledger *)context)->live--;
  free(data);
}

TEST(a_callers_allocator) {
  THAllocator allocators[] = {{counted_malloc, counted_realloc, counted_free},
                              {counted_malloc, NULL, counted_free}};
  const char *causes[] = {"", "not enough memory", "the pool is closed", "over quota"};
  for (THAllocator *allocator = allocators; allocator < allocators + 2; allocator++) {
    ledger books = {0};
    THIntStorage *s = OWN_STORAGE(THIntStorage_newWithAllocator(10, allocator, &books));
    THIntStorage_fill(s, 6);
    for (books.mood = EXPLAINS; books.mood != WORKS; books.mood--) {
      CHECK_REFUSED(THIntStorage_resize(s, 11), causes[books.mood]);
      CHECK_REFUSED(THIntStorage_newWithAllocator(1, allocator, &books), causes[books.mood]);
    }
    THIntStorage_resize(s, 11);
    CHECK(books.asked == 44 && books.live == 1 && s->data[9] == 6);
    THIntStorage_resize(s, 2);
    CHECK(books.asked == 8 && s->data[1] == 6);
    check_unwatch();
    CHECK_EQUAL(books.live, 0);
  }
}

TEST(an_allocator_that_only_frees) {
  THAllocator allocator = {NULL, NULL, counted_free};
  ledger books = {.live = 1};
  THIntStorage *s = THIntStorage_newWithDataAndAllocator(malloc(8), 2, &allocator, &books);
  CHECK_REFUSED(THIntStorage_resize(s, 3), "not resizable");
  CHECK_REFUSED(THIntStorage_newWithAllocator(1, &allocator, &books), "no malloc");
  THIntStorage_free(s);
  CHECK_EQUAL(books.live, 0);
}

/* ---- Mappings ---- */

static thx_text scratch_name(const char *folder) {
  thx_text name;
  sprintf(name.text, "%s/th_compat_test_%d", folder, (int)getpid());
  return name;
}

TEST(mapped_files) {
  thx_text name = scratch_name(P_tmpdir);
  const char *path = name.text;
  int shared = TH_ALLOCATOR_MAPPED_SHARED, exclusive = shared | TH_ALLOCATOR_MAPPED_EXCLUSIVE;
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 0, 0), "No such file");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 2, shared | TH_ALLOCATOR_MAPPED_NOCREATE),
                "unable to open");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 0, shared), "it is empty");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 1L << 55, shared), "unable to map");
  CHECK(access(path, F_OK) != 0);
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 0, exclusive), "it is empty");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 1L << 55, exclusive), "unable to map");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 2, TH_ALLOCATOR_MAPPED_EXCLUSIVE), "flags");
  THIntStorage *writer;
  CHECK_SURVIVES_NO_MEMORY(writer = THIntStorage_newWithMapping(path, 3, exclusive));
  THIntStorage_fill(OWN_STORAGE(writer), 7);
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 3, exclusive), "File exists");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 4, 0), "smaller than the required mapping size");
  CHECK_REFUSED(THIntStorage_newWithMapping(path, 1L << 55, shared), "unable to map");
  CHECK_REFUSED(THIntStorage_resize(writer, 9), "not resizable");
  THIntStorage_setFlag(writer, TH_STORAGE_RESIZABLE);
  CHECK_REFUSED(THIntStorage_resize(writer, 9), "cannot realloc mapped data");
  THIntStorage *private =
      OWN_STORAGE(THIntStorage_newWithMapping(path, 0, TH_ALLOCATOR_MAPPED_UNLINK));
  THIntStorage_set(private, 0, 1);
  CHECK(private->size == 3 && private->data[2] == 7 && writer->data[0] == 7);
  CHECK(access(path, F_OK) != 0);
}

TEST(a_mapping_from_a_descriptor) {
  int fd = memfd_create("mapped", 0),
      flags = TH_ALLOCATOR_MAPPED_FROMFD | TH_ALLOCATOR_MAPPED_KEEPFD;
  THMapAllocatorContext *context =
      THMapAllocatorContext_newWithFd(NULL, fd, flags | TH_ALLOCATOR_MAPPED_SHARED);
  THByteStorage *s = THByteStorage_newWithAllocator(5, &THMapAllocator, context);
  THByteStorage_fill(s, 'x');
  char read_back[6] = "";
  CHECK(pread(fd, read_back, 6, 0) == 5 && !strcmp(read_back, "xxxxx"));
  CHECK(THMapAllocatorContext_fd(context) == fd && THMapAllocatorContext_size(context) == 5);
  CHECK_REFUSED(THByteStorage_newWithAllocator(5, &THMapAllocator, context), "mapped data");
  THByteStorage_free(s);
  CHECK(fcntl(fd, F_GETFD) < 0);
  context = THMapAllocatorContext_newWithFd("closed", fd, flags);
  CHECK_TEXT(THMapAllocatorContext_filename(context), "closed");
  CHECK_REFUSED(THByteStorage_newWithAllocator(5, &THMapAllocator, context), "unable to stat");
  CHECK_REFUSED(THByteStorage_newWithAllocator(5, &THRefcountedMapAllocator, context), "SHAREDMEM");
  THMapAllocatorContext_free(context);
}

TEST(counted_shared_memory_goes_with_its_last_user) {
  thx_text name = scratch_name("");
  THIntStorage *users[2];
  for (int i = 0; i < 2; i++) {
    int flags = TH_ALLOCATOR_MAPPED_SHAREDMEM |
                (i ? TH_ALLOCATOR_MAPPED_NOCREATE : TH_ALLOCATOR_MAPPED_EXCLUSIVE);
    users[i] = THIntStorage_newWithAllocator(4, &THRefcountedMapAllocator,
                                             THMapAllocatorContext_new(name.text, flags));
  }
  THIntStorage_fill(users[0], 3);
  THIntStorage_free(users[0]);
  THRefcountedMapAllocator_incref(users[1]->allocatorContext, users[1]->data);
  CHECK(!THRefcountedMapAllocator_decref(users[1]->allocatorContext, users[1]->data));
  int fd = shm_open(name.text, O_RDONLY, 0);
  CHECK(users[1]->data[3] == 3 && fd >= 0 && !close(fd));
  THIntStorage_free(users[1]);
  CHECK(shm_open(name.text, O_RDONLY, 0) < 0);
}
