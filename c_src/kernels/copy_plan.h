/* Moving elements between open operands, once every check has passed. */
#ifndef THX_KERNELS_COPY_PLAN_H
#define THX_KERNELS_COPY_PLAN_H

#include "kernels/iterate.h"

/* The least work that is worth a thread, or dropping the host's lock. */
enum { THX_LONG_WORK_BYTES = 1 << 17 };

/* The operands have equal element counts and do not overlap; `order` matters only if elements of
 * `to` share memory. Drops `lock`, which may be NULL, around long work. */
void thx_copy_elements(const thx_operand *to, const thx_operand *from, thx_order order,
                       const thx_host_lock *lock);

#endif
