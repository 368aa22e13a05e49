/* A THFile in a THCharStorage, whose last element is a 0 that is not part of the file. */
#ifndef TH_MEMORY_FILE_INC
#define TH_MEMORY_FILE_INC

#include "THFile.h"

/* `mode` is "r", "w" or "rw". */
TH_API THFile *THMemoryFile_new(const char *mode);
/* The file retains `storage`, and resizes it as it grows. NULL gives an empty file. */
TH_API THFile *THMemoryFile_newWithStorage(THCharStorage *storage, const char *mode);
/* Trims the storage to the file's length and its 0. The result is borrowed. */
TH_API THX_BORROWED THCharStorage *THMemoryFile_storage(THFile *self);
/* See THDiskFile_longSize. */
TH_API void THMemoryFile_longSize(THFile *self, int size);

#endif
