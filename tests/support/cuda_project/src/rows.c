#include <THC/THC.h>

extern THCState *state;

void launch_row_sums(THCState *state, THCudaTensor *input, THCudaTensor *output);
void launch_add_twice(THCState *state, THCudaTensor *target, THCudaDoubleTensor *source);
void launch_count(THCState *state, THCudaLongTensor *values, THCudaShortTensor *counts);

void row_sums(THCudaTensor *input, THCudaTensor *output) {
  THCAssertSameGPU(THCudaTensor_checkGPU(state, 2, input, output));
  THCudaTensor_resize1d(state, output, input->size[0]);
  launch_row_sums(state, input, output);
  THCudaCheck(cudaGetLastError());
}

void add_twice(THCudaTensor *target, THCudaDoubleTensor *source) {
  launch_add_twice(state, target, source);
  THCudaCheck(cudaGetLastError());
}

void count_values(THCudaLongTensor *values, THCudaShortTensor *counts) {
  THCudaShortTensor_zero(state, counts);
  launch_count(state, values, counts);
  THCudaCheck(cudaThreadSynchronize());
}

/* output = input * weight' */
void linear(THCudaTensor *input, THCudaTensor *weight, THCudaTensor *output) {
  long rows = input->size[0], inputs = input->size[1], outputs = weight->size[0];
  input = THCudaTensor_newContiguous(state, input);
  THCudaTensor_resize2d(state, output, rows, outputs);
  THCudaBlas_Sgemm(state, 't', 'n', outputs, rows, inputs, 1, THCudaTensor_data(state, weight),
                   inputs, THCudaTensor_data(state, input), inputs, 0,
                   THCudaTensor_data(state, output), outputs);
  THCudaTensor_free(state, input);
}

void linear_backward(THCudaTensor *input, THCudaTensor *weight, THCudaTensor *grad_output,
                     THCudaTensor *grad_input, THCudaTensor *grad_weight) {
  THCudaTensor *transposed = THCudaTensor_newTranspose(state, grad_output, 0, 1);
  THCudaTensor_addmm(state, grad_input, 0, input, 1, grad_output, weight);
  THCudaTensor_addmm(state, grad_weight, 0, weight, 1, transposed, input);
  THCudaTensor_free(state, transposed);
}

THCudaTensor *new_range(long count) {
  THCudaTensor *result = THCudaTensor_new(state);
  THCudaTensor_arange(state, result, 0, count, 1);
  return result;
}

void fill_row(THCudaTensor *matrix, long row, float value) {
  THCudaTensor *part = THCudaTensor_newSelect(state, matrix, 0, row);
  THCudaTensor_fill(state, part, value);
  THCudaTensor_free(state, part);
}

long blas_handle(void) {
#ifdef THX_HAS_CUBLAS
  return (long)THCState_getCurrentBlasHandle(state);
#else
  return THError("there is no cublas_v2.h"), 0;
#endif
}

long current_stream(void) { return (long)THCState_getCurrentStream(state); }
int warp_size(void) { return THCState_getCurrentDeviceProperties(state)->warpSize; }
float read_on_host(THCudaTensor *input) { return *THCudaTensor_data(state, input); }

/* The same tensor each time, until a count of 0 lets it go. */
THCudaTensor *kept_range(long count) {
  static THCudaTensor *kept;
  if (count == 0) return THCudaTensor_free(state, kept), kept = NULL;
  if (!kept) kept = new_range(count);
  THCudaTensor_retain(state, kept);
  return kept;
}
