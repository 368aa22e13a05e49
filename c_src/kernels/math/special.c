/* The special functions that libm lacks. */
#include <math.h>

#include "kernels/math/formulas.h"

/* From here on, the asymptotic series below are good to double precision. */
static const double series_start = 20;

/* Winitzki's closed form, good to three digits, refined by Halley's method. */
double thx_erfinv(double y) {
  double size = fabs(y);
  if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
  double logarithm = log((1 - size) * (1 + size));
  double middle = 2 / (M_PI * 0.147) + logarithm / 2;
  double x = size < 0.01 ? size : sqrt(sqrt(middle * middle - logarithm / 0.147) - middle);
  for (int step = 0; step < 3; step++) {
    double error = size < 0.5 ? erf(x) - size : (1 - size) - erfc(x);
    x -= error / (M_2_SQRTPI * exp(-x * x) + x * error);
  }
  return copysign(x, y);
}

double thx_digamma(double x) {
  if (x == 0) return copysign(INFINITY, -x);
  if (x < 0) return x == trunc(x) ? NAN : thx_digamma(1 - x) - M_PI / tan(M_PI * (x - trunc(x)));
  double sum = 0;
  for (; x < series_start; x++) sum -= 1 / x;
  double z = 1 / (x * x);
  return sum + log(x) - 0.5 / x -
         z * (1. / 12 - z * (1. / 120 - z * (1. / 252 - z * (1. / 240 - z / 132))));
}

double thx_trigamma(double x) {
  if (x < 0) {
    double sine = sin(M_PI * (x - trunc(x)));
    return M_PI * M_PI / (sine * sine) - thx_trigamma(1 - x);
  }
  double sum = 0;
  for (; x < series_start; x++) sum += 1 / (x * x);
  double z = 1 / (x * x);
  return sum + z / 2 +
         (1 + z * (1. / 6 - z * (1. / 30 - z * (1. / 42 - z * (1. / 30 - z * 5 / 66))))) / x;
}
