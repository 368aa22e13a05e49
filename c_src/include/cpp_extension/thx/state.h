/* THC's context. torch now keeps all that it held, so nothing ever reads through this pointer. */
#pragma once

struct THCState;

namespace thx {
/* Not null, because old code checks. */
inline THCState *cuda_state() {
  static char place;
  return reinterpret_cast<THCState *>(&place);
}
}  // namespace thx
