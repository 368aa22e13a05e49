#include "thc/dispatch.h"

#include "kernels/copy.h"
#include "kernels/math/generator.h"
#include "kernels/math/table.h"
#include "kernels/offload.h"

/* ---- On the device. As in kernels/offload.h, whatever is not plainly valid is declined. ---- */

#define is_of_family(request, family) (thx_operation_of((request)->op)->run == thx_math_##family)

static int input_count(const thx_request *request) {
  return (int)strlen(strchr(thx_operation_of(request->op)->types, '<') + 1);
}

/* Whether every input is a T and the result, if any, is one tensor of its type, on one device. */
static bool has_plain_operands(const thx_request *request) {
  const char *types = thx_operation_of(request->op)->types, *inputs = strchr(types, '<') + 1;
  const thx_tensor *result = request->outputs[0], *first = result ? result : request->inputs[0];
  if (inputs - types != (result ? 2 : 1) || !thx_tensor_is_cuda(first)) return false;
  if (result && result->thx_type != (*types == 'B' ? THX_DTYPE_Byte : request->dtype)) return false;
  for (int i = 0; inputs[i]; i++) {
    const thx_tensor *input = request->inputs[i];
    if (inputs[i] != 'T' || !input || input->thx_type != request->dtype ||
        thx_tensor_home(input) != thx_tensor_home(first)) {
      return false;
    }
  }
  return true;
}

/* Adds the inputs, of which the first `in_step` go element by element, and the numbers. */
static thx_status finish_job(thx_job *job, const thx_request *request, int in_step) {
  thx_wide values[3];
  int64_t dim = request->dim;
  memcpy(values, request->values, sizeof values);
  for (int i = 0; i < input_count(request); i++) {
    THX_TRY(thx_job_add_input(job, request->inputs[i], i < in_step));
  }
  bool are_floating = thx_is_floating(request->dtype) || request->op == THX_OP_bernoulli;
  for (int i = 0; i < request->value_count; i++) thx_job_add_number(job, are_floating, &values[i]);
  if (is_of_family(request, reduce)) thx_job_add_number(job, false, &dim);
  return thx_job_run(job, thx_op_name(request->op));
}

static thx_status write_to(thx_tensor *result, const thx_request *request, int in_step) {
  thx_job job = {0};
  thx_status status = thx_job_add_result(&job, result);
  return thx_job_end(&job, status ? status : finish_job(&job, request, in_step));
}

static thx_status take_over(thx_tensor *result, const thx_tensor *computed) {
  if (!result->storage) return thx_tensor_set(result, computed);
  THX_TRY(thx_tensor_resize_as(result, computed, THX_FORMAT_NONE));
  return thx_tensor_copy_flat(result, computed);
}

/* A result of another shape is resized only after the work, which may still be declined. */
static thx_status write_shaped(const thx_request *request, const thx_geometry *shape, int in_step) {
  thx_tensor *result = request->outputs[0];
  thx_shape now = thx_tensor_shape(result);
  if (thx_geometry_has_sizes(shape, now.rank, now.size)) return write_to(result, request, in_step);
  /* The host's kernels have rules for keeping such a result's strides. */
  if (thx_tensor_numel(result) == thx_geometry_numel(shape)) return THX_DECLINED;
  thx_tensor *computed = thx_tensor_empty(result->thx_type, thx_tensor_home(result), shape->rank,
                                          shape->size, THX_FORMAT_NONE);
  if (!computed) return THX_DECLINED;
  thx_status status = write_to(computed, request, in_step);
  if (status == THX_OK) status = take_over(result, computed);
  thx_tensor_free(computed);
  return status;
}

static thx_status run_on_device(const thx_request *request, thx_wide *answer) {
  const thx_backend *backend = thx_backend_current();
  thx_op op = request->op;
  thx_geometry shape;
  if (!backend || !backend->run || !has_plain_operands(request)) return THX_DECLINED;
  if (op == THX_OP_uniform || op == THX_OP_normal || op == THX_OP_bernoulli) {
    return write_to(request->outputs[0], request, 0);
  }
  if (is_of_family(request, reduce_all)) {
    thx_job job = {0};
    thx_job_add_number(&job, thx_is_floating(request->dtype), answer);
    return thx_job_end(&job, finish_job(&job, request, THX_JOB_TENSORS));
  }
  if (thx_tensor_load(request->inputs[0], &shape) || shape.rank == 0) return THX_DECLINED;
  if (is_of_family(request, map) || op == THX_OP_zerosLike || op == THX_OP_onesLike) {
    return write_shaped(request, &shape, THX_JOB_TENSORS);
  }
  if (is_of_family(request, product)) return write_shaped(request, &shape, 1);
  if (!is_of_family(request, reduce) || request->dim < 0 || request->dim >= shape.rank) {
    return THX_DECLINED;
  }
  shape.size[request->dim] = 1;
  if (!request->keepdim && shape.rank > 1) thx_geometry_remove(&shape, request->dim);
  return write_shaped(request, &shape, 0);
}

/* ---- Through the host ---- */

static thx_status run_with_new_generator(const thx_request *request, thx_wide *answer) {
  unsigned long system_seed;
  THX_TRY(thx_system_seed(&system_seed));
  int64_t seed = (int64_t)system_seed;
  THX_TRY(thx_cuda_query(THX_QUERY_SEED, 0, &seed));
  THGenerator generator;
  thx_generator_seed(&generator, (unsigned long)seed);
  thx_request seeded = *request;
  seeded.generator = &generator;
  return thx_math_run(&seeded, answer);
}

thx_status thx_cuda_math(const thx_request *request, thx_wide *answer) {
  thx_status status = run_on_device(request, answer);
  if (status != THX_DECLINED) return status;
  return request->generator ? run_with_new_generator(request, answer)
                            : thx_math_run(request, answer);
}
