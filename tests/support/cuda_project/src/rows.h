/* These launch kernels. */
void row_sums(THCudaTensor *input, THCudaTensor *output);
void add_twice(THCudaTensor *target, THCudaDoubleTensor *source);
void count_values(THCudaLongTensor *values, THCudaShortTensor *counts);

/* These only call THC. */
void linear(THCudaTensor *input, THCudaTensor *weight, THCudaTensor *output);
void linear_backward(THCudaTensor *input, THCudaTensor *weight, THCudaTensor *grad_output,
                     THCudaTensor *grad_input, THCudaTensor *grad_weight);
THCudaTensor *new_range(long count);
THCudaTensor *kept_range(long count);
void fill_row(THCudaTensor *matrix, long row, float value);
long blas_handle(void);
long current_stream(void);
int warp_size(void);
float read_on_host(THCudaTensor *input);
