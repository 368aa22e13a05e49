/* The core of libTH and the layout of its structs. <TH/TH.h> adds the typed API of Torch7. */
#ifndef TH_COMPAT_H
#define TH_COMPAT_H

#include "thx_version.h"

/* The build defines THX_PROTOTYPES_ONLY to read the declarations without the C library's. */
#ifndef THX_PROTOTYPES_ONLY
#include <stddef.h>
#include <stdint.h>
#endif

#if defined(__GNUC__) && !defined(THX_PROTOTYPES_ONLY)
#define THX_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#else
#define THX_ATTRIBUTE(...)
#endif
#define THX_MUST_CHECK THX_ATTRIBUTE(warn_unused_result)

/* Marks that say what a function does with a pointer. They compile to nothing; the ctypes layer
 * checks calls against them. Where there is no mark, a function borrows its arguments, a returned
 * tensor or storage is a new reference for the caller to free, and a returned `char *` is text. */
#ifndef THX_MARK
#define THX_MARK(mark)
#endif
#define THX_BORROWED THX_MARK(borrowed) /* the result belongs to an argument */
#define THX_RETAINED THX_MARK(retained) /* the call adds a reference */
#define THX_FREED THX_MARK(freed)       /* the call drops the caller's reference */
#define THX_STOLEN THX_MARK(stolen)     /* on success, the caller's reference or memory is taken */
#define THX_SHAPE THX_MARK(shape)       /* a THLongStorage that is read as sizes or strides */
/* An array that the call uses up to this many elements of, and does not keep. */
#define THX_LENGTH(count) THX_MARK(length(count))

/* The element of Char, which is signed even where plain char is not. */
#ifdef __CHAR_UNSIGNED__
#define THX_CHAR signed char
#else
#define THX_CHAR char
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
#include "thx_core.h"
#include "thx_untyped.h"
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* The frozen fields. Those without a thx_ prefix have Torch7's names and offsets; the others serve
 * the inline accessors. Private fields follow them, so only the library can make these objects. */
#define THX_STORAGE_FIELDS(Element, Tag) \
  Element *data;                         \
  ptrdiff_t size;                        \
  int refcount;                          \
  char flag;                             \
  THAllocator *allocator;                \
  void *allocatorContext;                \
  struct Tag *view;                      \
  unsigned char thx_direct; /* 1 + the dtype if the host may read and write `data`, else 0 */

#define THX_TENSOR_FIELDS(Storage)                                     \
  long *size;                                                          \
  long *stride;                                                        \
  int nDimension; /* as Torch7 saw it: 0 when empty, 1 for a scalar */ \
  Storage *storage;                                                    \
  ptrdiff_t storageOffset;                                             \
  int refcount;                                                        \
  char flag;                                                           \
  unsigned char thx_type; /* the dtype */

#define TH_STORAGE_REFCOUNTED 1
#define TH_STORAGE_RESIZABLE 2
#define TH_STORAGE_FREEMEM 4
#define TH_STORAGE_VIEW 8
#define TH_TENSOR_REFCOUNTED 1

#ifndef THX_STORAGE_PRIVATE_FIELDS
#define THX_STORAGE_PRIVATE_FIELDS
#define THX_TENSOR_PRIVATE_FIELDS
#endif

/* may_alias, because one object is reached through both its typed and its untyped struct. */
struct THX_ATTRIBUTE(may_alias) THStorage {
  THX_STORAGE_FIELDS(void, THStorage)
  THX_STORAGE_PRIVATE_FIELDS
};
struct THX_ATTRIBUTE(may_alias) THTensor {
  THX_TENSOR_FIELDS(thx_storage)
  THX_TENSOR_PRIVATE_FIELDS
};

/* Cast a typed pointer, such as THFloatTensor *, for the untyped and the thx_ functions. */
#define THX_TENSOR(typed) ((thx_tensor *)(typed))
#define THX_STORAGE(typed) ((thx_storage *)(typed))

#endif
