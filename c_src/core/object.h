/* The private fields of tensors and storages. Every source file sees this before th_compat.h. */
#ifndef THX_CORE_OBJECT_H
#define THX_CORE_OBJECT_H

#ifdef TH_COMPAT_H
#error "include a core/ header before the public ones"
#endif

#include <stdbool.h>

enum { THX_INLINE_RANK = 5 };

#define THX_STORAGE_PRIVATE_FIELDS                                                               \
  unsigned char dtype;     /* the unit of `size` */                                              \
  unsigned char odd_bytes; /* bytes after the last whole element */                              \
  bool read_only;                                                                                \
  thx_device device;                                                                             \
  int pins;                          /* -1 while the storage is being resized */                 \
  unsigned short calls;              /* extension calls that have it as an argument */           \
  unsigned short added;              /* references that those calls have added */                \
  void (*wake)(const thx_storage *); /* if set, `data` may be out of date until this has run */  \
  void *block;                       /* `capacity` counts only while `data` still equals this */ \
  int64_t capacity;

#define THX_TENSOR_PRIVATE_FIELDS                                               \
  unsigned char rank;   /* counts only while the public fields agree with it */ \
  thx_device device;    /* counts only while there is no storage */             \
  long *heap_dims;      /* room for THX_MAX_RANK, made when first needed */     \
  thx_storage *reserve; /* the storage to take instead of making one */         \
  long inline_dims[2 * THX_INLINE_RANK];

#include "th_compat.h"

#define THX_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define THX_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For the few helpers whose callers pass constants that remove most of their work. Without
 * optimisation nothing is removed, and the inlined copies would overflow the stack. Sanitizers
 * (THX_INSTRUMENTED) would take minutes to compile all the copies. */
#if defined(__OPTIMIZE__) && !defined(THX_INSTRUMENTED)
#define THX_ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define THX_ALWAYS_INLINE static inline
#endif

static inline int64_t thx_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t thx_max(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
