/* The core's calls that take or give lists of integers. Each uintptr_t is the id() of an object:
 * a shape in any spelling, or a list `into` which results are appended. */

void thx_glue_ints(uintptr_t object, const char *what, uintptr_t into);
void thx_glue_sizes(const thx_tensor *self, uintptr_t into);
void thx_glue_strides(const thx_tensor *self, uintptr_t into);
/* Refuses every dimension of a scalar. */
thx_status thx_glue_wrap_dim(int64_t dim, int rank, int64_t *wrapped);

thx_tensor *thx_glue_empty(uintptr_t size, thx_dtype dtype, thx_device device, thx_format format);
thx_tensor *thx_glue_empty_strided(uintptr_t size, uintptr_t stride, thx_dtype dtype,
                                   thx_device device);
thx_status thx_glue_resize(thx_tensor *self, uintptr_t size, thx_format format);
/* An empty `stride` means none. */
thx_status thx_glue_set_storage(thx_tensor *self, thx_storage *storage, int64_t offset,
                                uintptr_t size, uintptr_t stride);

thx_tensor *thx_glue_as_strided(const thx_tensor *self, uintptr_t size, uintptr_t stride,
                                int64_t offset);
thx_tensor *thx_glue_expand(const thx_tensor *self, uintptr_t size);
thx_tensor *thx_glue_permute(const thx_tensor *self, uintptr_t dims);
thx_tensor *thx_glue_reshape(const thx_tensor *self, uintptr_t size);
thx_tensor *thx_glue_squeeze(const thx_tensor *self, uintptr_t dims);
thx_tensor *thx_glue_view(const thx_tensor *self, uintptr_t size);

/* A new reference, taken before another thread can replace the storage. An empty tensor without
 * one is given one; any other gives NULL. */
thx_storage *thx_glue_storage(thx_tensor *self);
/* Appends a capsule that takes over one reference, also on failure. */
void thx_glue_hold_storage(thx_storage *storage, uintptr_t into);
/* Lets go of the storage and keeps the geometry. */
void thx_glue_drop_storage(thx_tensor *self);
