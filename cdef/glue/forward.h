/* Lets ctypes call any function under a guard: it calls a forwarder in the function's place. */

/* Names the function that this thread's forwarders call. Returns what to give thx_glue_aim_end. */
uintptr_t thx_glue_aim(uintptr_t function);
/* Returns whether the call raised a TH error. */
int thx_glue_aim_end(uintptr_t earlier);
/* The forwarder for a result in the floating-point registers, or for any other. */
uintptr_t thx_glue_forwarder(int has_real_result);
enum { THX_GLUE_MAX_FORWARDED = 32 };
