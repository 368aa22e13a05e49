/* Adds the functions of bridge_call.c to the module at this address, as given by id(). They take
 * Python objects, which cffi cannot pass. Returns 0 on success. */
int thx_glue_bridge_export(uintptr_t module);
