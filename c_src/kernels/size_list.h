/* Where a list of sizes ends, for the typed functions and for their math. */
#ifndef THX_KERNELS_SIZE_LIST_H
#define THX_KERNELS_SIZE_LIST_H

#include <stdint.h>

/* Torch7 stopped at any size below 1. It used only 0 and -1 itself, so others are mistakes: they
 * are kept, for thx_geometry_shape to refuse. */
static inline int thx_size_list_rank(int64_t count, const int64_t *size) {
  int rank = 0;
  while (rank < count && size[rank] != 0 && size[rank] != -1) rank++;
  return rank;
}

#endif
