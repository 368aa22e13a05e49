/* torch's header, and the checks that it has renamed. */
#pragma once
#pragma GCC system_header

#include_next <c10/util/Exception.h>

/* Spelled as the projects that mended themselves spell it, so that theirs is no redefinition. */
#ifndef AT_CHECK
#define AT_CHECK TORCH_CHECK
#endif
#ifndef AT_WARN
#define AT_WARN TORCH_WARN
#endif
#ifndef AT_INDEX_ERROR
#define AT_INDEX_ERROR(...) TORCH_CHECK_INDEX(false, __VA_ARGS__)
#endif
