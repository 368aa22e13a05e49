/* Undoes thx_generate_save.h. */
#pragma pop_macro("real")
#pragma pop_macro("accreal")
#pragma pop_macro("Real")
#pragma pop_macro("TH_GENERIC_FILE")
