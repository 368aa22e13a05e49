/* Streams as objects. THCGeneral.h gives the current one as a plain cudaStream_t. */
#ifndef THX_THC_STREAM_H
#define THX_THC_STREAM_H

#include "THCGeneral.h"

/* Only the library can make one. */
typedef struct THCStream {
  cudaStream_t stream;
  int device;
  int refcount;
} THCStream;

/* These return a reference to a stream of the current device. `flags` is cudaStreamDefault or
 * cudaStreamNonBlocking. */
THC_API THCStream *THCStream_new(int flags);
THC_API THCStream *THCStream_newWithPriority(int flags, int priority);
/* Both accept NULL. A stream is never destroyed, but THCStream_new may give a freed one again. */
THC_API void THCStream_retain(THCStream *self);
THC_API void THCStream_free(THCStream *self);
THC_API cudaStream_t THCStream_stream(THCStream *self);
THC_API int THCStream_device(THCStream *self);

/* These are borrowed. */
THC_API THCStream *THCStream_defaultStream(int device);
THC_API THCStream *THCState_getStream(THCState *state);
THC_API THCStream *THCState_getStreamOnDevice(THCState *state, int device);

/* For the calling thread. The stream must be on that device. */
THC_API void THCState_setStream(THCState *state, THCStream *stream);
THC_API void THCState_setStreamOnDevice(THCState *state, int device, THCStream *stream);

#endif
