/* The view that Python's `tensor[key]` picks. `to_integer` is called on each item that is not an
 * int, a slice, None or an ellipsis, and gives an int or raises. */
thx_tensor *thx_glue_index(const thx_tensor *self, py_object key, py_object to_integer);
