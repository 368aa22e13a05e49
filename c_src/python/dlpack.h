/* The layouts that DLPack 1 specifies. */
#ifndef THX_PYTHON_DLPACK_H
#define THX_PYTHON_DLPACK_H

#include "python/arguments.h"

enum { DL_MAJOR = 1, DL_MINOR = 0 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPY = 2 };

typedef struct {
  void *data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *size;
  int64_t *stride; /* in elements; NULL means contiguous */
  uint64_t byte_offset;
} dl_tensor;

typedef struct dl_unversioned {
  dl_tensor tensor;
  void *context;
  void (*deleter)(struct dl_unversioned *);
} dl_unversioned;

typedef struct dl_versioned {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct dl_versioned *);
  uint64_t flags;
  dl_tensor tensor;
} dl_versioned;

/* The table that a producer's class has as __dlpack_c_exchange_api__. */
typedef struct {
  uint32_t major, minor;
  void *previous, *allocate, *export_owned, *import_owned;
  /* Describes an object without taking a reference. Not 0 after raising. */
  int (*describe)(void *object, dl_tensor *tensor);
} dl_exchange_api;

/* The dtype of a tensor's elements, or THX_DTYPE_COUNT if TH has none for them. */
thx_dtype py_dlpack_dtype(const dl_tensor *tensor);

#endif
