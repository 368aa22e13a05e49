/* Puts a guard between ctypes and the function that it calls. th_compat/_cdll/guard.py is the only
 * user. It finds libffi at run time, so building needs no libffi. */
#include <string.h>

#include "th_compat.h"

typedef struct {
  void (*ffi_call)(void *cif, void (*function)(void), void *result, void **arguments);
  void *cif;
  void (*function)(void);
  size_t result_size;
  int has_failed;
} call_request;

typedef struct {
  const call_request *request;
  void *result;
  void **arguments;
} pending_call;

static void make_call(void *argument) {
  const pending_call *call = argument;
  const call_request *request = call->request;
  request->ffi_call(request->cif, request->function, call->result, call->arguments);
}

/* The body of a libffi closure that takes a request, then the arguments for the function. */
__attribute__((visibility("default"))) void thx_private_guarded_ffi(void *cif, void *result,
                                                                    void **arguments,
                                                                    void *unused) {
  (void)cif, (void)unused;
  call_request *request = *(call_request **)arguments[0];
  request->has_failed =
      thx_pcall(make_call, &(pending_call){request, result, arguments + 1}) != THX_OK;
  /* ctypes converts the result even so, and would follow a stray pointer. */
  if (request->has_failed) memset(result, 0, request->result_size);
}
