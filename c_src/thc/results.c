#include "thc/results.h"

#include "kernels/copy.h"
#include "kernels/math/request.h"

bool thx_load_th_shape(const thx_tensor *tensor, thx_geometry *shape) {
  if (thx_tensor_load(tensor, shape) || thx_geometry_numel(shape) == 0) return false;
  if (shape->rank == 0) shape->rank = 1, shape->size[0] = shape->stride[0] = 1;
  return true;
}

/* What a result was before its resize. */
typedef struct {
  thx_geometry geometry;
  int64_t nbytes; /* of its storage, or -1 if it had none */
} former_state;

static thx_status remember(const thx_tensor *result, former_state *former) {
  former->nbytes = result->storage ? thx_storage_bytes(result->storage) : -1;
  return thx_tensor_load(result, &former->geometry);
}

/* A storage that had elements stays grown, since shrinking it would need memory. The error of
 * `status` is kept, as these steps neither allocate nor meet a pin that growing did not. */
static thx_status restore(thx_tensor *result, const former_state *former, thx_status status) {
  thx_storage *storage = former->nbytes < 0 ? NULL : result->storage;
  THX_TRY(thx_tensor_assign(result, storage, &former->geometry));
  if (former->nbytes == 0 && thx_storage_bytes(storage) > 0)
    THX_TRY(thx_storage_resize(storage, 0));
  return status;
}

static thx_status resize(thx_tensor *result, const thx_geometry *shape, int dropped) {
  thx_geometry now;
  if (thx_load_th_shape(result, &now)) {
    if (thx_geometry_has_sizes(&now, shape->rank, shape->size)) return THX_OK;
    if (dropped != THX_NO_DIM && dropped < now.rank && now.size[dropped] == 1) {
      thx_geometry_remove(&now, dropped);
      if (thx_geometry_has_sizes(&now, shape->rank, shape->size)) {
        return thx_tensor_place(result, result->storage, &now);
      }
    }
  }
  return thx_tensor_resize_strided(result, shape->rank, shape->size, NULL);
}

bool thx_results_are_writable(int count, thx_tensor *const *results) {
  for (int o = 0; o < count; o++) {
    thx_job job;
    thx_job_begin(&job);
    if (thx_job_end(&job, thx_job_add_result(&job, results[o]))) return false;
    for (int other = 0; other < o; other++) {
      if (results[o] == results[other]) return false;
      if (results[o]->storage && results[o]->storage == results[other]->storage) return false;
    }
  }
  return true;
}

static thx_status resize_as(thx_tensor *result, const thx_tensor *computed, int dropped) {
  thx_geometry shape;
  THX_TRY(thx_require(computed, "backend's result"));
  if (thx_load_th_shape(computed, &shape)) return resize(result, &shape, dropped);
  if (thx_tensor_numel(result) == 0) return THX_OK;
  return thx_tensor_resize_strided(result, 1, &(int64_t){0}, NULL);
}

thx_status thx_results_deliver(int count, thx_tensor *const *results, thx_tensor *const *computed,
                               int dropped) {
  former_state former[THX_MAX_OUTPUTS];
  thx_status status = THX_OK;
  for (int o = 0; o < count; o++) THX_TRY(remember(results[o], &former[o]));
  for (int o = 0; o < count && !status; o++) status = resize_as(results[o], computed[o], dropped);
  for (int o = 0; o < count && !status; o++) status = thx_tensor_copy_flat(results[o], computed[o]);
  for (int o = 0; o < count && status; o++) status = restore(results[o], &former[o], status);
  return status;
}

thx_status thx_result_write(thx_tensor *result, const thx_geometry *shape, int dropped,
                            thx_status (*write)(thx_tensor *, const void *), const void *context) {
  thx_geometry now;
  former_state former;
  bool has_elements = thx_load_th_shape(result, &now);
  if (has_elements && thx_geometry_has_sizes(&now, shape->rank, shape->size)) {
    return write(result, context);
  }
  THX_TRY(remember(result, &former));
  if (former.nbytes <= 0) { /* no input can be on this storage, and no value can be lost */
    THX_TRY(resize(result, shape, dropped));
    thx_status status = write(result, context);
    return status == THX_OK ? THX_OK : restore(result, &former, status);
  }
  if (!thx_results_are_writable(1, &result)) return THX_DECLINED;
  thx_tensor *computed = thx_tensor_empty(result->thx_type, thx_tensor_home(result), shape->rank,
                                          shape->size, THX_FORMAT_NONE);
  thx_status status = computed ? write(computed, context) : thx_error_status();
  if (status == THX_OK) status = thx_results_deliver(1, &result, &computed, dropped);
  thx_tensor_free(computed);
  return status;
}
