/* The functions of TH/generic/THStorageTable.h and THStorageCopy.h. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "legacy/generic/storage.h"
#else

#define THX_S THStorage
#define THX_FUNCTION(type, name, parameters, ...) \
  type THStorage_(name) parameters { __VA_ARGS__; }
#define THX_ACCESSOR(...)
#include "TH/generic/THStorageTable.h"
#include "TH/thx_table_end.h"

void THStorage_(rawCopy)(THStorage *self, real *source) {
  THX_RAISE(thx_legacy_storage_raw_copy(THX_STORAGE(self), THX_REAL_DTYPE, source, THX_DEVICE_CPU));
}

#define DEFINE_STORAGE_COPY(Name)                                                             \
  void THStorage_(copy##Name)(THStorage * self, TH##Name##Storage * source) {                 \
    THX_RAISE(thx_legacy_storage_copy(THX_STORAGE(self), THX_REAL_DTYPE, THX_STORAGE(source), \
                                      THX_DTYPE_##Name));                                     \
  }
THX_COPY_SOURCES(DEFINE_STORAGE_COPY)

void THStorage_(copy)(THStorage *self, THStorage *source) {
  THX_RAISE(thx_legacy_storage_copy(THX_STORAGE(self), THX_REAL_DTYPE, THX_STORAGE(source),
                                    THX_REAL_DTYPE));
}

#endif
