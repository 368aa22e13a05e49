/* The throwing side of thx_pcall. */
#ifndef THX_CORE_GUARD_H
#define THX_CORE_GUARD_H

#include "core/status.h"

/* Whether a guard is active and has not given way to a handler. */
bool thx_guard_comes_first(void);
/* Lets a handler that is installed inside the innermost guard win over that guard. */
void thx_guard_give_way(void);
/* Unwinds to the innermost guard with this thread's error. Returns if there is none, or if an
 * OpenMP region lies in between: leaving one by a jump would corrupt the OpenMP runtime. */
void thx_guard_throw(void);

#endif
