/* The functions of TH/generic/THTensorTable.h and THTensorCopy.h. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "legacy/generic/tensor.h"
#else

#define THX_T THTensor
#define THX_S THStorage
#define THX_FUNCTION(type, name, parameters, ...) \
  type THTensor_(name) parameters { __VA_ARGS__; }
#define THX_ACCESSOR(...)
#include "TH/generic/THTensorTable.h"
#include "TH/thx_table_end.h"

#define DEFINE_TENSOR_COPY(Name)                                                            \
  void THTensor_(copy##Name)(THTensor * self, TH##Name##Tensor * source) {                  \
    THX_RAISE(thx_legacy_copy(SELF, THX_REAL_DTYPE, THX_TENSOR(source), THX_DTYPE_##Name)); \
  }
THX_COPY_SOURCES(DEFINE_TENSOR_COPY)

void THTensor_(copy)(THTensor *self, THTensor *source) {
  THX_RAISE(thx_legacy_copy(SELF, THX_REAL_DTYPE, THX_TENSOR(source), THX_REAL_DTYPE));
}

#endif
