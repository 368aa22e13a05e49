/* The current stream, and THCStream. */
#include "thc/current.h"

#include <pthread.h>

#include "THC/THCStream.h"

/* Entries last for good, so a borrowed THCStream never dangles. There are few of them. */
typedef struct entry {
  THCStream public;
  struct entry *next;
  const thx_backend *maker; /* NULL unless THCStream_new made it */
  int flags, priority;
} entry;

enum { NON_BLOCKING = 1 }; /* cudaStreamNonBlocking */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *entries;

static thx_status current_stream(thx_device device, cudaStream_t *stream) {
  int64_t answer = 0;
  THX_TRY(thx_backend_query(THX_QUERY_STREAM, device, &answer));
  *stream = (cudaStream_t)(intptr_t)answer;
  return THX_OK;
}

cudaStream_t THCState_getCurrentStreamOnDevice(THCState *state, int device) {
  cudaStream_t stream = NULL;
  THX_RAISE(current_stream(device, &stream));
  return stream;
}

cudaStream_t THCState_getCurrentStream(THCState *state) {
  thx_device device;
  if (!THX_RAISE(thx_cuda_current_device(&device))) return NULL;
  return THCState_getCurrentStreamOnDevice(state, device);
}

/* ---- Objects ---- */

/* Call it under the lock. */
static entry *add_entry(entry contents) {
  entry *self = malloc(sizeof *self);
  if (!self) return (void)thx_fail_allocation(sizeof *self), NULL;
  *self = contents;
  self->next = entries;
  return entries = self;
}

static THCStream *object_for(thx_device device, cudaStream_t stream) {
  pthread_mutex_lock(&lock);
  entry *self = entries;
  while (self && (self->public.device != device || self->public.stream != stream))
    self = self->next;
  if (!self) self = add_entry((entry){.public = {stream, device, 1}});
  pthread_mutex_unlock(&lock);
  return (THCStream *)self;
}

static THCStream *take_freed(const entry *wanted) {
  pthread_mutex_lock(&lock);
  entry *self = entries;
  while (self && (self->public.refcount > 0 || self->maker != wanted->maker ||
                  self->public.device != wanted->public.device || self->flags != wanted->flags ||
                  self->priority != wanted->priority)) {
    self = self->next;
  }
  if (self) self->public.refcount = 1;
  pthread_mutex_unlock(&lock);
  return (THCStream *)self;
}

static THCStream *new_stream(int flags, int priority) {
  entry wanted = {{NULL, 0, 1}, NULL, thx_backend_current(), flags, priority};
  if (flags & ~NON_BLOCKING) return (void)thx_refuse("unknown stream flags %d", flags), NULL;
  if (thx_cuda_current_device(&wanted.public.device)) return NULL;
  THCStream *self = take_freed(&wanted);
  if (self) return self;
  int64_t value = priority;
  thx_command command = flags ? THX_COMMAND_NEW_STREAM : THX_COMMAND_NEW_BLOCKING_STREAM;
  if (thx_backend_control(command, wanted.public.device, &value)) return NULL;
  wanted.public.stream = (cudaStream_t)(intptr_t)value;
  pthread_mutex_lock(&lock);
  self = (THCStream *)add_entry(wanted);
  pthread_mutex_unlock(&lock);
  return self;
}

THCStream *THCStream_new(int flags) { return THX_RAISE_NULL(new_stream(flags, 0)); }

THCStream *THCStream_newWithPriority(int flags, int priority) {
  return THX_RAISE_NULL(new_stream(flags, priority));
}

static void add_references(THCStream *self, int count) {
  pthread_mutex_lock(&lock);
  if (self && self->refcount + count >= 0) self->refcount += count;
  pthread_mutex_unlock(&lock);
}

void THCStream_retain(THCStream *self) { add_references(self, 1); }
void THCStream_free(THCStream *self) { add_references(self, -1); }

cudaStream_t THCStream_stream(THCStream *self) {
  return THX_RAISE(thx_require(self, "stream")) ? self->stream : NULL;
}

int THCStream_device(THCStream *self) {
  return THX_RAISE(thx_require(self, "stream")) ? self->device : 0;
}

THCStream *THCStream_defaultStream(int device) {
  cudaStream_t unused; /* asking for it checks the device */
  return THX_RAISE_NULL(current_stream(device, &unused) ? NULL : object_for(device, NULL));
}

THCStream *THCState_getStreamOnDevice(THCState *state, int device) {
  cudaStream_t stream;
  return THX_RAISE_NULL(current_stream(device, &stream) ? NULL : object_for(device, stream));
}

THCStream *THCState_getStream(THCState *state) {
  thx_device device;
  if (!THX_RAISE(thx_cuda_current_device(&device))) return NULL;
  return THCState_getStreamOnDevice(state, device);
}

static thx_status set_stream(thx_device device, const THCStream *stream) {
  THX_TRY(thx_require(stream, "stream"));
  if (stream->device != device) {
    return thx_refuse("invalid stream: it is on cuda:%d, not on cuda:%d", stream->device, device);
  }
  return thx_backend_control(THX_COMMAND_SET_STREAM, device, &(int64_t){(intptr_t)stream->stream});
}

void THCState_setStreamOnDevice(THCState *state, int device, THCStream *stream) {
  THX_RAISE(set_stream(device, stream));
}

void THCState_setStream(THCState *state, THCStream *stream) {
  thx_device device;
  if (THX_RAISE(thx_cuda_current_device(&device))) THX_RAISE(set_stream(device, stream));
}
