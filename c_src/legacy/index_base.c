/* The functions that depend on the index base. Each has three symbols.
 *
 * Code built on our headers calls NAME_from0 or NAME_from1, so it always gets the base that it was
 * built for. Older binaries call the plain NAME, which has base 0 here and base 1 in libTH.so.0. */
#include "legacy/raise.h"

#include <dlfcn.h>

#include "TH/THTensorMath.h"
#include "legacy/index_base.h"
#include "legacy/math_forward.h"

static bool has_torch7; /* atomic */

void thx_private_note_torch7(void) { __atomic_store_n(&has_torch7, true, __ATOMIC_RELAXED); }

/* Looks in a loaded file and in those that it links. NULL is the program and all that is global. */
static void *find_symbol(const char *file, const char *name) {
  void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  void *symbol = library ? dlsym(library, name) : NULL;
  if (library) dlclose(library);
  return symbol;
}

/* If this library is global and comes before libTH.so.0, the loader sends Torch7's binaries here
 * too. One is known by the address that the call returns to. Any other address proves nothing,
 * since the call may have been the last act of a function of Torch7's. */
static thx_status find_base(const char *name, void *function, void *return_address,
                            bool *from_one) {
  Dl_info caller;
  if (find_symbol(NULL, name) != function) return THX_OK;
  *from_one = dladdr(return_address, &caller) && caller.dli_fname &&
              find_symbol(caller.dli_fname, "thx_private_torch7_mark");
  if (*from_one) return THX_OK;
  return thx_refuse(
      "cannot tell whether the caller counts indices from 0 or from 1, because libTH.so was "
      "loaded globally before libTH.so.0. Rebuild the code that counts from 0, and load "
      "libTH.so.0 first, for instance with LD_PRELOAD");
}

#define RUN(name, base, ...)                                                                       \
  thx_legacy_math(                                                                                 \
      &(thx_request){.op = THX_OP_##name, .dtype = THX_REAL_DTYPE, .from_one = base, __VA_ARGS__}, \
      THX_STRING(THTensor_(name)))

#define THX_INDEXED(name, parameters, arguments, ...)                                   \
  THX_DEFINE_SYMBOL(name, _from0, parameters) { RUN(name, false, __VA_ARGS__); }        \
  THX_DEFINE_SYMBOL(name, _from1, parameters) { RUN(name, true, __VA_ARGS__); }         \
  THX_DEFINE_SYMBOL(name, , parameters) {                                               \
    bool from_one = false;                                                              \
    if (__atomic_load_n(&has_torch7, __ATOMIC_RELAXED) &&                               \
        !THX_RAISE(find_base(THX_STRING(THTensor_(name)), (void *)THTensor_(name##_as), \
                             __builtin_return_address(0), &from_one))) {                \
      return;                                                                           \
    }                                                                                   \
    (from_one ? THTensor_(name##_as_from1) : THTensor_(name##_as_from0)) arguments;     \
  }
#include "TH/generic/THTensorIndex.h"
#include "TH/THGenerateAllTypes.h"
