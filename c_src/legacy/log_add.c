/* Arithmetic on logarithms. */
#include "legacy/raise.h"
#include "TH/THLogAdd.h"

const double THLog2Pi = 1.8378770664093455;
const double THLogZero = -DBL_MAX;
const double THLogOne = 0;

double THLogAdd(double log_a, double log_b) {
  if (log_a == log_b) return log_a + M_LN2; /* also for two infinities, whose gap is NaN */
  return fmax(log_a, log_b) + log1p(exp(-fabs(log_a - log_b)));
}

double THLogSub(double log_a, double log_b) {
  if (log_a < log_b) {
    THX_RAISE(thx_refuse("log_a (%g) must not be less than log_b (%g)", log_a, log_b));
    return 0;
  }
  return log_a == log_b ? THLogZero : log_a + log(-expm1(log_b - log_a));
}

double THExpMinusApprox(double x) { return x < 13 ? exp(-x) : 0; }
