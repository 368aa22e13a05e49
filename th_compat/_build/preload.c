/* Preloaded into every process under `th-compat exec`. If the process is nvcc, it turns into the
 * wrapper instead. A wrapper on PATH would miss the scripts that call nvcc by its full path, and
 * would mislead those that derive the toolkit's folder from where they find nvcc. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* glibc passes the program's arguments to constructors. */
__attribute__((constructor)) static void divert_nvcc(int argc, char **argv) {
  char *wrapper = getenv("_TH_COMPAT_NVCC_WRAPPER");
  char program[PATH_MAX];
  ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
  if (!wrapper || length <= 0 || argc < 1) return;
  program[length] = '\0';
  const char *name = strrchr(program, '/');
  if (!name || strcmp(name, "/nvcc") != 0) return;

  char **arguments = calloc((size_t)argc + 2, sizeof *arguments);
  if (arguments) {
    arguments[0] = wrapper;
    arguments[1] = program;
    memcpy(arguments + 2, argv + 1, (size_t)(argc - 1) * sizeof *arguments);
    execv(wrapper, arguments);
  }
  perror("th-compat exec: cannot run the nvcc wrapper");
  _exit(126);
}
