/* The core of libTH: tensors and storages under the shape rules of modern PyTorch.
 *
 * Include <th_compat.h>, not this file. cffi reads it too, so it holds no preprocessor lines.
 *
 * Unless a declaration says otherwise:
 *  - Arguments are borrowed. A returned tensor or storage is a new reference.
 *  - A failure returns NULL or a non-zero status, sets this thread's error, and changes nothing.
 *    No thx_ function calls THError.
 *  - A NULL tensor or storage is such a failure. Queries, which cannot fail, answer for it as for
 *    an empty float object on the cpu.
 *  - Reference counts and pins are atomic. Changing one tensor from two threads needs a lock. */

typedef struct THTensor thx_tensor;
typedef struct THStorage thx_storage;

enum { THX_MAX_RANK = 64 };

/* ---- Errors ---- */

typedef int thx_status;
enum {
  THX_OK = 0,
  THX_ERROR_INVALID = 1,     /* an argument is refused */
  THX_ERROR_INDEX = 2,       /* a dimension or an index is out of range */
  THX_ERROR_UNSUPPORTED = 3, /* the device or the backend cannot do this */
  THX_ERROR_MEMORY = 4,      /* an allocation failed */
  THX_ERROR_PINNED = 5,      /* the memory is exported or in use, so it cannot move */
  THX_ERROR_RAISED = 6       /* thx_pcall caught a THError */
};

/* This thread's latest failure. The message is valid until its next one. */
thx_status thx_error_status(void);
const char *thx_error_message(void);
/* For backends and allocators: records a failure, copying `message`, and returns `status`. */
thx_status thx_error_set(thx_status status, const char *message);

/* Runs body(argument) under a guard. A TH error inside it unwinds to here, running C++
 * destructors, and becomes this thread's error. Guards nest, and belong to one thread. */
THX_MUST_CHECK thx_status thx_pcall(void (*body)(void *), void *argument);
/* Hides this thread's guards while code that must not be unwound runs, such as an interpreter. */
void *thx_guard_suspend(void);
void thx_guard_resume(void *suspended);

/* ---- Element types and memory formats ---- */

typedef int thx_dtype;
enum {
  THX_DTYPE_Byte = 0,
  THX_DTYPE_Char = 1,
  THX_DTYPE_Short = 2,
  THX_DTYPE_Int = 3,
  THX_DTYPE_Long = 4,
  THX_DTYPE_Float = 5,
  THX_DTYPE_Double = 6,
  THX_DTYPE_Half = 7,
  THX_DTYPE_Bool = 8,
  THX_DTYPE_BFloat16 = 9,
  THX_DTYPE_ComplexFloat = 10,
  THX_DTYPE_ComplexDouble = 11,
  THX_DTYPE_COUNT = 12
};

/* Bytes per element, and TH's name such as "Float". 0 and NULL for an unknown type. */
size_t thx_dtype_size(thx_dtype dtype);
const char *thx_dtype_name(thx_dtype dtype);

typedef int thx_format;
enum {
  THX_FORMAT_NONE = 0, /* the function's default */
  THX_FORMAT_CONTIGUOUS = 1,
  THX_FORMAT_CHANNELS_LAST = 2,
  THX_FORMAT_CHANNELS_LAST_3D = 3,
  THX_FORMAT_PRESERVE = 4
};

/* ---- Allocators and devices ---- */

/* malloc and realloc return NULL on failure, and may name the cause with thx_error_set. Without
 * realloc, a resize is malloc, copy and free. */
typedef struct THAllocator {
  void *(*malloc)(void *context, ptrdiff_t nbytes);
  void *(*realloc)(void *context, void *data, ptrdiff_t nbytes);
  void (*free)(void *context, void *data);
} THAllocator;

/* cpu, meta, or N >= 0 for cuda:N. */
typedef int thx_device;
enum { THX_DEVICE_CPU = -1, THX_DEVICE_META = -2 };

/* What a backend may be asked about the calling thread. */
typedef int thx_query;
enum {
  THX_QUERY_DEVICE = 0, /* the current device */
  THX_QUERY_STREAM = 1, /* the current cudaStream_t of `device` */
  THX_QUERY_SEED = 2    /* a seed for one random operation that is computed on the host */
};

/* What a backend may be asked to do for the calling thread. Each command reads or writes `*value`. */
typedef int thx_command;
enum {
  THX_COMMAND_NEW_STREAM = 0,          /* reads a priority, and writes a cudaStream_t that lasts */
  THX_COMMAND_NEW_BLOCKING_STREAM = 1, /* the same, for one that keeps order with stream 0 */
  THX_COMMAND_SET_STREAM = 2,          /* makes a cudaStream_t the current one */
  THX_COMMAND_HAND_TO_STREAM = 3,      /* makes a cudaStream_t wait for the current one */
  THX_COMMAND_SET_SEED = 4,
  THX_COMMAND_GET_SEED = 5,
  THX_COMMAND_ALLOCATE_HOST = 6, /* reads a size, and writes the address of page-locked memory */
  THX_COMMAND_RELEASE_HOST = 7,
  THX_COMMAND_RECORD_HOST = 8 /* keeps that memory until the current stream's work so far is done */
};

/* A tensor, or a number: a Long or Double of rank 0 on the cpu. */
typedef struct thx_backend_operand {
  thx_dtype dtype;
  thx_device device;
  void *data;     /* the first element */
  int64_t nbytes; /* from there to the end of the last */
  int rank;
  const int64_t *size;
  const int64_t *stride;
} thx_backend_operand;

/* A call of a TH math function, whose shapes are unchecked. Its operands are the tensor that it
 * updates, if any, then the tensors that it reads, then its values. An empty tensor has size [0]. */
typedef struct thx_backend_task {
  const char *name;
  thx_dtype dtype;
  thx_device device;
  int dim, keepdim;
  int flag;          /* descending, accumulate, or with replacement */
  int64_t counts[2]; /* its arguments of type long, such as k or a number of bins */
  int operand_count;
  const thx_backend_operand *operands;
} thx_backend_task;

/* What serves the cuda devices. Later releases may append entries, which are all optional. */
typedef struct thx_backend {
  size_t struct_size; /* sizeof(thx_backend) */
  void *context;
  int device_count;
  /* `nbytes` is never 0. */
  thx_status (*allocate)(void *context, thx_device device, int64_t nbytes, void **data);
  void (*release)(void *context, thx_device device, void *data);
  /* Either side may be the cpu, whose memory must be done with when this returns. */
  thx_status (*transfer)(void *context, thx_device to_device, void *to, thx_device from_device,
                         const void *from, int64_t nbytes);
  /* Without this, or with THX_ERROR_UNSUPPORTED, the answers are 0 but for a random seed. */
  thx_status (*query)(void *context, thx_query query, thx_device device, int64_t *answer);
  /* Runs "copy", "fill", or a TH math function whose result has a shape that the library knows.
   * The operands are its result, the tensors that it reads, its values, its dimension, and whether
   * a variance is biased. No tensor is empty, and only a product's shapes are unchecked. The result
   * overlaps no input but as the very same view. In "gemmBatched", each tensor's `data` is an array
   * of pointers to matrices. Return THX_ERROR_UNSUPPORTED, having written nothing, to have the work
   * done on the host. "clamp", "rshift" and "addcdiv" follow THC, as docs/cuda.md describes. */
  thx_status (*run)(void *context, const char *name, int count,
                    const thx_backend_operand *operands);
  /* Runs any other math function, and may decline as `run` does. Unless the function updates a
   * tensor, put a new tensor in `results` for each of its results. The library frees them. */
  thx_status (*compute)(void *context, const thx_backend_task *task, thx_tensor **results);
  thx_status (*control)(void *context, thx_command command, thx_device device, int64_t *value);
} thx_backend;

/* Copies the table. Storages keep the backend that allocated them. NULL unregisters. */
THX_MUST_CHECK thx_status thx_backend_register(const thx_backend *backend);
/* The number of cuda devices: 0 without a backend. */
int thx_backend_device_count(void);
/* Ask the registered backend. A query that it cannot answer leaves `*answer` as it is. */
THX_MUST_CHECK thx_status thx_backend_query(thx_query query, thx_device device, int64_t *answer);
THX_MUST_CHECK thx_status thx_backend_control(thx_command command, thx_device device,
                                              int64_t *value);

/* ---- Storages ---- */

enum { THX_WRAP_RESIZABLE = 1, THX_WRAP_READ_ONLY = 2 };

/* Uninitialised and resizable. `dtype` only sets the unit of the public `size` field. */
thx_storage *thx_storage_new(thx_dtype dtype, thx_device device, int64_t nbytes);
/* The same on the cpu, in the backend's page-locked memory, which CUDA calls pinned. */
thx_storage *thx_storage_new_page_locked(thx_dtype dtype, int64_t nbytes);
int thx_storage_is_page_locked(const thx_storage *self);
/* A storage over the caller's memory. On success only, allocator->free(context, data) runs when
 * the last reference goes. `allocator` must outlive the storage; NULL means never free. */
thx_storage *thx_storage_wrap(thx_dtype dtype, thx_device device, void *data, int64_t nbytes,
                              const THAllocator *allocator, void *context, int wrap_flags);
/* Tells a wrapped storage that its owner has moved or resized the memory. */
THX_MUST_CHECK thx_status thx_storage_rebind(thx_storage *self, void *data, int64_t nbytes);
/* Both accept NULL. */
void thx_storage_retain(THX_RETAINED thx_storage *self);
void thx_storage_free(THX_FREED thx_storage *self);
/* Keeps the leading bytes. Tensors that no longer fit refuse data access until they do again. */
THX_MUST_CHECK thx_status thx_storage_resize(thx_storage *self, int64_t nbytes);
/* A pin is a reference that also holds the memory in place: resizing is refused until the unpin. */
THX_MUST_CHECK thx_status thx_storage_pin(THX_RETAINED thx_storage *self);
void thx_storage_unpin(THX_FREED thx_storage *self);

int64_t thx_storage_nbytes(const thx_storage *self);
void *thx_storage_data(const thx_storage *self);
thx_dtype thx_storage_dtype(const thx_storage *self);
thx_device thx_storage_device(const thx_storage *self);
int thx_storage_use_count(const thx_storage *self);
int thx_storage_is_resizable(const thx_storage *self);
int thx_storage_is_read_only(const thx_storage *self);

/* ---- Tensors: lifetime and queries ---- */

/* The contents are uninitialised. A NULL `stride` means contiguous. */
thx_tensor *thx_tensor_empty(thx_dtype dtype, thx_device device, int rank,
                             THX_LENGTH(rank) const int64_t *size, thx_format format);
thx_tensor *thx_tensor_empty_strided(thx_dtype dtype, thx_device device, int rank,
                                     THX_LENGTH(rank) const int64_t *size,
                                     THX_LENGTH(rank) const int64_t *stride);
/* The default format is THX_FORMAT_PRESERVE. */
thx_tensor *thx_tensor_empty_like(const thx_tensor *other, thx_dtype dtype, thx_device device,
                                  thx_format format);
/* A tensor on `storage`, which it must fit: this never grows it. */
thx_tensor *thx_tensor_on_storage(thx_dtype dtype, thx_storage *storage, int64_t offset, int rank,
                                  THX_LENGTH(rank) const int64_t *size,
                                  THX_LENGTH(rank) const int64_t *stride);
/* An empty tensor whose storage is NULL, as in Torch7, until it needs elements. It then grows
 * and takes `storage`, where another would make its own. */
thx_tensor *thx_tensor_on_reserve(thx_dtype dtype, thx_storage *storage);
/* Both accept NULL. */
void thx_tensor_retain(THX_RETAINED thx_tensor *self);
void thx_tensor_free(THX_FREED thx_tensor *self);

thx_dtype thx_tensor_dtype(const thx_tensor *self);
thx_device thx_tensor_device(const thx_tensor *self);
int thx_tensor_use_count(const thx_tensor *self);
/* The true rank: 0 for a scalar, at least 1 for an empty tensor. */
int thx_tensor_rank(const thx_tensor *self);
/* `rank` values each, valid until the tensor next changes. */
const int64_t *thx_tensor_sizes(const thx_tensor *self);
const int64_t *thx_tensor_strides(const thx_tensor *self);
int64_t thx_tensor_offset(const thx_tensor *self);
int64_t thx_tensor_numel(const thx_tensor *self);
/* NULL for an empty tensor that the typed API made or detached. */
THX_BORROWED thx_storage *thx_tensor_storage(const thx_tensor *self);
int thx_tensor_is_contiguous(const thx_tensor *self, thx_format format);
/* The format that the strides suggest: contiguous, or one of the channels-last ones. */
thx_format thx_tensor_format(const thx_tensor *self);
/* The first element's address, on the tensor's device; NULL on meta or with no memory. Refused
 * if the tensor does not fit its storage. */
THX_MUST_CHECK thx_status thx_tensor_data(const thx_tensor *self, void **data);
/* Turns a negative `*dim` into its positive spelling, for a tensor of rank `rank`. */
THX_MUST_CHECK thx_status thx_dim_wrap(THX_LENGTH(1) int64_t *dim, int rank);

/* ---- Tensors: resizing. The storage grows if it must, and never shrinks. ---- */

/* With NULL `stride`, the same shape keeps its strides and another becomes contiguous. A negative
 * stride means "compute this one". */
THX_MUST_CHECK thx_status thx_tensor_resize_strided(thx_tensor *self, int rank,
                                                    THX_LENGTH(rank) const int64_t *size,
                                                    THX_LENGTH(rank) const int64_t *stride);
THX_MUST_CHECK thx_status thx_tensor_resize(thx_tensor *self, int rank,
                                            THX_LENGTH(rank) const int64_t *size,
                                            thx_format format);
THX_MUST_CHECK thx_status thx_tensor_resize_as(thx_tensor *self, const thx_tensor *other,
                                               thx_format format);
/* `stride` is as for thx_tensor_resize_strided. As in PyTorch, a shape that stays the same must
 * fit the storage as it is. */
THX_MUST_CHECK thx_status thx_tensor_set_storage(thx_tensor *self, thx_storage *storage,
                                                 int64_t offset, int rank,
                                                 THX_LENGTH(rank) const int64_t *size,
                                                 THX_LENGTH(rank) const int64_t *stride);
/* Makes `self` the same view as `source`, whose dtype and device must match. */
THX_MUST_CHECK thx_status thx_tensor_set(thx_tensor *self, const thx_tensor *source);
/* Keeps the geometry, fitting or not. On success only, takes over one reference to `storage`. */
THX_MUST_CHECK thx_status thx_tensor_steal_storage(thx_tensor *self,
                                                   THX_STOLEN thx_storage *storage);

/* ---- Views: new tensors on the same storage. Dimensions may be negative. ---- */

thx_tensor *thx_tensor_alias(const thx_tensor *self);
thx_tensor *thx_tensor_as_strided(const thx_tensor *self, int rank,
                                  THX_LENGTH(rank) const int64_t *size,
                                  THX_LENGTH(rank) const int64_t *stride, int64_t offset);
thx_tensor *thx_tensor_narrow(const thx_tensor *self, int64_t dim, int64_t start, int64_t length);
thx_tensor *thx_tensor_select(const thx_tensor *self, int64_t dim, int64_t index);
/* `start` and `end` wrap and clamp as in Python. */
thx_tensor *thx_tensor_slice(const thx_tensor *self, int64_t dim, int64_t start, int64_t end,
                             int64_t step);
thx_tensor *thx_tensor_transpose(const thx_tensor *self, int64_t dim0, int64_t dim1);
thx_tensor *thx_tensor_permute(const thx_tensor *self, int count,
                               THX_LENGTH(count) const int64_t *dims);
thx_tensor *thx_tensor_diagonal(const thx_tensor *self, int64_t offset, int64_t dim1, int64_t dim2);
thx_tensor *thx_tensor_unfold(const thx_tensor *self, int64_t dim, int64_t size, int64_t step);
/* Drops those of `dims` whose size is 1; a negative `count` means all dimensions. */
thx_tensor *thx_tensor_squeeze(const thx_tensor *self, int count,
                               THX_LENGTH(count) const int64_t *dims);
thx_tensor *thx_tensor_unsqueeze(const thx_tensor *self, int64_t dim);
/* A size of -1 is kept by expand, and inferred by view. */
thx_tensor *thx_tensor_expand(const thx_tensor *self, int rank,
                              THX_LENGTH(rank) const int64_t *size);
thx_tensor *thx_tensor_view(const thx_tensor *self, int rank, THX_LENGTH(rank) const int64_t *size);
thx_tensor *thx_tensor_view_dtype(const thx_tensor *self, thx_dtype dtype);
thx_tensor *thx_tensor_view_as_real(const thx_tensor *self);
thx_tensor *thx_tensor_view_as_complex(const thx_tensor *self);

/* ---- Data ---- */

/* A lock that the caller holds, such as an interpreter's. Long work drops it, but only after it
 * has read the tensors and pinned their memory. May be NULL wherever it is taken. */
typedef struct thx_host_lock {
  void *(*release)(void);
  void (*acquire)(void *released);
} thx_host_lock;

/* Broadcasts `source` to the shape of `self` and casts it. Overlap that PyTorch refuses is
 * refused; any other gives the result of copying from a snapshot. */
THX_MUST_CHECK thx_status thx_tensor_copy(thx_tensor *self, const thx_tensor *source,
                                          const thx_host_lock *lock);
/* `value` is one element of type `dtype`, which is cast to the tensor's. */
THX_MUST_CHECK thx_status thx_tensor_fill(thx_tensor *self, thx_dtype dtype, const void *value,
                                          const thx_host_lock *lock);
/* A copy on a new storage. The default format is THX_FORMAT_PRESERVE. */
thx_tensor *thx_tensor_clone(const thx_tensor *self, thx_dtype dtype, thx_device device,
                             thx_format format, const thx_host_lock *lock);
/* A view if the strides allow one, otherwise a copy. */
thx_tensor *thx_tensor_reshape(const thx_tensor *self, int rank,
                               THX_LENGTH(rank) const int64_t *size, const thx_host_lock *lock);

/* How many threads large operations may use, the caller's included. */
THX_MUST_CHECK thx_status thx_threads_set(int count);
int thx_threads_get(void);
