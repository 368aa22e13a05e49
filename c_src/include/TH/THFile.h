/* Reading and writing numbers and strings, as text or in binary. THDiskFile.h and THMemoryFile.h
 * make the files. A new file is in text mode, with automatic spacing.
 *
 * When the data or the system fails, a file notes it for hasError, and raises a TH error unless it
 * is quiet. What was read or written before that stays so. A misuse, such as reading a closed file,
 * always raises and changes nothing. Use a file from one thread at a time. */
#ifndef TH_FILE_INC
#define TH_FILE_INC

#include "THStorage.h"

typedef struct THFile__ THFile;

TH_API int THFile_isOpened(THFile *self);
TH_API int THFile_isReadable(THFile *self);
TH_API int THFile_isWritable(THFile *self);

TH_API int THFile_isBinary(THFile *self);
TH_API void THFile_binary(THFile *self);
TH_API void THFile_ascii(THFile *self);

/* In text, this puts a space between numbers and a newline after each write. */
TH_API int THFile_isAutoSpacing(THFile *self);
TH_API void THFile_autoSpacing(THFile *self);
TH_API void THFile_noAutoSpacing(THFile *self);

TH_API int THFile_isQuiet(THFile *self);
TH_API void THFile_quiet(THFile *self);
TH_API void THFile_pedantic(THFile *self);
TH_API int THFile_hasError(THFile *self);
TH_API void THFile_clearError(THFile *self);

/* X(Name, element type). Byte and Char are plain bytes, in text too. */
#define THX_FILE_TYPES(X) \
  X(Byte, unsigned char)  \
  X(Char, THX_CHAR)       \
  X(Short, short)         \
  X(Int, int)             \
  X(Long, long)           \
  X(Float, float)         \
  X(Double, double)       \
  X(Half, THHalf)

/* One element, a whole storage, or an array. They return how many elements were moved, but for the
 * scalar read, which returns the element, or 0 after a failure. */
#define THX_DECLARE_FILE_FUNCTIONS(Name, Element)                                            \
  TH_API Element THFile_read##Name##Scalar(THFile *self);                                    \
  TH_API void THFile_write##Name##Scalar(THFile *self, Element value);                       \
  TH_API size_t THFile_read##Name(THFile *self, TH##Name##Storage *storage);                 \
  TH_API size_t THFile_write##Name(THFile *self, TH##Name##Storage *storage);                \
  TH_API size_t THFile_read##Name##Raw(THFile *self, THX_LENGTH(n) Element *data, size_t n); \
  TH_API size_t THFile_write##Name##Raw(THFile *self, THX_LENGTH(n) Element *data, size_t n);
THX_FILE_TYPES(THX_DECLARE_FILE_FUNCTIONS)
#undef THX_DECLARE_FILE_FUNCTIONS

/* `format` is "*l" for a line without its newline, or "*a" for all the rest. Returns the length,
 * and sets `*text` to memory for the caller to THFree, or to NULL after a failure. */
TH_API size_t THFile_readStringRaw(THFile *self, const char *format, char **text);
TH_API size_t THFile_writeStringRaw(THFile *self, THX_LENGTH(n) const char *text, size_t n);

/* Positions are in bytes, from 0. */
TH_API size_t THFile_position(THFile *self);
TH_API void THFile_seek(THFile *self, size_t position);
TH_API void THFile_seekEnd(THFile *self);

/* These two hand buffered data to the system, and report if that fails. */
TH_API void THFile_synchronize(THFile *self);
TH_API void THFile_close(THFile *self);
/* Closes the file if it is open, and frees it, even if closing then raises. It accepts NULL. */
TH_API void THFile_free(THFile *self);

#endif
