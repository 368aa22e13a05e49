/* The end of each THCGenerate*Type.h. A list of types keeps THC_GENERIC_FILE until its last. */
#undef real
#undef accreal
#undef Real
#undef CReal
#ifndef THX_GENERATING_CUDA_TYPES
#undef THC_GENERIC_FILE
#endif
