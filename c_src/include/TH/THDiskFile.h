/* A THFile on disk, or on a pipe to a command. */
#ifndef TH_DISK_FILE_INC
#define TH_DISK_FILE_INC

#include "THFile.h"

/* `mode` is "r", "w", or "rw", which keeps what the file holds. If it cannot be opened, a quiet
 * call returns NULL and any other raises. */
TH_API THFile *THDiskFile_new(const char *name, const char *mode, int isQuiet);
/* The shell runs `command`. `mode` is "r" to read its output, or "w" to write its input. */
TH_API THFile *THPipeFile_new(const char *command, const char *mode, int isQuiet);
/* The name or the command. It belongs to the file. */
TH_API const char *THDiskFile_name(THFile *self);
TH_API void THDiskFile_noBuffer(THFile *self);

/* The byte order of binary numbers. A new file has the processor's. */
TH_API void THDiskFile_nativeEndianEncoding(THFile *self);
TH_API void THDiskFile_littleEndianEncoding(THFile *self);
TH_API void THDiskFile_bigEndianEncoding(THFile *self);
TH_API int THDiskFile_isLittleEndianCPU(void);
TH_API int THDiskFile_isBigEndianCPU(void);
/* The bytes of a binary long: 4, 8, or 0 for sizeof(long). A value too large for them is refused.
 */
TH_API void THDiskFile_longSize(THFile *self, int size);

#endif
