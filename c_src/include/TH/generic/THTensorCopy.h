/* Copies between tensors of equal element counts, whatever their shapes. If the two overlap, the
 * result is that of copying from a snapshot. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THTensorCopy.h"
#else

TH_API void THTensor_(copy)(THTensor *self, THTensor *source);
#define THX_DECLARE_COPY(Name) \
  TH_API void THTensor_(copy##Name)(THTensor *self, TH##Name##Tensor *source);
THX_COPY_SOURCES(THX_DECLARE_COPY)
#undef THX_DECLARE_COPY

#endif
