/* The functions of one tensor type that use a generator, in the notation of THTensorMathTable.h.
 * They draw in row-major order, with the distributions of THRandom.h.
 *
 * The includer also defines THX_FLOAT and THX_DOUBLE as tensor types, and THX_DRAWN(parameter),
 * which in TH adds `THGenerator *generator` after the parameter. THC has no such argument. */

// clang-format off
#define THX_RANDOM_1(name, type, x)                          \
  THX_MATH(name, (THX_DRAWN(THX_T *self), type x), \
           OUT(self), VALUES(x), .generator = generator)
#define THX_RANDOM_2(name, type, x, y)                               \
  THX_MATH(name, (THX_DRAWN(THX_T *self), type x, type y), \
           OUT(self), VALUES(x, y), .generator = generator)
#define THX_RANDOM_BERNOULLI(name, Chances)                      \
  THX_MATH(name, (THX_DRAWN(THX_T *self), Chances *p), \
           OUT(self), IN(p), .generator = generator)
#define THX_RANDOM_SIZED(name)                                             \
  THX_MATH(name, (THX_DRAWN(THX_T *result), THX_SHAPE THLongStorage *size), \
           OUT(result), SIZES(size), .generator = generator)

/* Integers from 0 up, as far as the type and 32 bits allow. */
THX_MATH(random, (THX_DRAWN(THX_T *self)), OUT(self), .generator = generator)
/* Integers below `high`. */
THX_RANDOM_2(clampedRandom, long, low, high)
THX_MATH(cappedRandom, (THX_DRAWN(THX_T *self), long high),
         OUT(self), VALUES(0, high), .generator = generator)
THX_RANDOM_1(geometric, double, p)
THX_RANDOM_1(bernoulli, double, p)
THX_RANDOM_BERNOULLI(bernoulli_FloatTensor, THX_FLOAT)
THX_RANDOM_BERNOULLI(bernoulli_DoubleTensor, THX_DOUBLE)
THX_MATH(randperm, (THX_DRAWN(THX_T *result), long n),
         OUT(result), .count = {n}, .generator = generator)

#ifdef THX_MATH_FLOATING
THX_RANDOM_BERNOULLI(bernoulli_Tensor, THX_T)
THX_RANDOM_1(exponential, double, lambda)
THX_RANDOM_2(uniform, double, low, high)
THX_RANDOM_2(normal, double, mean, deviation)
THX_RANDOM_2(logNormal, double, mean, deviation)
THX_RANDOM_2(cauchy, double, median, sigma)
THX_RANDOM_SIZED(rand)
THX_RANDOM_SIZED(randn)
THX_MATH(normal_means, (THX_DRAWN(THX_T *result), THX_T *means, double deviation),
         OUT(result), IN(means), VALUES(0, deviation), .generator = generator)
THX_MATH(normal_stddevs, (THX_DRAWN(THX_T *result), double mean, THX_T *deviations),
         OUT(result), IN(deviations), VALUES(mean), .generator = generator)
THX_MATH(normal_means_stddevs,
         (THX_DRAWN(THX_T *result), THX_T *means, THX_T *deviations),
         OUT(result), IN(means, deviations), .generator = generator)
/* `weights` is a vector, or a matrix with one distribution in each row. */
THX_MATH(multinomial,
         (THX_DRAWN(THX_LONG *result), THX_T *weights, int samples, int replacement),
         OUT(result), IN(weights), .count = {samples}, .flag = replacement, .generator = generator)
THX_MATH(multinomialAliasSetup, (THX_T *weights, THX_LONG *aliases, THX_T *chances),
         OUT(aliases, chances), IN(weights))
THX_MATH(multinomialAliasDraw,
         (THX_DRAWN(THX_LONG *self), THX_LONG *aliases, THX_T *chances),
         OUT(self), IN(aliases, chances), .generator = generator)
#endif
// clang-format on
