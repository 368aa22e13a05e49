/* The fuzz target's programs, from a fixed seed, for any compiler. */
#include "any_call/any_call.h"

TEST(random_programs_keep_the_invariants) {
  unsigned short seed[3] = {1, 2, 3};
  uint8_t bytes[1000];
  for (int program = 0; program < 3000; program++) {
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(nrand48(seed) >> 8);
    run_program(bytes, sizeof bytes);
  }
}
