/* Forgets the macros through which generic/THTensorTable.h or THStorageTable.h was read. */
#undef THX_T
#undef THX_S
#undef THX_FUNCTION
#undef THX_ACCESSOR
#undef THX_FOR_THC
