/* libTH.so.0, the name that Torch7's binaries link. It gives them the functions that count indices
 * from 1, and passes the rest on to libTH.so by depending on it. See legacy/index_base.c. */
#define TH_INDEX_BASE 1
#include "TH/THTensorMath.h"
#include "legacy/index_base.h"

const char thx_private_torch7_mark = 1;

__attribute__((constructor)) static void announce(void) { thx_private_note_torch7(); }

#define THX_INDEXED(name, parameters, arguments, ...) \
  THX_DEFINE_SYMBOL(name, , parameters) { THTensor_(name) arguments; }
#include "TH/generic/THTensorIndex.h"
#include "TH/THGenerateAllTypes.h"
