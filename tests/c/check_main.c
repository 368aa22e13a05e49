/* Apart from the harness, so that the fuzzer can bring its own. */
#include "check.h"

int main(int argc, char **argv) { return check_run(argc - 1, argv + 1); }
