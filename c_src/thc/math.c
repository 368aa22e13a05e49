/* THC's typed math functions, each a request. */
#include "thc/current.h"

#include "TH/THRandom.h"
#include "THC/THCTensorMath.h"

#include "thc/dispatch.h"

/* What the rows of the random functions name, since in THC it is not their parameter. */
static THGenerator generator[1];

static thx_wide run(const thx_request *request, const char *function) {
  thx_wide answer = {0};
  thx_raise_status(thx_cuda_math(request, &answer), function, __FILE__, __LINE__);
  return answer;
}

/* The first input is copied to the result's device. */
static void run_from_host(thx_request *request, const char *function) {
  const thx_tensor *given = request->inputs[0];
  thx_device device = thx_tensor_device(request->outputs[0]);
  thx_tensor *moved =
      thx_tensor_clone(given, thx_tensor_dtype(given), device, THX_FORMAT_CONTIGUOUS, NULL);
  request->inputs[0] = moved;
  thx_status status = moved ? thx_cuda_math(request, &(thx_wide){0}) : thx_error_status();
  thx_tensor_free(moved);
  thx_raise_status(status, function, __FILE__, __LINE__);
}

#define REQUEST(name, ...) \
  &(thx_request) { .op = THX_OP_##name, .dtype = THX_REAL_DTYPE, __VA_ARGS__ }
#define THX_MATH(name, parameters, ...)                    \
  THX_CUDA_PROTOTYPE(void, THCTensor_(name), parameters) { \
    run(REQUEST(name, __VA_ARGS__), __func__);             \
  }
#define THX_MATH_VALUE(type, name, parameters, ...)              \
  THX_CUDA_PROTOTYPE(type, THCTensor_(name), parameters) {       \
    thx_wide answer = run(REQUEST(name, __VA_ARGS__), __func__); \
    return (type)THX_NARROW(type, answer);                       \
  }
#define THX_FROM_HOST(name, parameters, ...)               \
  THX_CUDA_PROTOTYPE(void, THCTensor_(name), parameters) { \
    run_from_host(REQUEST(__VA_ARGS__), __func__);         \
  }
#define THC_GENERIC_FILE "THC/generic/THCTensorMath.h"
#include "THC/THCGenerateAllTypes.h"
