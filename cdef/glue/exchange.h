/* Lending memory to other libraries, and borrowing theirs. Each uintptr_t is the id() of an object.
 * What is lent stays pinned until the borrower lets go. */

/* Appends a DLPack capsule to the list `into`. */
thx_status thx_glue_to_dlpack(const thx_tensor *self, int versioned, int is_copy, uintptr_t into);
/* Appends a capsule that holds the pin, the address, the read-only flag, and then the sizes and
 * the strides in bytes, one by one. */
thx_status thx_glue_lend(const thx_tensor *self, uintptr_t into);

/* Consumes the capsule, on success only. */
thx_tensor *thx_glue_from_dlpack(uintptr_t capsule);
/* `array` is a NumPy array whose elements are of type `dtype`. */
thx_tensor *thx_glue_from_array(uintptr_t array, thx_dtype dtype);
/* A vector on host memory that `owner` keeps alive. */
thx_tensor *thx_glue_from_memory(uintptr_t owner, void *data, int64_t count, thx_dtype dtype,
                                 int read_only);
