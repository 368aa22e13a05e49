"""The C that puts each function of an extension under a guard.

A built module relies on thx_pcall, thx_error_message and thx_error_set, and on nothing of ours in
Python: it reports a TH error as a plain RuntimeError, which `_wrap_function` then refines.
"""

from typing import Any

from th_compat._bridge._structs import TYPED_STRUCTS

# Only C++ can catch what C++ throws. The builder adds this file to an extension that has any.
CATCHER = r"""
#include <th_compat.h>
#if defined(__cplusplus) && defined(__EXCEPTIONS)
#include <cxxabi.h>
#include <exception>
extern "C" __attribute__((weak, visibility("hidden")))
thx_status thx_guarded_catch(void (*body)(void *), void *frame) {
  try {
    body(frame);
  } catch (const std::exception &error) {
    return thx_error_set(THX_ERROR_RAISED, error.what());
#ifdef __GLIBCXX__
  } catch (abi::__forced_unwind &) {
    throw; /* a TH error on its way to the guard */
  } catch (...) {
    return thx_error_set(THX_ERROR_RAISED, "the extension threw a C++ exception");
#endif
  }
  return THX_OK;
}
#else
__attribute__((weak, visibility("hidden")))
thx_status thx_guarded_catch(void (*body)(void *), void *frame);
#endif
"""

# cffi writes a wrapper, `_cffi_f_NAME`, for each function, and lists it in the module's table. The
# table gets our entry of that name, and cffi's wrapper is renamed and runs unchanged inside it. A
# pointer from ffi.addressof bypasses both: its errors go to the guard of the call that uses it.
_GUARD = r"""
typedef PyObject *thx_wrapper(PyObject *, PyObject *);
typedef struct {
  thx_wrapper *wrapper;
  PyObject *self, *arguments, *result;
  thx_status status;
} thx_guarded_call;

static void thx_guarded_body(void *argument) {
  thx_guarded_call *call = (thx_guarded_call *)argument;
  call->result = call->wrapper(call->self, call->arguments);
}

static void thx_guarded_enter(void *argument) {
  thx_status (*catcher)(void (*)(void *), void *) = thx_guarded_catch;
  if (catcher) {
    ((thx_guarded_call *)argument)->status = catcher(thx_guarded_body, argument);
  } else {
    thx_guarded_body(argument);
  }
}

__attribute__((unused))
static PyObject *thx_guarded_run(thx_wrapper *wrapper, PyObject *self, PyObject *arguments) {
  thx_guarded_call call = {wrapper, self, arguments, NULL, THX_OK};
  if (thx_pcall(thx_guarded_enter, &call) == THX_OK && call.status == THX_OK) return call.result;
  /* The error skipped the wrapper's retaking of the GIL. This pair takes it, and keeps it. */
  PyGILState_Ensure();
  PyGILState_Release(PyGILState_LOCKED);
  return PyErr_Format(PyExc_RuntimeError, "%s", thx_error_message());
}
"""

_ENTRY = """
static thx_wrapper thx_wrapper_of_{name};
static PyObject *_cffi_f_{name}(PyObject *self, PyObject *arguments) {{
  return thx_guarded_run(thx_wrapper_of_{name}, self, arguments);
}}
#define _cffi_f_{name}(self, arguments) thx_wrapper_of_{name}(self, arguments)
"""


def type_declarations() -> str:
    """Return the cdef text that lets a header name the TH and THC structs."""
    return "".join(f"typedef struct {name} {name};\n" for name in [*TYPED_STRUCTS, "THCState"])


def guarded_source(ffi: Any) -> str:
    """Return the C or C++ text that follows the headers which `ffi` has read."""
    return "".join([CATCHER, _GUARD, *(_ENTRY.format(name=name) for name in _functions(ffi))])


def _functions(ffi: Any) -> list[str]:
    """The one reader of cffi's private table. cffi writes no wrapper for a variadic function."""
    names = []
    for key, (function, _) in ffi._parser._declarations.items():
        kind, _, name = key.partition(" ")
        if kind == "function" and not function.ellipsis:
            function.get_c_name("", name)  # raises now if C has no way to name one of its types
            names.append(name)
    return names
