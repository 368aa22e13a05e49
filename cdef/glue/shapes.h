/* The core's calls that take or give lists of integers, which may be in any of Python's spellings.
 */

/* These give tuples. */
py_object thx_glue_ints(py_object object, const char *what);
py_object thx_glue_sizes(const thx_tensor *self);
py_object thx_glue_strides(const thx_tensor *self);

/* Refuses every dimension of a scalar. */
thx_status thx_glue_wrap_dim(int64_t dim, int rank, int64_t *wrapped);

thx_tensor *thx_glue_empty(py_object size, thx_dtype dtype, thx_device device, thx_format format);
thx_tensor *thx_glue_empty_strided(py_object size, py_object stride, thx_dtype dtype,
                                   thx_device device);
thx_status thx_glue_resize(thx_tensor *self, py_object size, thx_format format);
/* An empty `stride` means none. */
thx_status thx_glue_set_storage(thx_tensor *self, thx_storage *storage, int64_t offset,
                                py_object size, py_object stride);

thx_tensor *thx_glue_as_strided(const thx_tensor *self, py_object size, py_object stride,
                                int64_t offset);
thx_tensor *thx_glue_expand(const thx_tensor *self, py_object size);
thx_tensor *thx_glue_permute(const thx_tensor *self, py_object dims);
thx_tensor *thx_glue_reshape(const thx_tensor *self, py_object size);
thx_tensor *thx_glue_squeeze(const thx_tensor *self, py_object dims);
thx_tensor *thx_glue_view(const thx_tensor *self, py_object size);

/* A new reference, taken before another thread can replace the storage. An empty tensor without
 * one is given one; any other gives NULL. */
thx_storage *thx_glue_storage(thx_tensor *self);
/* Gives a capsule that takes over one reference, also on failure. */
py_object thx_glue_hold_storage(thx_storage *storage);
/* Lets go of the storage and keeps the geometry. */
void thx_glue_drop_storage(thx_tensor *self);
