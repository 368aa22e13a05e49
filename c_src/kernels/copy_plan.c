#include "kernels/copy_plan.h"

#include "kernels/copy.h"

enum { LONG_WORK_BYTES = 1 << 17 };

static void copy_row(char *const *data, const int64_t *step, int64_t count, void *context) {
  const thx_dtype *dtype = context;
  if (step[0] == thx_element_size(dtype[0]) && step[1] == thx_element_size(dtype[1])) {
    thx_elements_cast(dtype[0], data[0], dtype[1], data[1], count);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    thx_elements_cast(dtype[0], data[0] + i * step[0], dtype[1], data[1] + i * step[1], 1);
  }
}

void thx_copy_elements(const thx_operand *to, const thx_operand *from, thx_order order,
                       const thx_host_lock *lock) {
  thx_loop loop;
  thx_loop_init(&loop, 2, (const thx_operand *[]){to, from}, order);
  bool unlock = lock && to->numel >= LONG_WORK_BYTES >> thx_element_shift(to->dtype);
  void *released = unlock ? lock->release() : NULL;
  thx_loop_run(&loop, 0, loop.numel, copy_row, (thx_dtype[]){to->dtype, from->dtype});
  if (unlock) lock->acquire(released);
}
