/* The extension that cuda_calls.py times. */
#include <THC/THC.h>

extern THCState *state;

void add(THCudaTensor *a, THCudaTensor *b, THCudaTensor *out) {
  THCudaTensor_resizeAs(state, out, a);
  THCudaTensor_cadd(state, out, a, 1, b);
}

void repeat(const char *row, int times, THCudaTensor *a, THCudaTensor *b, THCudaTensor *out) {
  long n = a->size[0];
  THCudaTensor *turned = THCudaTensor_newTranspose(state, a, 0, 1);
#define ROW(name, ...) \
  for (int left = strcmp(row, name) ? 0 : times; left > 0; left--) __VA_ARGS__
  ROW("new, resize and free", {
    THCudaTensor *scratch = THCudaTensor_new(state);
    THCudaTensor_resize2d(state, scratch, n, n);
    THCudaTensor_free(state, scratch);
  })
  ROW("zero", THCudaTensor_zero(state, out));
  ROW("fill", THCudaTensor_fill(state, out, 1));
  ROW("copy", THCudaTensor_copy(state, out, a));
  ROW("newContiguous", THCudaTensor_free(state, THCudaTensor_newContiguous(state, turned)));
  ROW("cadd", THCudaTensor_cadd(state, out, a, 1, b));
  ROW("gemm",
      THCudaBlas_Sgemm(state, 'n', 'n', n, n, n, 1, THCudaTensor_data(state, b), n,
                       THCudaTensor_data(state, a), n, 0, THCudaTensor_data(state, out), n));
  THCudaTensor_free(state, turned);
}

void per_sample(THCudaTensor *batch, THCudaTensor *weight, THCudaTensor *out) {
  THCudaTensor *sample = THCudaTensor_new(state), *result = THCudaTensor_new(state);
  for (long i = 0; i < batch->size[0]; i++) {
    THCudaTensor_select(state, sample, batch, 0, i);
    THCudaTensor_select(state, result, out, 0, i);
    THCudaTensor_zero(state, result);
    THCudaTensor_addmm(state, result, 1, result, 1, weight, sample);
  }
  THCudaTensor_free(state, sample);
  THCudaTensor_free(state, result);
}
