/* Checks what all requests have in common, and hands each to its implementation. */
#include <string.h>

#include "kernels/math/formulas.h"
#include "kernels/math/generator.h"
#include "kernels/math/small.h"

/* thx_small_FAMILY if THX_SMALL_FAMILY is a comma, and otherwise NULL. */
#define SECOND(first, second, ...) second
#define SECOND_OF(...) SECOND(__VA_ARGS__)
#define SHORT_PATH(family) SECOND_OF(THX_SMALL_##family thx_small_##family, NULL, )

const thx_operation thx_operations[] = {
#define ENTRY(name, family, variant, types) \
  {#name, thx_math_##family, variant, types, SHORT_PATH(family)},
    THX_OPERATIONS(ENTRY)
#undef ENTRY
};

const char *thx_op_name(thx_op op) { return thx_operations[op].name; }

static thx_dtype dtype_of(char letter, thx_dtype own) {
  switch (letter) {
    case 'B':
      return THX_DTYPE_Byte;
    case 'I':
      return THX_DTYPE_Int;
    case 'L':
      return THX_DTYPE_Long;
    case 'F':
      return THX_DTYPE_Float;
    case 'D':
      return THX_DTYPE_Double;
    default:
      return own;
  }
}

/* `first` is the call's first tensor, which has been checked unless it is `tensor`. */
static thx_status check_tensor(const thx_tensor *tensor, char letter, thx_dtype own,
                               const thx_tensor *first) {
  THX_TRY(thx_require(tensor, "tensor"));
  thx_dtype dtype = dtype_of(letter, own);
  bool is_modern_mask = letter == 'B' && tensor->thx_type == THX_DTYPE_Bool;
  if (tensor->thx_type != dtype && !is_modern_mask) {
    return thx_refuse("expected a %s tensor, but got a %s tensor", thx_dtype_name(dtype),
                      thx_dtype_name(tensor->thx_type));
  }
  thx_device device = thx_tensor_home(tensor);
  if (device != thx_tensor_home(first)) {
    return thx_refuse("expected all tensors to be on the same device, but found %s and %s",
                      thx_device_text(thx_tensor_home(first)).text, thx_device_text(device).text);
  }
  if (device != THX_DEVICE_META) return THX_OK;
  return thx_fail(THX_ERROR_UNSUPPORTED, "a meta tensor has no elements to compute with");
}

thx_status thx_request_check(const thx_request *request, thx_request_tensors *tensors) {
  const char *types = thx_operations[request->op].types, *input_types = strchr(types, '<') + 1;
  int output_count = (int)(input_types - types) - 1;
  const thx_tensor *first = output_count ? request->outputs[0] : request->inputs[0];
  bool is_list = *input_types == '*';
  const thx_tensor *const *inputs = is_list ? request->list : request->inputs;
  int count = (int)(is_list ? request->count[0] : (int64_t)strlen(input_types));
  if (is_list && count <= 0) return thx_refuse("invalid number of inputs %d", count);
  THX_TRY(thx_require(inputs, "list of tensors"));
  if (request->dtype >= THX_DTYPE_ComplexFloat) {
    return thx_fail(THX_ERROR_UNSUPPORTED, "there is no math for complex tensors");
  }
  for (int o = 0; o < output_count; o++) {
    THX_TRY(check_tensor(request->outputs[o], types[o], request->dtype, first));
  }
  for (int i = 0; i < count; i++) {
    THX_TRY(check_tensor(inputs[i], input_types[is_list ? 0 : i], request->dtype, first));
  }
  *tensors = (thx_request_tensors){output_count, count, inputs};
  return THX_OK;
}

thx_status thx_math_run(const thx_request *request, thx_wide *answer) {
  const thx_operation *entry = &thx_operations[request->op];
  thx_request_tensors tensors;
  THX_TRY(thx_request_check(request, &tensors));
  thx_call call; /* too large to clear for each small operation */
  call.request = request;
  call.variant = entry->variant;
  call.answer.integer = 0;
  call.input_count = call.open_outputs = 0;
  call.output_count = tensors.output_count;
  call.in_step = 0;
  call.accumulates = false;
  call.scratch = NULL;
  for (int o = 0; o < call.output_count; o++) {
    call.undo[o].pending = false;
    call.undo[o].spare = NULL;
  }
  thx_status status = thx_call_open_inputs(&call, tensors.input_count, tensors.inputs);
  THX_TRY(thx_call_end(&call, status == THX_OK ? entry->run(&call) : status));
  *answer = call.answer;
  return THX_OK;
}
