/* Registers a backend whose entries, all of which must be set, are Python callbacks. */
thx_status thx_glue_backend_register(const thx_backend *callbacks);
/* For the interpreter's exit. From now on they are not called: memory is kept, and work fails. */
void thx_glue_backend_detach(void);
