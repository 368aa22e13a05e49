/* Chooses how a math call reaches the backend, and runs it through the host if it does not. As in
 * kernels/offload.h, a call that is not plainly valid is declined. */
#include "thc/dispatch.h"

#include "kernels/copy.h"
#include "kernels/math/generator.h"
#include "kernels/math/table.h"
#include "kernels/size_list.h"
#include "thc/results.h"

#define IS_OF_FAMILY(self, family) ((self)->operation->run == thx_math_##family)

/* A request whose tensors have the right types, and are on one cuda device. */
typedef struct {
  const thx_request *request;
  const thx_operation *operation;
  thx_request_tensors tensors;
  const thx_backend *backend;
  thx_device device;
} device_call;

/* The first `in_step` inputs go element by element. */
static thx_status add_inputs_and_values(thx_job *job, const device_call *self, int in_step) {
  const thx_request *request = self->request;
  for (int i = 0; i < self->tensors.input_count; i++) {
    THX_TRY(thx_job_add_input(job, self->tensors.inputs[i], i < in_step));
  }
  bool are_floating = IS_OF_FAMILY(self, draw) ? self->operation->variant != THX_INTEGER
                                               : thx_is_floating(request->dtype);
  for (int i = 0; i < request->value_count; i++) {
    thx_job_add_number(job, are_floating, (void *)&request->values[i]);
  }
  return THX_OK;
}

/* ---- Results whose shape is known here: the backend's `run` writes them ---- */

static thx_status finish_run(thx_job *job, const device_call *self) {
  bool reduces = IS_OF_FAMILY(self, reduce) || IS_OF_FAMILY(self, reduce_all);
  bool is_in_step = IS_OF_FAMILY(self, map) || IS_OF_FAMILY(self, reduce_all);
  int variant = self->operation->variant;
  int64_t dim = self->request->dim, biased = self->request->flag;
  int in_step = is_in_step ? THX_JOB_TENSORS : IS_OF_FAMILY(self, product);
  THX_TRY(add_inputs_and_values(job, self, in_step));
  if (IS_OF_FAMILY(self, reduce)) thx_job_add_number(job, false, &dim);
  if (reduces && (variant == THX_VARIANCE || variant == THX_DEVIATION)) {
    thx_job_add_number(job, false, &biased);
  }
  return thx_job_run(job, self->operation->name);
}

static thx_status write_result(thx_tensor *result, const void *call) {
  const device_call *self = call;
  if (IS_OF_FAMILY(self, constant)) {
    return thx_offload_fill(result, THX_DTYPE_Int, &self->operation->variant);
  }
  if (IS_OF_FAMILY(self, reshape)) return thx_offload_copy(result, self->request->inputs[0], true);
  thx_job job;
  thx_job_begin(&job);
  thx_status status = thx_job_add_result(&job, result);
  return thx_job_end(&job, status ? status : finish_run(&job, self));
}

static thx_status write_number(const device_call *self, thx_wide *answer) {
  thx_job job;
  thx_job_begin(&job);
  thx_job_add_number(&job, thx_is_floating(self->request->dtype) && !IS_OF_FAMILY(self, equal),
                     answer);
  return thx_job_end(&job, finish_run(&job, self));
}

/* The dimension that a reduction drops from its results, or THX_NO_DIM. */
static int dropped_dim(const device_call *self) {
  int variant = self->operation->variant;
  bool selects = IS_OF_FAMILY(self, order) && variant != THX_SORT && variant != THX_TOP;
  bool drops = (selects || IS_OF_FAMILY(self, reduce)) && !self->request->keepdim;
  return drops && self->request->inputs[0]->nDimension > 1 ? self->request->dim : THX_NO_DIM;
}

/* A result is resized first, which must not give an empty input elements. */
static thx_status write_shaped(const device_call *self, const thx_geometry *shape) {
  for (int i = 0; i < self->tensors.input_count; i++) {
    if (self->tensors.inputs[i]->nDimension == 0) return THX_DECLINED;
  }
  return thx_result_write(self->request->outputs[0], shape, dropped_dim(self), write_result, self);
}

static thx_status write_like_input(const device_call *self) {
  thx_geometry shape;
  int dim = self->request->dim;
  if (!thx_load_th_shape(self->request->inputs[0], &shape)) return THX_DECLINED;
  if (IS_OF_FAMILY(self, reduce)) {
    if (dim < 0 || dim >= shape.rank) return THX_DECLINED;
    shape.size[dim] = 1;
    if (dropped_dim(self) != THX_NO_DIM) thx_geometry_remove(&shape, dim);
  }
  return write_shaped(self, &shape);
}

static thx_status write_listed(const device_call *self) {
  const int64_t *size = self->request->list;
  thx_geometry shape;
  if (thx_rank_check(self->request->count[0], size) ||
      thx_geometry_shape(&shape, thx_size_list_rank(self->request->count[0], size), size, NULL) ||
      shape.rank == 0) {
    return THX_DECLINED;
  }
  return write_shaped(self, &shape);
}

/* rand and randn are uniform and normal, between 0 and 1. */
static thx_status draw_listed(const device_call *self) {
  thx_request request = *self->request;
  device_call draw = *self;
  request.op = request.op == THX_OP_rand ? THX_OP_uniform : THX_OP_normal;
  request.values[0].floating = 0, request.values[1].floating = 1, request.value_count = 2;
  draw.request = &request;
  draw.operation = thx_operation_of(request.op);
  return write_listed(&draw);
}

/* ---- All others: the backend's `compute` checks their shapes ---- */

static bool updates_in_place(const device_call *self) {
  return IS_OF_FAMILY(self, index_update) || IS_OF_FAMILY(self, scatter) ||
         IS_OF_FAMILY(self, put) || IS_OF_FAMILY(self, masked_update) ||
         IS_OF_FAMILY(self, bernoulli) || IS_OF_FAMILY(self, alias_draw);
}

static thx_status finish_task(thx_job *job, const device_call *self, thx_tensor **computed) {
  const thx_request *request = self->request;
  THX_TRY(thx_job_reserve(job, self->tensors.input_count + 1));
  if (updates_in_place(self)) THX_TRY(thx_job_add_result(job, request->outputs[0]));
  THX_TRY(add_inputs_and_values(job, self, 0));
  thx_backend_task task = {.name = self->operation->name,
                           .dtype = request->dtype,
                           .device = self->device,
                           .dim = request->dim,
                           .keepdim = request->keepdim,
                           .flag = request->flag,
                           .counts = {request->count[0], request->count[1]},
                           .operand_count = job->count,
                           .operands = job->operands};
  return self->backend->compute(self->backend->context, &task, computed);
}

/* As in TH, a sequence fills a result of any shape that has the right number of elements. */
static thx_status deliver(const device_call *self, thx_tensor **computed) {
  thx_tensor *const *results = self->request->outputs;
  if ((IS_OF_FAMILY(self, range) || IS_OF_FAMILY(self, space)) &&
      thx_tensor_numel(results[0]) == thx_tensor_numel(computed[0])) {
    return thx_tensor_copy_flat(results[0], computed[0]);
  }
  return thx_results_deliver(self->tensors.output_count, results, computed, dropped_dim(self));
}

/* gather resizes only an empty result. Of a larger one than its index, it writes a corner. */
static bool gathers_whole_result(const thx_request *request) {
  thx_geometry shape;
  thx_shape index = thx_tensor_shape(request->inputs[0]);
  return !thx_load_th_shape(request->outputs[0], &shape) ||
         thx_geometry_has_sizes(&shape, index.rank, index.size);
}

static thx_status compute(const device_call *self) {
  const thx_request *request = self->request;
  if (!self->backend->compute || request->from_one ||
      !thx_results_are_writable(self->tensors.output_count, request->outputs) ||
      (IS_OF_FAMILY(self, gather) && !gathers_whole_result(request))) {
    return THX_DECLINED;
  }
  thx_tensor *computed[THX_MAX_OUTPUTS] = {NULL};
  thx_job job;
  thx_job_begin(&job);
  thx_status status = thx_job_end(&job, finish_task(&job, self, computed));
  if (status == THX_OK && !updates_in_place(self)) status = deliver(self, computed);
  for (int o = 0; o < THX_MAX_OUTPUTS; o++) thx_tensor_free(computed[o]);
  return status;
}

static thx_status run_on_device(const thx_request *request, thx_wide *answer) {
  device_call call = {request, thx_operation_of(request->op), .backend = thx_backend_current()};
  const device_call *self = &call;
  if (!call.backend || !call.backend->run) return THX_DECLINED;
  if (thx_request_check(request, &call.tensors)) return THX_DECLINED;
  int output_count = call.tensors.output_count;
  call.device = thx_tensor_home(output_count ? request->outputs[0] : request->inputs[0]);
  if (!thx_device_is_cuda(call.device) || call.device >= call.backend->device_count) {
    return THX_DECLINED;
  }
  if (output_count == 0) return write_number(self, answer);
  if (IS_OF_FAMILY(self, draw)) return write_result(request->outputs[0], self);
  if (IS_OF_FAMILY(self, draw_sized)) return draw_listed(self);
  if (IS_OF_FAMILY(self, reshape) || request->op == THX_OP_zeros || request->op == THX_OP_ones) {
    return write_listed(self);
  }
  bool is_like_input = IS_OF_FAMILY(self, map) || IS_OF_FAMILY(self, product) ||
                       IS_OF_FAMILY(self, constant) || IS_OF_FAMILY(self, reduce);
  return is_like_input && output_count == 1 ? write_like_input(self) : compute(self);
}

/* ---- Through the host ---- */

static thx_status run_with_new_generator(const thx_request *request, thx_wide *answer) {
  unsigned long system_seed;
  THX_TRY(thx_system_seed(&system_seed));
  int64_t seed = (int64_t)system_seed;
  const thx_tensor *result = request->outputs[0];
  thx_device device = thx_tensor_is_cuda(result) ? thx_tensor_home(result) : 0;
  THX_TRY(thx_backend_query(THX_QUERY_SEED, device, &seed));
  THGenerator generator;
  thx_generator_seed(&generator, (unsigned long)seed);
  thx_request seeded = *request;
  seeded.generator = &generator;
  return thx_math_run(&seeded, answer);
}

static thx_status run_anywhere(const thx_request *request, thx_wide *answer) {
  thx_status status = run_on_device(request, answer);
  if (status != THX_DECLINED) return status;
  return request->generator ? run_with_new_generator(request, answer)
                            : thx_math_run(request, answer);
}

/* ---- Where THC differed from TH ---- */

static void restate_draw(thx_request *request) {
  thx_wide *values = request->values;
  bool is_wide = request->dtype == THX_DTYPE_Long || request->dtype == THX_DTYPE_Double;
  if (request->op == THX_OP_geometric && values[0].floating > 0 && values[0].floating < 1) {
    values[0].floating = 1 - values[0].floating;        /* THC took the chance of a success */
  } else if (request->op == THX_OP_random && is_wide) { /* TH drew 32 bits */
    request->op = THX_OP_clampedRandom, request->value_count = 2;
    values[0].integer = 0;
    values[1].integer = request->dtype == THX_DTYPE_Long ? INT64_MAX : (INT64_C(1) << 53) + 1;
  } else if (request->op == THX_OP_normal && values[1].floating == 0) { /* TH refused it */
    request->op = THX_OP_uniform, values[1] = values[0];
  }
}

static bool writes_shared_elements(const thx_request *request) {
  thx_tensor *result = request->outputs[0];
  if (!result || !request->inputs[0] || !thx_tensor_is_cuda(result)) return false;
  if (thx_tensor_is_contiguous(result, THX_FORMAT_CONTIGUOUS)) return false;
  thx_shape ours = thx_tensor_shape(result), theirs = thx_tensor_shape(request->inputs[0]);
  return ours.rank == theirs.rank && thx_lists_equal(ours.rank, ours.size, theirs.size) &&
         !thx_results_are_writable(1, &result);
}

/* Where elements are one place in memory, TH updated it once for each. THC worked on a copy. */
static thx_status map_through_copy(thx_request *request, thx_wide *answer) {
  thx_tensor *result = request->outputs[0];
  thx_tensor *copy = thx_tensor_clone(result, result->thx_type, thx_tensor_home(result),
                                      THX_FORMAT_CONTIGUOUS, NULL);
  if (!copy) return thx_error_status();
  request->outputs[0] = copy;
  thx_status status = run_anywhere(request, answer);
  if (status == THX_OK) status = thx_tensor_copy_flat(result, copy);
  thx_tensor_free(copy);
  return status;
}

thx_status thx_cuda_math(const thx_request *given, thx_wide *answer) {
  thx_request request = *given;
  if (request.generator) restate_draw(&request);
  if (thx_operation_of(request.op)->run != thx_math_map) return run_anywhere(&request, answer);
  request.flag = true;
  if (writes_shared_elements(&request)) return map_through_copy(&request, answer);
  return run_anywhere(&request, answer);
}
