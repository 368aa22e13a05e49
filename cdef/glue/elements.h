/* Moving elements between tensors, and to and from Python numbers. Long work drops the GIL. */

/* These two warn when imaginary parts are lost. */
thx_status thx_glue_copy(thx_tensor *self, const thx_tensor *source);
thx_tensor *thx_glue_clone(const thx_tensor *self, thx_dtype dtype, thx_device device,
                           thx_format format);
/* A clone with the same dtype and device. */
thx_tensor *thx_glue_duplicate(const thx_tensor *self, thx_format format);
/* Copies if `out` has the sizes, dtype and device of `source` and accepts the copy. Says whether
 * it did. Takes over `source`, which may be NULL. */
int thx_glue_move_if_alike(thx_tensor *out, thx_tensor *source);

/* The status for a value that is no bool, int, float or complex. */
enum { THX_GLUE_NOT_A_NUMBER = -1 };
thx_status thx_glue_fill(thx_tensor *self, py_object number);

/* A vector on the cpu from a list of numbers. */
thx_tensor *thx_glue_from_numbers(py_object numbers, thx_dtype dtype);
/* Writes start, start + step, ... to a vector. Both are ints, or both floats. */
thx_status thx_glue_arange(thx_tensor *self, py_object start, py_object step);
/* Nested lists, or a number. None if the core fails. */
py_object thx_glue_tolist(const thx_tensor *self);
