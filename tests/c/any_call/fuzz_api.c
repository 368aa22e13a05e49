/* The libFuzzer target. */
#include "any_call/any_call.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  check_reset_handlers();
  run_program(bytes, count);
  return 0;
}
