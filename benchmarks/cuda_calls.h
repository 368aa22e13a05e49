void add(THCudaTensor *a, THCudaTensor *b, THCudaTensor *out);
/* Makes the call named `row` so many times, as an extension does between its own kernels. */
void repeat(const char *row, int times, THCudaTensor *a, THCudaTensor *b, THCudaTensor *out);
/* For each sample: out[i] = 0, then out[i] += weight * batch[i]. */
void per_sample(THCudaTensor *batch, THCudaTensor *weight, THCudaTensor *out);
