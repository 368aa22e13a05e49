/* Generators and single random numbers. */
#include "kernels/math/generator.h"
#include "legacy/raise.h"

static thx_status seed_from_system(THGenerator *generator) {
  unsigned long seed;
  THX_TRY(thx_require(generator, "generator"));
  THX_TRY(thx_system_seed(&seed));
  thx_generator_seed(generator, seed);
  return THX_OK;
}

THGenerator *THGenerator_new(void) {
  THGenerator *self = malloc(sizeof *self);
  thx_status status = self ? seed_from_system(self) : thx_fail_allocation(sizeof *self);
  if (status == THX_OK) return self;
  free(self);
  THX_RAISE(status);
  return NULL;
}

THGenerator *THGenerator_copy(THGenerator *self, THGenerator *from) {
  if (!THX_RAISE(thx_require(self && from ? self : NULL, "generator"))) return NULL;
  return memmove(self, from, sizeof *self);
}

void THGenerator_free(THGenerator *self) { free(self); }

int THGenerator_isValid(THGenerator *self) { return thx_generator_is_valid(self); }

unsigned long THRandom_seed(THGenerator *generator) {
  return THX_RAISE(seed_from_system(generator)) ? generator->the_initial_seed : 0;
}

void THRandom_manualSeed(THGenerator *generator, unsigned long seed) {
  if (THX_RAISE(thx_require(generator, "generator"))) thx_generator_seed(generator, seed);
}

unsigned long THRandom_initialSeed(THGenerator *generator) {
  return THX_RAISE(thx_require(generator, "generator")) ? generator->the_initial_seed : 0;
}

unsigned long THRandom_random(THGenerator *generator) {
  return THX_RAISE(thx_generator_check(generator)) ? thx_generator_bits(generator) : 0;
}

unsigned long THRandom_random64(THGenerator *generator) {
  if (!THX_RAISE(thx_generator_check(generator))) return 0;
  unsigned long high = thx_generator_bits(generator);
  return high << 32 | thx_generator_bits(generator);
}

static thx_wide draw(const char *function, THGenerator *generator, thx_distribution kind,
                     double first, double second) {
  thx_wide parameters[] = {{.floating = first}, {.floating = second}};
  thx_status status = thx_generator_check(generator);
  if (status == THX_OK) status = thx_distribution_check(kind, parameters);
  if (!thx_raise_status(status, function, __FILE__, __LINE__)) return (thx_wide){0};
  return thx_distribution_draw(kind, parameters, generator);
}

double THRandom_uniform(THGenerator *generator, double low, double high) {
  return draw(__func__, generator, THX_UNIFORM, low, high).floating;
}

double THRandom_normal(THGenerator *generator, double mean, double deviation) {
  return draw(__func__, generator, THX_NORMAL, mean, deviation).floating;
}

double THRandom_logNormal(THGenerator *generator, double mean, double deviation) {
  return draw(__func__, generator, THX_LOG_NORMAL, mean, deviation).floating;
}

double THRandom_exponential(THGenerator *generator, double lambda) {
  return draw(__func__, generator, THX_EXPONENTIAL, lambda, 0).floating;
}

double THRandom_cauchy(THGenerator *generator, double median, double sigma) {
  return draw(__func__, generator, THX_CAUCHY, median, sigma).floating;
}

int THRandom_geometric(THGenerator *generator, double p) {
  return (int)thx_min(draw(__func__, generator, THX_GEOMETRIC, p, 0).integer, INT_MAX);
}

int THRandom_bernoulli(THGenerator *generator, double p) {
  return (int)draw(__func__, generator, THX_BERNOULLI, p, 0).integer;
}
