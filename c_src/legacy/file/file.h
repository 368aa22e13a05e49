/* What a THFile is made of: its settings, and a medium that moves bytes. */
#ifndef THX_LEGACY_FILE_FILE_H
#define THX_LEGACY_FILE_FILE_H

#include "legacy/raise.h"

#include "TH/THFile.h"

/* A status for what a quiet file keeps to itself: a failure of the data or of the system. */
enum { THX_FILE_FAILED = 100 };
#define thx_file_fail(...) (thx_error_format(THX_ERROR_INVALID, 0, __VA_ARGS__), THX_FILE_FAILED)

typedef struct {
  /* Returns how many bytes there were. */
  size_t (*read)(THFile *self, void *data, size_t nbytes);
  /* The next byte or EOF, and a way to put back the latest ones. */
  int (*get)(THFile *self);
  void (*unget)(THFile *self, int byte);
  /* Adds the number of bytes that it wrote to `*written`. */
  thx_status (*write)(THFile *self, const void *data, size_t nbytes, size_t *written);
  /* Comes before writing `data` in several pieces of `most` bytes in all. It may be NULL. */
  thx_status (*reserve)(THFile *self, const void *data, size_t most);
  /* A negative position is the end. */
  thx_status (*seek)(THFile *self, int64_t position);
  thx_status (*tell)(THFile *self, size_t *position);
  thx_status (*flush)(THFile *self);
  /* The medium is closed even if this fails. */
  thx_status (*close)(THFile *self);
} thx_medium;

/* Each medium's struct begins with this, and is one block from malloc. */
struct THFile__ {
  const thx_medium *medium;
  bool is_open, is_readable, is_writable;
  bool is_binary, is_auto_spacing, is_quiet, has_error;
  bool swaps_bytes, has_short_longs;
};

/* Sets the fields of an open file, from a mode that it checks. */
THX_MUST_CHECK thx_status thx_file_init(THFile *self, const thx_medium *medium, const char *mode);
THX_MUST_CHECK thx_status thx_file_check_open(const THFile *self);

/* `*done` counts the elements that were moved, also after a failure. */
THX_MUST_CHECK thx_status thx_file_read(THFile *self, thx_dtype dtype, void *data, size_t count,
                                        size_t *done);
THX_MUST_CHECK thx_status thx_file_write(THFile *self, thx_dtype dtype, const void *data,
                                         size_t count, size_t *done);

#endif
