/* Files and pipes, through the C library's streams. */
#include "legacy/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "TH/THDiskFile.h"

typedef struct {
  THFile file;
  FILE *stream;
  bool is_pipe;
  bool has_reader; /* a process, which may end: through a pipe, a named one or a socket */
  char name[];
} disk_file;

#define DISK(self) ((disk_file *)(self))
#define STREAM (DISK(self)->stream)

static thx_status check_system(THFile *self, bool succeeded, const char *failure) {
  if (succeeded) return THX_OK;
  return thx_file_fail("%s <%s>: %s", failure, DISK(self)->name, strerror(errno));
}

/* A write to a reader that has ended must fail, and not kill the process. So SIGPIPE is held back
 * from this thread while the stream may write, and then discarded. */
typedef struct {
  bool is_held;
  sigset_t signal, mask_before;
} held_signal;

static void hold_signal(THFile *self, held_signal *held) {
  if (!(held->is_held = DISK(self)->has_reader)) return;
  sigemptyset(&held->signal);
  sigaddset(&held->signal, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &held->signal, &held->mask_before);
}

static void release_signal(const held_signal *held) {
  if (!held->is_held || sigismember(&held->mask_before, SIGPIPE)) return;
  int cause = errno;
  sigtimedwait(&held->signal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_UNBLOCK, &held->signal, NULL);
  errno = cause;
}

#define WRITING(call)                 \
  __extension__({                     \
    held_signal held;                 \
    hold_signal(self, &held);         \
    __typeof__(call) result = (call); \
    release_signal(&held);            \
    result;                           \
  })

static size_t read_bytes(THFile *self, void *data, size_t nbytes) {
  return fread(data, 1, nbytes, STREAM);
}

static int get(THFile *self) { return getc_unlocked(STREAM); }
static void unget(THFile *self, int byte) { ungetc(byte, STREAM); }

static thx_status write_bytes(THFile *self, const void *data, size_t nbytes, size_t *written) {
  size_t count = WRITING(fwrite(data, 1, nbytes, STREAM));
  *written += count;
  return check_system(self, count == nbytes, "write error in");
}

static thx_status seek(THFile *self, int64_t position) {
  int failure =
      WRITING(position < 0 ? fseeko(STREAM, 0, SEEK_END) : fseeko(STREAM, position, SEEK_SET));
  return check_system(self, !failure, "unable to seek in");
}

static thx_status tell(THFile *self, size_t *position) {
  off_t offset = ftello(STREAM);
  if (offset >= 0) *position = (size_t)offset;
  return check_system(self, offset >= 0, "unable to obtain the position in");
}

static thx_status flush(THFile *self) {
  return check_system(self, !self->is_writable || WRITING(fflush(STREAM)) == 0, "write error in");
}

/* As in Torch7, a command's exit status is ignored. */
static thx_status close_stream(THFile *self) {
  if (!DISK(self)->is_pipe)
    return check_system(self, WRITING(fclose(STREAM)) == 0, "write error in");
  thx_status status = flush(self);
  WRITING(pclose(STREAM));
  return status;
}

static const thx_medium streams = {read_bytes, get,  unget, write_bytes, NULL,
                                   seek,       tell, flush, close_stream};

static FILE *open_stream(const disk_file *self) {
  const THFile *file = &self->file;
  if (self->is_pipe) return popen(self->name, file->is_readable ? "re" : "we");
  if (!file->is_readable || !file->is_writable) {
    return fopen(self->name, file->is_readable ? "re" : "we");
  }
  /* No mode of fopen both makes a missing file and leaves an existing one whole. */
  int descriptor = open(self->name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r+");
  if (descriptor >= 0 && !stream) close(descriptor);
  return stream;
}

static thx_status open_file(const char *name, const char *mode, bool is_pipe, bool is_quiet,
                            THFile **result) {
  THFile file;
  THX_TRY(thx_require(name, is_pipe ? "command" : "file name"));
  THX_TRY(thx_file_init(&file, &streams, mode));
  if (is_pipe && file.is_readable && file.is_writable) {
    return thx_refuse_argument(2, "file mode should be 'r' or 'w' for a pipe");
  }
  size_t nbytes = sizeof(disk_file) + strlen(name) + 1;
  disk_file *self = malloc(nbytes);
  if (!self) return thx_fail_allocation(nbytes);
  self->file = file;
  self->file.is_quiet = is_quiet;
  self->is_pipe = is_pipe;
  strcpy(self->name, name);
  self->stream = open_stream(self);
  struct stat kind;
  self->has_reader = self->stream && file.is_writable && !fstat(fileno(self->stream), &kind) &&
                     (S_ISFIFO(kind.st_mode) || S_ISSOCK(kind.st_mode));
  if (self->stream) return *result = &self->file, THX_OK;
  const char *cause = strerror(errno);
  free(self);
  return is_quiet ? THX_OK : thx_refuse("cannot open <%s> in mode %s: %s", name, mode, cause);
}

THFile *THDiskFile_new(const char *name, const char *mode, int isQuiet) {
  THFile *file = NULL;
  THX_RAISE(open_file(name, mode, false, isQuiet, &file));
  return file;
}

THFile *THPipeFile_new(const char *command, const char *mode, int isQuiet) {
  THFile *file = NULL;
  THX_RAISE(open_file(command, mode, true, isQuiet, &file));
  return file;
}

static thx_status check_on_disk(const THFile *self) {
  THX_TRY(thx_require(self, "file"));
  return self->medium == &streams ? THX_OK : thx_refuse_argument(1, "this is a memory file");
}

const char *THDiskFile_name(THFile *self) {
  return THX_RAISE(check_on_disk(self)) ? DISK(self)->name : NULL;
}

void THDiskFile_noBuffer(THFile *self) {
  if (!THX_RAISE(check_on_disk(self)) || !THX_RAISE(thx_file_check_open(self))) return;
  THX_RAISE(check_system(self, WRITING(setvbuf(STREAM, NULL, _IONBF, 0)) == 0, "cannot unbuffer"));
}
