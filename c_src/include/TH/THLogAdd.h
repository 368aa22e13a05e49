/* Arithmetic on numbers that are kept as their logarithms. */
#ifndef TH_LOG_ADD_INC
#define TH_LOG_ADD_INC

#include "THGeneral.h"

TH_API const double THLog2Pi;
/* -DBL_MAX and 0. */
TH_API const double THLogZero;
TH_API const double THLogOne;

/* log(a + b), and log(a - b) where a >= b. */
TH_API double THLogAdd(double log_a, double log_b);
TH_API double THLogSub(double log_a, double log_b);
/* exp(-x), and 0 from 13 on. */
TH_API double THExpMinusApprox(double x);

#endif
