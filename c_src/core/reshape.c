/* The views that give the elements another shape or another type. */
#include "core/tensor.h"

/* ---- expand and broadcasting ---- */

thx_status thx_geometry_expand(thx_geometry *self, int rank, const int64_t *size) {
  THX_TRY(thx_rank_check(rank, size));
  thx_geometry old;
  thx_geometry_copy(&old, self);
  int added = rank - old.rank;
  if (added < 0) {
    return thx_refuse(
        "expand(%s, size=%s): the number of sizes provided (%d) must be greater or equal to the "
        "number of dimensions in the tensor (%d)",
        thx_list_text(old.rank, old.size).text, thx_list_text(rank, size).text, rank, old.rank);
  }
  self->rank = rank;
  for (int d = rank - 1; d >= 0; d--) {
    bool is_new = d < added;
    if (is_new && size[d] == -1) {
      return thx_refuse(
          "The expanded size of the tensor (-1) isn't allowed in a leading, non-existing "
          "dimension %d",
          d);
    }
    int64_t had = is_new ? 1 : old.size[d - added], wanted = size[d] == -1 ? had : size[d];
    if (had != wanted && had != 1) {
      return thx_refuse(
          "The expanded size of the tensor (%ld) must match the existing size (%ld) at "
          "non-singleton dimension %d.  Target sizes: %s.  Tensor sizes: %s",
          wanted, had, d, thx_list_text(rank, size).text, thx_list_text(old.rank, old.size).text);
    }
    self->size[d] = wanted;
    self->stride[d] = had != wanted || old.rank == 0 ? 0
                      : is_new ? thx_checked_product(self->size[d + 1], self->stride[d + 1])
                               : old.stride[d - added];
  }
  return THX_OK;
}

thx_status thx_geometry_broadcast(thx_geometry *self, int rank, const int64_t *size) {
  THX_TRY(thx_rank_check(rank, size));
  int own_rank = self->rank;
  self->rank = (int)thx_max(own_rank, rank);
  for (int back = 1; back <= self->rank; back++) {
    int64_t a = back <= own_rank ? self->size[own_rank - back] : 1;
    int64_t b = back <= rank ? size[rank - back] : 1;
    if (a != b && a != 1 && b != 1) {
      return thx_refuse(
          "The size of tensor a (%ld) must match the size of tensor b (%ld) at non-singleton "
          "dimension %d",
          a, b, self->rank - back);
    }
    self->size[self->rank - back] = a == 1 ? b : a;
  }
  return THX_OK;
}

thx_tensor *thx_tensor_expand(const thx_tensor *self, int rank, const int64_t *size) {
  THX_RETURN_VIEW(self, thx_geometry_expand(&view, rank, size));
}

/* ---- view ---- */

thx_status thx_sizes_infer(int rank, const int64_t *size, int64_t numel, int64_t *inferred) {
  THX_TRY(thx_rank_check(rank, size));
  int unknown = -1;
  int64_t known = 1;
  for (int d = 0; d < rank; d++) {
    if (size[d] < -1) {
      return thx_refuse("invalid shape dimension %ld at index %d of shape %s", size[d], d,
                        thx_list_text(rank, size).text);
    }
    if (size[d] == -1 && unknown >= 0) return thx_refuse("only one dimension can be inferred");
    if (size[d] == -1) unknown = d;
    if (size[d] >= 0) known = thx_checked_product(known, size[d]);
    inferred[d] = size[d];
  }
  if (known != numel && (unknown < 0 || known <= 0 || numel % known != 0)) {
    return thx_refuse("shape '%s' is invalid for input of size %ld", thx_list_text(rank, size).text,
                      numel);
  }
  if (unknown >= 0 && known == 0) {
    return thx_refuse(
        "cannot reshape tensor of 0 elements into shape %s because the unspecified dimension size "
        "-1 can be any value and is ambiguous",
        thx_list_text(rank, size).text);
  }
  if (unknown >= 0) inferred[unknown] = numel / known;
  return THX_OK;
}

/* The old dimensions fall into runs that are evenly spaced in memory. The new ones must share out
 * each run exactly, innermost first. */
static bool share_out_runs(const thx_geometry *old, int rank, const int64_t *size,
                           int64_t *stride) {
  int next = rank - 1;
  for (int d = old->rank - 1; d >= 0;) {
    int64_t step = old->stride[d], length = old->size[d], shared = 1;
    for (d--; d >= 0 && (old->size[d] == 1 || old->stride[d] == thx_checked_product(length, step));
         d--) {
      length = thx_checked_product(length, old->size[d]);
    }
    for (; next >= 0 && (shared < length || size[next] == 1); next--) {
      stride[next] = thx_checked_product(shared, step);
      shared = thx_checked_product(shared, size[next]);
    }
    if (shared != length) return false;
  }
  return next < 0;
}

bool thx_geometry_view(thx_geometry *self, int rank, const int64_t *size) {
  int64_t stride[THX_MAX_RANK];
  if (self->rank == 0 || thx_geometry_numel(self) == 0) {
    if (thx_geometry_has_sizes(self, rank, size)) return true;
    int64_t next = 1;
    for (int d = rank - 1; d >= 0; d--) {
      stride[d] = next;
      next = thx_checked_product(next, thx_max(size[d], 1));
    }
  } else if (!share_out_runs(self, rank, size, stride)) {
    return false;
  }
  self->rank = rank;
  for (int d = 0; d < rank; d++) {
    self->size[d] = size[d];
    self->stride[d] = stride[d];
  }
  return true;
}

static thx_status view_sizes(thx_geometry *view, int rank, const int64_t *size) {
  int64_t inferred[THX_MAX_RANK];
  THX_TRY(thx_sizes_infer(rank, size, thx_geometry_numel(view), inferred));
  if (thx_geometry_view(view, rank, inferred)) return THX_OK;
  return thx_refuse(
      "view size is not compatible with input tensor's size and stride (at least one dimension "
      "spans across two contiguous subspaces). Use .reshape(...) instead.");
}

thx_tensor *thx_tensor_view(const thx_tensor *self, int rank, const int64_t *size) {
  THX_RETURN_VIEW(self, view_sizes(&view, rank, size));
}

/* ---- Another element type ---- */

static thx_status refuse_retyping(const char *what, int64_t ratio, int64_t value, thx_dtype from,
                                  thx_dtype to) {
  return thx_refuse("self.%s must be %s%ld to view %s as %s (different element sizes), but got %ld",
                    what, ratio == 1 ? "" : "divisible by ", ratio, thx_dtype_name(from),
                    thx_dtype_name(to), value);
}

/* Splits or joins the elements along the last dimension. */
static thx_status retype(thx_geometry *view, thx_dtype from, thx_dtype to) {
  THX_TRY(thx_dtype_check(to));
  int64_t split = thx_element_size(from) / thx_element_size(to);
  int64_t joined = thx_element_size(to) / thx_element_size(from);
  int last = view->rank - 1;
  if (split == joined) return THX_OK;
  if (last < 0) {
    return thx_refuse("self.dim() cannot be 0 to view %s as %s (different element sizes)",
                      thx_dtype_name(from), thx_dtype_name(to));
  }
  if (joined && view->size[last] % joined) {
    return refuse_retyping("size(-1)", joined, view->size[last], from, to);
  }
  if (joined && view->offset % joined) {
    return refuse_retyping("storage_offset()", joined, view->offset, from, to);
  }
  if (view->stride[last] != 1)
    return refuse_retyping("stride(-1)", 1, view->stride[last], from, to);
#define CONVERT(value) (joined ? (value) / joined : thx_checked_product(value, split))
  for (int d = 0; d < last; d++) {
    if (joined && view->stride[d] % joined) {
      return refuse_retyping("stride()", joined, view->stride[d], from, to);
    }
    view->stride[d] = CONVERT(view->stride[d]);
  }
  view->size[last] = CONVERT(view->size[last]);
  view->offset = CONVERT(view->offset);
#undef CONVERT
  return THX_OK;
}

thx_tensor *thx_tensor_view_dtype(const thx_tensor *self, thx_dtype dtype) {
  thx_geometry view;
  if (thx_tensor_load(self, &view) || retype(&view, self->thx_type, dtype)) return NULL;
  return thx_tensor_derive(self, dtype, &view);
}

static thx_status split_complex(thx_geometry *view, thx_dtype from, thx_dtype *to) {
  if (from != THX_DTYPE_ComplexFloat && from != THX_DTYPE_ComplexDouble) {
    return thx_refuse("view_as_real is only supported for complex tensors");
  }
  *to = from == THX_DTYPE_ComplexFloat ? THX_DTYPE_Float : THX_DTYPE_Double;
  THX_TRY(thx_geometry_insert(view, view->rank, 1, 1));
  return retype(view, from, *to);
}

static thx_status join_complex(thx_geometry *view, thx_dtype from, thx_dtype *to) {
  if (from != THX_DTYPE_Float && from != THX_DTYPE_Double) {
    return thx_refuse("view_as_complex is only supported for Float and Double tensors, not %s",
                      thx_dtype_name(from));
  }
  if (view->rank == 0 || view->size[view->rank - 1] != 2) {
    return thx_refuse("Tensor must have a last dimension of size 2");
  }
  *to = from == THX_DTYPE_Float ? THX_DTYPE_ComplexFloat : THX_DTYPE_ComplexDouble;
  for (int d = 0; d < view->rank; d++) {
    if (view->size[d] == 1) view->stride[d] &= ~1; /* never stepped along, so it may be odd */
  }
  THX_TRY(retype(view, from, *to));
  view->rank--;
  return THX_OK;
}

thx_tensor *thx_tensor_view_as_real(const thx_tensor *self) {
  thx_geometry view;
  thx_dtype dtype;
  if (thx_tensor_load(self, &view) || split_complex(&view, self->thx_type, &dtype)) return NULL;
  return thx_tensor_derive(self, dtype, &view);
}

thx_tensor *thx_tensor_view_as_complex(const thx_tensor *self) {
  thx_geometry view;
  thx_dtype dtype;
  if (thx_tensor_load(self, &view) || join_complex(&view, self->thx_type, &dtype)) return NULL;
  return thx_tensor_derive(self, dtype, &view);
}
