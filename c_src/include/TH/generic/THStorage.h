/* Sizes and indices count elements. Each new* returns a reference, which free drops. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THStorage.h"
#else

typedef struct THX_ATTRIBUTE(may_alias) THStorage {
  THX_STORAGE_FIELDS(real, THStorage)
} THStorage;

TH_API THStorage *THStorage_(new)(void);
TH_API THStorage *THStorage_(newWithSize)(ptrdiff_t size);
TH_API THStorage *THStorage_(newWithSize1)(real a);
TH_API THStorage *THStorage_(newWithSize2)(real a, real b);
TH_API THStorage *THStorage_(newWithSize3)(real a, real b, real c);
TH_API THStorage *THStorage_(newWithSize4)(real a, real b, real c, real d);
/* Not resizable. A size of 0 or less means the whole file. See TH_ALLOCATOR_MAPPED_*. */
TH_API THStorage *THStorage_(newWithMapping)(const char *filename, ptrdiff_t size, int flags);
/* On success, owns `data`, which must come from THAlloc or malloc. To lend other memory, clear
 * TH_STORAGE_FREEMEM afterwards. */
TH_API THStorage *THStorage_(newWithData)(real *data, ptrdiff_t size);
/* `allocator` must outlive the storage. */
TH_API THStorage *THStorage_(newWithAllocator)(ptrdiff_t size, THAllocator *allocator,
                                               void *context);
TH_API THStorage *THStorage_(newWithDataAndAllocator)(real *data, ptrdiff_t size,
                                                      THAllocator *allocator, void *context);

/* Both accept NULL. */
TH_API void THStorage_(retain)(THStorage *self);
TH_API void THStorage_(free)(THStorage *self);

TH_API real *THStorage_(data)(const THStorage *self);
TH_API ptrdiff_t THStorage_(size)(const THStorage *self);
TH_API size_t THStorage_(elementSize)(void);
TH_API real THStorage_(get)(const THStorage *self, ptrdiff_t index);
TH_API void THStorage_(set)(THStorage *self, ptrdiff_t index, real value);
TH_API void THStorage_(fill)(THStorage *self, real value);

TH_API void THStorage_(setFlag)(THStorage *self, char flag);
TH_API void THStorage_(clearFlag)(THStorage *self, char flag);
TH_API void THStorage_(resize)(THStorage *self, ptrdiff_t size);
/* Exchanges everything but the reference counts. */
TH_API void THStorage_(swap)(THStorage *first, THStorage *second);

#endif
