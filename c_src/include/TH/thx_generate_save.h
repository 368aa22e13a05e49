/* Sets aside a caller's own definitions of the names that the THGenerate headers use, while our
 * declarations are stamped out. thx_generate_restore.h brings them back. */
#pragma push_macro("real")
#pragma push_macro("accreal")
#pragma push_macro("Real")
#pragma push_macro("TH_GENERIC_FILE")
#undef real
#undef accreal
#undef Real
#undef TH_GENERIC_FILE
