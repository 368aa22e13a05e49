/* The functions that work on any THFile. */
#include "legacy/file/file.h"

#include "core/heap.h"
#include "TH/THDiskFile.h"
#include "TH/THMemoryFile.h"

thx_status thx_file_init(THFile *self, const thx_medium *medium, const char *mode) {
  if (!mode || (strcmp(mode, "r") && strcmp(mode, "w") && strcmp(mode, "rw"))) {
    return thx_refuse_argument(2, "file mode should be 'r','w' or 'rw'");
  }
  *self = (THFile){.medium = medium,
                   .is_open = true,
                   .is_readable = strchr(mode, 'r'),
                   .is_writable = strchr(mode, 'w'),
                   .is_auto_spacing = true};
  return THX_OK;
}

thx_status thx_file_check_open(const THFile *self) {
  THX_TRY(thx_require(self, "file"));
  return self->is_open ? THX_OK : thx_refuse_argument(1, "attempt to use a closed file");
}

static void report(THFile *self, thx_status status, const char *function, int line) {
  if (status == THX_FILE_FAILED) self->has_error = true;
  if (status != THX_FILE_FAILED || !self->is_quiet) {
    thx_raise_status(status, function, __FILE__, line);
  }
}
#define REPORT(status) report(self, status, __func__, __LINE__)
#define IS_GIVEN() THX_RAISE(thx_require(self, "file"))
#define IS_OPEN() THX_RAISE(thx_file_check_open(self))

/* ---- Settings ---- */

#define GETTER(name, field) \
  int THFile_##name(THFile *self) { return IS_GIVEN() && self->field; }
#define SETTER(name, field, value)       \
  void THFile_##name(THFile *self) {     \
    if (IS_GIVEN()) self->field = value; \
  }

// clang-format off
GETTER(isOpened, is_open) GETTER(isReadable, is_readable) GETTER(isWritable, is_writable)
GETTER(isBinary, is_binary) SETTER(binary, is_binary, true) SETTER(ascii, is_binary, false)
GETTER(isQuiet, is_quiet) SETTER(quiet, is_quiet, true) SETTER(pedantic, is_quiet, false)
GETTER(hasError, has_error) SETTER(clearError, has_error, false)
GETTER(isAutoSpacing, is_auto_spacing)
SETTER(autoSpacing, is_auto_spacing, true) SETTER(noAutoSpacing, is_auto_spacing, false)

int THDiskFile_isLittleEndianCPU(void) { return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__; }
// clang-format on
int THDiskFile_isBigEndianCPU(void) { return !THDiskFile_isLittleEndianCPU(); }

void THDiskFile_nativeEndianEncoding(THFile *self) {
  if (IS_OPEN()) self->swaps_bytes = false;
}

void THDiskFile_littleEndianEncoding(THFile *self) {
  if (IS_OPEN()) self->swaps_bytes = THDiskFile_isBigEndianCPU();
}

void THDiskFile_bigEndianEncoding(THFile *self) {
  if (IS_OPEN()) self->swaps_bytes = THDiskFile_isLittleEndianCPU();
}

static thx_status set_long_size(THFile *self, int size) {
  THX_TRY(thx_file_check_open(self));
  if (size != 0 && size != 4 && size != 8) {
    return thx_refuse_argument(1, "Invalid long size specified: %d is not 0, 4 or 8", size);
  }
  self->has_short_longs = size == 4;
  return THX_OK;
}

void THDiskFile_longSize(THFile *self, int size) { THX_RAISE(set_long_size(self, size)); }
void THMemoryFile_longSize(THFile *self, int size) { THX_RAISE(set_long_size(self, size)); }

/* ---- Numbers ---- */

typedef enum { READ, WRITE } direction;

static thx_status check_transfer(const THFile *self, direction way, const void *data,
                                 size_t count) {
  THX_TRY(thx_file_check_open(self));
  if (way == READ && !self->is_readable) {
    return thx_refuse_argument(1, "attempt to read in a write-only file");
  }
  if (way == WRITE && !self->is_writable) {
    return thx_refuse_argument(1, "attempt to write in a read-only file");
  }
  if (count > PTRDIFF_MAX / 32) return thx_refuse("invalid number of elements %td", count);
  return count > 0 ? thx_require(data, "array") : THX_OK;
}

static thx_status transfer(THFile *self, direction way, thx_dtype dtype, void *data, size_t count,
                           size_t *done) {
  THX_TRY(check_transfer(self, way, data, count));
  if (count == 0) return THX_OK;
  return way == READ ? thx_file_read(self, dtype, data, count, done)
                     : thx_file_write(self, dtype, data, count, done);
}

static thx_status transfer_storage(THFile *self, direction way, thx_dtype dtype,
                                   thx_storage *storage, size_t *done) {
  THX_TRY(thx_require(storage, "storage"));
  if (storage->device != THX_DEVICE_CPU || storage->dtype != dtype) {
    return thx_refuse("expected a %s storage on the cpu, but got a %s storage on %s",
                      thx_dtype_name(dtype), thx_dtype_name(storage->dtype),
                      thx_device_text(storage->device).text);
  }
  if (way == READ && storage->read_only) return thx_refuse("the storage is read-only");
  THX_TRY(thx_storage_pin(storage));
  thx_status status = transfer(self, way, dtype, storage->data, (size_t)storage->size, done);
  thx_storage_unpin(storage);
  return status;
}

/* The body of a function that returns how many elements `call` moved. */
#define RETURN_COUNT(call, ...)           \
  size_t done = 0;                        \
  REPORT(call(self, __VA_ARGS__, &done)); \
  return done

#define DEFINE_FUNCTIONS(Name, Element)                                            \
  Element THFile_read##Name##Scalar(THFile *self) {                                \
    Element value = {0};                                                           \
    size_t done = 0;                                                               \
    REPORT(transfer(self, READ, THX_DTYPE_##Name, &value, 1, &done));              \
    return done ? value : (Element){0};                                            \
  }                                                                                \
  void THFile_write##Name##Scalar(THFile *self, Element value) {                   \
    REPORT(transfer(self, WRITE, THX_DTYPE_##Name, &value, 1, &(size_t){0}));      \
  }                                                                                \
  size_t THFile_read##Name(THFile *self, TH##Name##Storage *storage) {             \
    RETURN_COUNT(transfer_storage, READ, THX_DTYPE_##Name, THX_STORAGE(storage));  \
  }                                                                                \
  size_t THFile_write##Name(THFile *self, TH##Name##Storage *storage) {            \
    RETURN_COUNT(transfer_storage, WRITE, THX_DTYPE_##Name, THX_STORAGE(storage)); \
  }                                                                                \
  size_t THFile_read##Name##Raw(THFile *self, Element *data, size_t n) {           \
    RETURN_COUNT(transfer, READ, THX_DTYPE_##Name, data, n);                       \
  }                                                                                \
  size_t THFile_write##Name##Raw(THFile *self, Element *data, size_t n) {          \
    RETURN_COUNT(transfer, WRITE, THX_DTYPE_##Name, data, n);                      \
  }
THX_FILE_TYPES(DEFINE_FUNCTIONS)

/* ---- Strings ---- */

/* Reads up to `room` bytes of a line, and says whether it met the newline. */
static bool read_line(THFile *self, char *to, size_t room, size_t *length) {
  for (int byte; *length < room && (byte = self->medium->get(self)) != EOF; ++*length) {
    if (byte == '\n') return true;
    to[*length] = (char)byte;
  }
  return false;
}

static thx_status read_string(THFile *self, const char *format, char **result, size_t *done) {
  if (result) *result = NULL;
  THX_TRY(check_transfer(self, READ, result, 1));
  if (!format || (strncmp(format, "*a", 2) && strncmp(format, "*l", 2))) {
    return thx_refuse_argument(2, "format must be '*a' or '*l'");
  }
  char *text = NULL;
  size_t length = 0, room = 0;
  bool has_newline = false;
  while (length == room && !has_newline) {
    room = 2 * room + 256;
    char *grown = thx_heap_reallocate(text, (int64_t)room);
    if (!grown) {
      while (length > 0) self->medium->unget(self, (unsigned char)text[--length]);
      thx_heap_free(text);
      return thx_fail_allocation(room);
    }
    text = grown;
    if (format[1] == 'l') has_newline = read_line(self, text, room, &length);
    if (format[1] == 'a') length += self->medium->read(self, text + length, room - length);
  }
  if (length == 0 && !has_newline) {
    thx_heap_free(text);
    return thx_file_fail("read error: read 0 blocks instead of 1");
  }
  text[length] = 0;
  *result = text, *done = length;
  return THX_OK;
}

static thx_status write_string(THFile *self, const char *text, size_t length, size_t *done) {
  THX_TRY(check_transfer(self, WRITE, text, length));
  return length == 0 ? THX_OK : self->medium->write(self, text, length, done);
}

size_t THFile_readStringRaw(THFile *self, const char *format, char **text) {
  RETURN_COUNT(read_string, format, text);
}

size_t THFile_writeStringRaw(THFile *self, const char *text, size_t n) {
  RETURN_COUNT(write_string, text, n);
}

/* ---- The position, and the end ---- */

size_t THFile_position(THFile *self) {
  size_t position = 0;
  if (IS_OPEN()) REPORT(self->medium->tell(self, &position));
  return position;
}

void THFile_seek(THFile *self, size_t position) {
  if (!IS_OPEN()) return;
  REPORT(position > INT64_MAX ? thx_refuse_argument(2, "invalid position %td", position)
                              : self->medium->seek(self, (int64_t)position));
}

void THFile_seekEnd(THFile *self) {
  if (IS_OPEN()) REPORT(self->medium->seek(self, -1));
}

void THFile_synchronize(THFile *self) {
  if (IS_OPEN()) REPORT(self->medium->flush(self));
}

void THFile_close(THFile *self) {
  if (!IS_OPEN()) return;
  self->is_open = false;
  REPORT(self->medium->close(self));
}

void THFile_free(THFile *self) {
  thx_status status = self && self->is_open ? self->medium->close(self) : THX_OK;
  /* Code that cleans up after a failed write has heard of it. */
  bool is_news = status != THX_OK && !self->is_quiet && !self->has_error;
  free(self);
  if (is_news) THX_RAISE(status);
}
