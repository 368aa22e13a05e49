/* What libTH.so and libTH.so.0 share. Include it after the public headers. */
#ifndef THX_LEGACY_INDEX_BASE_H
#define THX_LEGACY_INDEX_BASE_H

/* Starts the definition of a function whose symbol is its name followed by `suffix`. */
#define THX_DEFINE_SYMBOL(name, suffix, parameters)                                        \
  TH_API void THTensor_(name##_as##suffix) parameters THX_SYMBOL(THTensor_(name), suffix); \
  void THTensor_(name##_as##suffix) parameters

/* libTH.so.0 calls this when it is loaded. It is no part of the API. */
TH_API void thx_private_note_torch7(void);
/* Only libTH.so.0 has this symbol. */
TH_API const char thx_private_torch7_mark;

#endif
