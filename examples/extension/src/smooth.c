#include <TH/TH.h>

/* Resizes `output`, and fills it with the mean of each run of `width` samples. */
int moving_average(THFloatTensor *signal, int width, THFloatTensor *output) {
  THArgCheck(signal->nDimension == 1, 1, "a vector is expected");
  long length = signal->size[0];
  THArgCheck(width >= 1 && width <= length, 2, "the width must be from 1 to %ld", length);

  THFloatTensor_resize1d(output, length - width + 1);
  double sum = 0;
  for (long i = 0; i < length; i++) {
    sum += THFloatTensor_get1d(signal, i);
    if (i >= width) sum -= THFloatTensor_get1d(signal, i - width);
    if (i >= width - 1) THFloatTensor_set1d(output, i - width + 1, (float)(sum / width));
  }
  return 1;
}
