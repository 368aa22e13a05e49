/* Torch7's views. The messages begin as Torch7's did, and blame the same arguments. */
#include "legacy/views.h"

#include <stdlib.h>

static thx_status check_dim(const thx_geometry *view, int dim, int argument) {
  if (THX_LIKELY(dim >= 0 && dim < view->rank)) return THX_OK;
  return thx_refuse_argument(argument, "out of range: a %dD tensor has no dimension %d", view->rank,
                             dim);
}

static thx_status check_index(const thx_geometry *view, int dim, long index) {
  if (THX_LIKELY(index >= 0 && index < view->size[dim])) return THX_OK;
  return thx_refuse_argument(3, "out of range: index %ld in a dimension of size %ld", index,
                             view->size[dim]);
}

thx_status thx_legacy_narrow(thx_geometry *view, const thx_tensor *source, int dim, long first,
                             long size) {
  THX_TRY(thx_legacy_load(source, view));
  THX_TRY(check_dim(view, dim, 2));
  THX_TRY(check_index(view, dim, first));
  if (size <= 0 || size > view->size[dim] - first) {
    return thx_refuse_argument(4, "out of range: %ld elements from %ld in a dimension of size %ld",
                               size, first, view->size[dim]);
  }
  thx_geometry_narrow(view, dim, first, size);
  return THX_OK;
}

thx_status thx_legacy_select(thx_geometry *view, const thx_tensor *source, int dim, long index) {
  THX_TRY(thx_legacy_load(source, view));
  if (view->rank < 2) return thx_refuse_argument(1, "cannot select on a vector");
  THX_TRY(check_dim(view, dim, 2));
  THX_TRY(check_index(view, dim, index));
  thx_geometry_narrow(view, dim, index, 1);
  thx_geometry_remove(view, dim);
  return THX_OK;
}

thx_status thx_legacy_transpose(thx_geometry *view, const thx_tensor *source, int dim1, int dim2) {
  THX_TRY(thx_legacy_load(source, view));
  THX_TRY(check_dim(view, dim1, 1));
  THX_TRY(check_dim(view, dim2, 2));
  thx_geometry_transpose(view, dim1, dim2);
  return THX_OK;
}

thx_status thx_legacy_unfold(thx_geometry *view, const thx_tensor *source, int dim, long size,
                             long step) {
  THX_TRY(thx_legacy_load(source, view));
  if (view->rank == 0) return thx_refuse_argument(1, "cannot unfold an empty tensor");
  THX_TRY(check_dim(view, dim, 2));
  if (size < 0 || size > view->size[dim]) {
    return thx_refuse_argument(3, "out of range: a window of %ld in a dimension of size %ld", size,
                               view->size[dim]);
  }
  if (step <= 0) return thx_refuse_argument(4, "invalid step %ld", step);
  return thx_geometry_unfold(view, dim, size, step);
}

thx_status thx_legacy_squeeze(thx_geometry *view, const thx_tensor *source) {
  THX_TRY(thx_legacy_load(source, view));
  if (view->rank == 0) return thx_tensor_load(source, view);
  for (int d = view->rank - 1; d >= 0; d--) {
    if (view->size[d] == 1) thx_geometry_remove(view, d);
  }
  return view->rank == 0 ? thx_geometry_unsqueeze(view, 0) : THX_OK;
}

thx_status thx_legacy_squeeze1d(thx_geometry *view, const thx_tensor *source, int dim) {
  THX_TRY(thx_legacy_load(source, view));
  if (dim < 0 || dim >= view->rank) {
    return thx_refuse_argument(2, "dimension out of range: %d, for a %dD tensor", dim, view->rank);
  }
  if (view->size[dim] == 1 && view->rank > 1) thx_geometry_remove(view, dim);
  return THX_OK;
}

thx_status thx_legacy_unsqueeze1d(thx_geometry *view, const thx_tensor *source, int dim) {
  THX_TRY(thx_legacy_load(source, view));
  if (dim < 0 || dim > view->rank) {
    return thx_refuse_argument(2, "dimension out of range: %d, for a %dD tensor", dim, view->rank);
  }
  if (view->rank == 0) return thx_refuse_argument(2, "cannot unsqueeze empty tensor");
  return thx_geometry_unsqueeze(view, dim);
}

static thx_status check_list(const thx_storage *size) {
  THX_TRY(thx_require(size, "list of sizes"));
  return thx_rank_check(size->size, size->data);
}

thx_status thx_legacy_view(thx_geometry *view, const thx_tensor *source, const thx_storage *size) {
  int64_t inferred[THX_MAX_RANK];
  THX_TRY(thx_tensor_load(source, view));
  THX_TRY(check_list(size));
  int64_t numel = thx_geometry_numel(view);
  if (size->size == 0 && numel == 0) return THX_OK;
  THX_TRY(thx_sizes_infer((int)size->size, size->data, numel, inferred));
  if (thx_geometry_view(view, (int)size->size, inferred)) return THX_OK;
  return thx_refuse_argument(1, "input is not contiguous");
}

static thx_status load_to_expand(thx_geometry *view, const thx_tensor *source) {
  THX_TRY(thx_legacy_load(source, view));
  return view->rank > 0 ? THX_OK : thx_refuse("can't expand an empty tensor");
}

thx_status thx_legacy_expand(thx_geometry *view, const thx_tensor *source,
                             const thx_storage *size) {
  THX_TRY(load_to_expand(view, source));
  THX_TRY(check_list(size));
  return thx_geometry_expand(view, (int)size->size, size->data);
}

thx_status thx_legacy_show(thx_tensor *self, const thx_tensor *source, const thx_geometry *view) {
  THX_TRY(thx_legacy_check_type(self, source->thx_type));
  return thx_tensor_assign(self, source->storage, view);
}

/* Makes every view, and readies every result, so that what remains cannot fail. */
static thx_status prepare_expansions(thx_tensor **results, thx_tensor **sources, int count,
                                     thx_tensor **views) {
  thx_geometry shape = {.rank = 0}, view;
  for (int i = 0; i < count; i++) {
    THX_TRY(load_to_expand(&view, sources[i]));
    THX_TRY(thx_geometry_broadcast(&shape, view.rank, view.size));
  }
  for (int i = 0; i < count; i++) {
    THX_TRY(thx_legacy_check_type(results[i], sources[i]->thx_type));
    THX_TRY(thx_device_mismatch(thx_tensor_home(results[i]), thx_tensor_home(sources[i])));
    THX_TRY(thx_tensor_reserve(results[i], shape.rank));
    views[i] = thx_tensor_expand(sources[i], shape.rank, shape.size);
    if (!views[i]) return thx_error_status();
  }
  return THX_OK;
}

thx_status thx_legacy_expand_all(thx_tensor **results, thx_tensor **sources, int count) {
  if (count < 1) return thx_refuse_argument(3, "expected at least one tensor, not %d", count);
  THX_TRY(thx_require(results ? sources : NULL, "array of tensors"));
  thx_tensor **views = calloc((size_t)count, sizeof *views);
  if (!views) return thx_fail_allocation((size_t)count * sizeof *views);
  thx_status status = prepare_expansions(results, sources, count, views);
  for (int i = 0; i < count; i++) {
    if (status == THX_OK) status = thx_tensor_set(results[i], views[i]);
    thx_tensor_free(views[i]);
  }
  free(views);
  return status;
}
