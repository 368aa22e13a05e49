/* Files in a storage. */
#include "legacy/file/file.h"

#include "TH/THMemoryFile.h"

typedef struct {
  THFile file;
  thx_storage *storage;
  size_t length, position;
} memory_file;

/* The program may have shrunk the storage since the last call. */
static memory_file *current(THFile *file) {
  memory_file *self = (memory_file *)file;
  size_t room = (size_t)thx_max(thx_storage_bytes(self->storage) - 1, 0);
  if (THX_UNLIKELY(self->length > room)) {
    self->length = room;
    self->position = THMin(self->position, room);
  }
  return self;
}

static char *bytes(const memory_file *self) { return self->storage->data; }

static size_t read_bytes(THFile *file, void *data, size_t nbytes) {
  memory_file *self = current(file);
  nbytes = THMin(nbytes, self->length - self->position);
  if (nbytes > 0) memmove(data, bytes(self) + self->position, nbytes);
  self->position += nbytes;
  return nbytes;
}

static int get(THFile *file) {
  memory_file *self = current(file);
  return self->position < self->length ? (unsigned char)bytes(self)[self->position++] : EOF;
}

static void unget(THFile *file, int byte) {
  (void)byte;
  ((memory_file *)file)->position--;
}

/* The storage runs ahead of the file, since not every allocator amortises its growth. */
static thx_status reserve(THFile *file, const void *data, size_t most) {
  memory_file *self = current(file);
  int64_t room = thx_storage_bytes(self->storage), needed = (int64_t)(self->position + most) + 1;
  if (needed <= room) return THX_OK;
  if ((uintptr_t)data - (uintptr_t)bytes(self) < (uintptr_t)room) {
    return thx_refuse("a memory file cannot grow while it is written from its own storage");
  }
  return thx_storage_resize(self->storage, thx_max(needed, room + room / 2));
}

static thx_status write_bytes(THFile *file, const void *data, size_t nbytes, size_t *written) {
  memory_file *self = (memory_file *)file;
  THX_TRY(reserve(file, data, nbytes));
  memmove(bytes(self) + self->position, data, nbytes);
  self->position += nbytes, *written += nbytes;
  if (self->position > self->length) bytes(self)[self->length = self->position] = 0;
  return THX_OK;
}

static thx_status seek(THFile *file, int64_t position) {
  memory_file *self = current(file);
  if (position > (int64_t)self->length) {
    return thx_file_fail("unable to seek at position %ld in %zu bytes", position, self->length);
  }
  self->position = position < 0 ? self->length : (size_t)position;
  return THX_OK;
}

static thx_status tell(THFile *file, size_t *position) {
  *position = current(file)->position;
  return THX_OK;
}

static thx_status flush(THFile *file) { return (void)file, THX_OK; }

static thx_status release(THFile *file) {
  thx_storage_free(((memory_file *)file)->storage);
  return THX_OK;
}

static const thx_medium storages = {read_bytes, get,  unget, write_bytes, reserve,
                                    seek,       tell, flush, release};

static thx_status check_storage(const thx_storage *storage, const THFile *file) {
  if (storage->device != THX_DEVICE_CPU || thx_element_size(storage->dtype) != 1) {
    return thx_refuse_argument(1, "expected a CharStorage on the cpu");
  }
  if (storage->size < 1 || ((const char *)storage->data)[storage->size - 1] != 0) {
    return thx_refuse_argument(1, "provided CharStorage must be terminated by 0");
  }
  if (file->is_writable && storage->read_only) return thx_refuse("the storage is read-only");
  return THX_OK;
}

static thx_status open_file(thx_storage *given, const char *mode, THFile **result) {
  THFile file;
  THX_TRY(thx_file_init(&file, &storages, mode));
  if (given) THX_TRY(check_storage(given, &file));
  memory_file *self = malloc(sizeof *self);
  if (!self) return thx_fail_allocation(sizeof *self);
  thx_storage *storage = given ? given : thx_storage_new(THX_DTYPE_Char, THX_DEVICE_CPU, 1);
  if (!storage) return free(self), thx_error_status();
  if (given) thx_storage_retain(given);
  if (!given) *(char *)storage->data = 0;
  *self = (memory_file){file, storage, (size_t)storage->size - 1, 0};
  *result = &self->file;
  return THX_OK;
}

THFile *THMemoryFile_newWithStorage(THCharStorage *storage, const char *mode) {
  THFile *file = NULL;
  THX_RAISE(open_file(THX_STORAGE(storage), mode, &file));
  return file;
}

THFile *THMemoryFile_new(const char *mode) { return THMemoryFile_newWithStorage(NULL, mode); }

static thx_status trim(THFile *file) {
  THX_TRY(thx_file_check_open(file));
  if (file->medium != &storages) return thx_refuse_argument(1, "this is not a memory file");
  memory_file *self = current(file);
  int64_t nbytes = (int64_t)self->length + 1;
  if (thx_storage_bytes(self->storage) == nbytes) return THX_OK;
  THX_TRY(thx_storage_resize(self->storage, nbytes));
  bytes(self)[self->length] = 0;
  return THX_OK;
}

THCharStorage *THMemoryFile_storage(THFile *self) {
  return THX_RAISE(trim(self)) ? (THCharStorage *)((memory_file *)self)->storage : NULL;
}
