/* Copies between storages of equal size. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THStorageCopy.h"
#else

TH_API void THStorage_(rawCopy)(THStorage *self, real *source);
TH_API void THStorage_(copy)(THStorage *self, THStorage *source);
#define THX_DECLARE_COPY(Name) \
  TH_API void THStorage_(copy##Name)(THStorage *self, TH##Name##Storage *source);
THX_COPY_SOURCES(THX_DECLARE_COPY)
#undef THX_DECLARE_COPY

#endif
