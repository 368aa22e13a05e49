/* Lending memory to other libraries, and borrowing theirs. */

/* These two give None if the core fails. What they lend stays pinned until the borrower lets go. */
py_object thx_glue_to_dlpack(const thx_tensor *self, int versioned, int is_copy);
/* A capsule for NumPy's __array_struct__. `numpy_dtypes` maps each thx_dtype to NumPy's, and keeps
 * them for ever. Also gives None for a tensor that is not on the cpu. */
py_object thx_glue_lend(const thx_tensor *self, py_object numpy_dtypes);

/* Consumes the capsule, on success only. */
thx_tensor *thx_glue_from_dlpack(py_object capsule);
/* `array` is a NumPy array whose elements are of type `dtype`. */
thx_tensor *thx_glue_from_array(py_object array, thx_dtype dtype);
/* A vector on host memory that `owner` keeps alive. */
thx_tensor *thx_glue_from_memory(py_object owner, void *data, int64_t count, thx_dtype dtype,
                                 int read_only);
