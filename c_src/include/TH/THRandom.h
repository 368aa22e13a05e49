/* Random numbers. A seed gives the same stream as it did in Torch7. Threads that share a generator
 * need a lock. */
#ifndef TH_RANDOM_INC
#define TH_RANDOM_INC

#include "THGeneral.h"

#define _MERSENNE_STATE_N 624
#define _MERSENNE_STATE_M 397
#define torch_Generator "torch.Generator"

/* Torch7's layout, which is also the format of THByteTensor_getRNGState. */
typedef struct THGenerator {
  unsigned long the_initial_seed;
  int left;
  int seeded;
  unsigned long next;
  unsigned long state[_MERSENNE_STATE_N];
  double normal_x;
  double normal_y;
  double normal_rho;
  int normal_is_valid;
} THGenerator;

/* Seeded by the system. */
TH_API THGenerator *THGenerator_new(void);
/* Returns `self`. */
TH_API THGenerator *THGenerator_copy(THGenerator *self, THGenerator *from);
/* Both accept NULL. */
TH_API void THGenerator_free(THGenerator *self);
TH_API int THGenerator_isValid(THGenerator *self);

/* Takes a seed from the system, and returns it. */
TH_API unsigned long THRandom_seed(THGenerator *generator);
/* The stream depends only on the low 32 bits. */
TH_API void THRandom_manualSeed(THGenerator *generator, unsigned long seed);
TH_API unsigned long THRandom_initialSeed(THGenerator *generator);

/* 32 random bits, and 64. */
TH_API unsigned long THRandom_random(THGenerator *generator);
TH_API unsigned long THRandom_random64(THGenerator *generator);
TH_API double THRandom_uniform(THGenerator *generator, double low, double high);
TH_API double THRandom_normal(THGenerator *generator, double mean, double deviation);
/* exp of the normal distribution with these parameters. */
TH_API double THRandom_logNormal(THGenerator *generator, double mean, double deviation);
TH_API double THRandom_exponential(THGenerator *generator, double lambda);
TH_API double THRandom_cauchy(THGenerator *generator, double median, double sigma);
/* The number of trials up to the first success, where `p` is the chance of a failure. */
TH_API int THRandom_geometric(THGenerator *generator, double p);
TH_API int THRandom_bernoulli(THGenerator *generator, double p);

#endif
