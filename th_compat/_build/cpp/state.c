/* Old extensions declare `extern THCState *state`, which torch used to define. This file is linked
 * as an archive, so only a module that lacks the name takes it from here. */
static char place;
__attribute__((visibility("hidden"))) void *state = &place;
