#include "glue/support/objects.h"

#include "glue/shapes.h"

py_object thx_glue_ints(py_object object, const char *what) {
  int_list list;
  if (!thx_glue_read_ints(OBJECT(object), what, &list)) return 0;
  return (py_object)thx_glue_int_tuple(list.count, list.values);
}

py_object thx_glue_sizes(const thx_tensor *self) {
  return (py_object)thx_glue_int_tuple(thx_tensor_rank(self), thx_tensor_sizes(self));
}

py_object thx_glue_strides(const thx_tensor *self) {
  return (py_object)thx_glue_int_tuple(thx_tensor_rank(self), thx_tensor_strides(self));
}

thx_status thx_glue_wrap_dim(int64_t dim, int rank, int64_t *wrapped) {
  if (rank == 0) {
    PyErr_Format(PyExc_IndexError, "Dimension specified as %lld but tensor has no dimensions",
                 (long long)dim);
    return THX_ERROR_INDEX;
  }
  *wrapped = dim;
  return thx_dim_wrap(wrapped, rank);
}

static bool read_size(py_object size, int_list *sizes) {
  return thx_glue_read_ints(OBJECT(size), "size", sizes);
}

static bool read_layout(py_object size, py_object stride, int_list *sizes, int_list *strides) {
  return read_size(size, sizes) && thx_glue_read_ints(OBJECT(stride), "stride", strides);
}

thx_tensor *thx_glue_empty(py_object size, thx_dtype dtype, thx_device device, thx_format format) {
  int_list sizes;
  if (!read_size(size, &sizes)) return NULL;
  return thx_tensor_empty(dtype, device, sizes.count, sizes.values, format);
}

thx_tensor *thx_glue_empty_strided(py_object size, py_object stride, thx_dtype dtype,
                                   thx_device device) {
  int_list sizes, strides;
  if (!read_layout(size, stride, &sizes, &strides)) return NULL;
  if (sizes.count != strides.count) {
    return PyErr_Format(PyExc_RuntimeError,
                        "dimensionality of sizes (%d) must match dimensionality of strides (%d)",
                        sizes.count, strides.count),
           NULL;
  }
  return thx_tensor_empty_strided(dtype, device, sizes.count, sizes.values, strides.values);
}

thx_status thx_glue_resize(thx_tensor *self, py_object size, thx_format format) {
  int_list sizes;
  if (!read_size(size, &sizes)) return THX_ERROR_INVALID;
  return thx_tensor_resize(self, sizes.count, sizes.values, format);
}

/* PyTorch's set_ on meta always makes the strides contiguous, and lets a size of 0 zero them. */
static void meta_strides(const int_list *sizes, int_list *strides) {
  int64_t next = 1;
  for (int d = sizes->count - 1; d >= 0; d--) {
    strides->values[d] = next;
    if (__builtin_mul_overflow(next, sizes->values[d], &next)) return; /* the core will refuse */
  }
  strides->count = sizes->count;
}

thx_status thx_glue_set_storage(thx_tensor *self, thx_storage *storage, int64_t offset,
                                py_object size, py_object stride) {
  int_list sizes, strides;
  if (!read_layout(size, stride, &sizes, &strides)) return THX_ERROR_INVALID;
  if (strides.count && strides.count != sizes.count) {
    PyErr_Format(PyExc_RuntimeError, "unequal size length (%d) and stride length (%d)", sizes.count,
                 strides.count);
    return THX_ERROR_INVALID;
  }
  if (!strides.count && thx_tensor_device(self) == THX_DEVICE_META) meta_strides(&sizes, &strides);
  return thx_tensor_set_storage(self, storage, offset, sizes.count, sizes.values,
                                strides.count ? strides.values : NULL);
}

thx_tensor *thx_glue_as_strided(const thx_tensor *self, py_object size, py_object stride,
                                int64_t offset) {
  int_list sizes, strides;
  if (!read_layout(size, stride, &sizes, &strides)) return NULL;
  if (sizes.count != strides.count) {
    PyErr_SetString(PyExc_RuntimeError, "mismatch in length of strides and shape");
    return NULL;
  }
  return thx_tensor_as_strided(self, sizes.count, sizes.values, strides.values, offset);
}

thx_tensor *thx_glue_expand(const thx_tensor *self, py_object size) {
  int_list sizes;
  return read_size(size, &sizes) ? thx_tensor_expand(self, sizes.count, sizes.values) : NULL;
}

thx_tensor *thx_glue_permute(const thx_tensor *self, py_object dims) {
  int_list list;
  if (!thx_glue_read_ints(OBJECT(dims), "dims", &list)) return NULL;
  return thx_tensor_permute(self, list.count, list.values);
}

thx_tensor *thx_glue_reshape(const thx_tensor *self, py_object size) {
  int_list sizes;
  if (!read_size(size, &sizes)) return NULL;
  return thx_tensor_reshape(self, sizes.count, sizes.values, &thx_glue_gil);
}

thx_tensor *thx_glue_squeeze(const thx_tensor *self, py_object dims) {
  if (OBJECT(dims) == Py_None) return thx_tensor_squeeze(self, -1, NULL);
  int_list list;
  if (!thx_glue_read_ints(OBJECT(dims), "dim", &list)) return NULL;
  return thx_tensor_squeeze(self, list.count, list.values);
}

thx_tensor *thx_glue_view(const thx_tensor *self, py_object size) {
  int_list sizes;
  return read_size(size, &sizes) ? thx_tensor_view(self, sizes.count, sizes.values) : NULL;
}

thx_storage *thx_glue_storage(thx_tensor *self) {
  thx_storage *storage = thx_tensor_storage(self);
  if (!storage && thx_tensor_numel(self) > 0) {
    thx_error_set(THX_ERROR_INVALID, "the tensor has no storage: it was released");
    return NULL;
  }
  if (!storage) {
    storage = thx_storage_new(thx_tensor_dtype(self), thx_tensor_device(self), 0);
    if (!storage || thx_tensor_steal_storage(self, storage) != THX_OK) {
      thx_storage_free(storage);
      return NULL;
    }
  }
  thx_storage_retain(storage);
  return storage;
}

static void free_held_storage(PyObject *capsule) {
  thx_storage_free(PyCapsule_GetPointer(capsule, NULL));
}

py_object thx_glue_hold_storage(thx_storage *storage) {
  PyObject *capsule = PyCapsule_New(storage, NULL, free_held_storage);
  if (!capsule) thx_storage_free(storage);
  return (py_object)capsule;
}

void thx_glue_drop_storage(thx_tensor *self) {
  thx_storage *storage = self->storage;
  self->storage = NULL;
  thx_storage_free(storage);
}
